"""`sweep`: train with each combination of settings and seeds, and drive the controllers."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from sonargym.arguments import Seed, checked
from sonargym.evaluation.comparison import overall_name
from sonargym.evaluation.reports.tables import Table
from sonargym.evaluation.results import Runs
from sonargym.experiments.sweeps import pooling
from sonargym.experiments.sweeps.findings import Findings, find_and_write
from sonargym.experiments.sweeps.grid import Variant, variants
from sonargym.experiments.sweeps.jobs import Job, Result, Train
from sonargym.experiments.sweeps.learners import LEARNERS, LearnedTask
from sonargym.experiments.sweeps.runner import Runner
from sonargym.experiments.sweeps.study import SEEDS, Case, Place, checked_settings, train_and_drive
from sonargym.progress import Progress, silent
from sonargym.robots.backend import Simulator
from sonargym.worker_process import Workers
from sonargym.worlds.catalog import WorldLike


@checked
def sweep(
    *,
    task: LearnedTask = "wall",
    seeds: Seed | Iterable[Seed] = SEEDS,
    worlds: WorldLike | Sequence[WorldLike] | None = None,
    runs: Runs = 10,
    backend: Simulator = "bullet",
    scheduler: str | None = None,
    workers: Workers | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **axes: Any,
) -> Findings:
    """Train with every combination of settings and seeds, and drive each controller in every world.

    Finished jobs are kept in `out`, and are not run again.

    Args:
        task: "wall" or "goal". A wall follower is learned once; a goal seeker anew in each world.
        seeds: One or several. A controller is learned and driven with each.
        worlds: To drive in; by default those of `evaluate`.
        runs: Of each controller in each world.
        backend: The simulator.
        scheduler: The address of a Dask cluster to run the jobs on.
        workers: Without a scheduler: local processes; by default one for each core.
        out: The folder for the jobs and the report; without it, nothing is written.
        overwrite: Whether results that are already in `out` may be replaced.
        progress: Is told how far each stage has come.
        axes: Keywords of `train_wall` or `train_goal`, each with a value or several.
    """
    learner = LEARNERS[task]
    runner = Runner(scheduler, workers, progress)
    settings = checked_settings(seeds, runs, backend, scheduler)
    grid = variants(task, axes, worlds, len(settings["seeds"]))
    settings["task"] = task
    settings |= {name: value for name, value in grid[0].shown.items() if _is_fixed(name, grid)}
    trainings: dict[Place, Job] = {}
    cases: dict[Place, Case] = {}
    for variant, seed in product(grid, settings["seeds"]):
        for name, world in variant.worlds.items():
            learned_at = Place(variant.name, seed, name if learner.takes_world else None)
            own = {"world": replace(world)} if learner.takes_world else {}
            trainings[learned_at] = Train(task, variant.settings | own | learner.fixed, seed)
            case = Case(learned_at, world, variant.task.columns, variant.shown)
            cases[Place(variant.name, seed, name)] = case

    def find(folder: Path | None) -> Findings:
        findings = train_and_drive(replace(runner, folder=folder), settings, trainings, cases)
        findings.tables["Sweep"] = _table(grid, findings.results)
        return findings

    plan = [settings, [(each.settings, each.worlds) for each in grid]]
    return find_and_write(find, plan, out, overwrite)


def _is_fixed(name: str, grid: Sequence[Variant]) -> bool:
    return len({variant.shown[name] for variant in grid}) == 1


def _table(grid: Sequence[Variant], results: Sequence[Result]) -> Table:
    """A row for each variant and world, and one over all of a variant's worlds."""
    groups: dict[tuple[str, str], list[Result]] = {}
    for row in results:
        groups.setdefault((row["variant"], row["world"]), []).append(row)
    columns = grid[0].task.columns
    rows = []
    for variant in grid:
        lines = [(world, groups[variant.name, world]) for world in variant.worlds]
        if len(lines) > 1:
            in_all_worlds = [row for _, own in lines for row in own]
            lines.append((overall_name(list(variant.worlds)), in_all_worlds))
        for world, own in lines:
            rows.append([variant.name, world, pooling.rules(own), *pooling.cells(own, columns)])
    headings = ["Variant", "World", "Rules", *pooling.headings(columns)]
    return Table(headings, rows, pooling.CAPTION, text_columns=2)
