"""`reproduce`: the experiments of both papers, over several seeds."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated

from sonargym.arguments import OneOf, Seed, checked
from sonargym.evaluation.results import Runs
from sonargym.experiments.reproduction import lifetime, wall
from sonargym.experiments.sweeps.findings import Findings, find_and_write
from sonargym.experiments.sweeps.jobs import Job
from sonargym.experiments.sweeps.runner import Runner
from sonargym.experiments.sweeps.study import SEEDS, Case, Place, checked_settings, train_and_drive
from sonargym.learning.search import WcorSettings
from sonargym.progress import Progress, silent
from sonargym.robots.backend import Simulator
from sonargym.tasks.goal.task import GoalSetup
from sonargym.tasks.wall.task import WallSetup
from sonargym.worker_process import Workers
from sonargym.worlds.catalog import load_world

LIFETIME_SEEDS = 3  # by default, since one costs more than all the wall followers of a seed
QUICK_GENERATIONS = 3
QUICK_SIZES = {"population": 4, "iterations": 4, "ssga_population": 3, "ssga_iterations": 2}


@checked
def reproduce(
    *,
    only: Annotated[str, OneOf("value of only", ("wall", "goal"))] | None = None,
    quick: bool = False,
    seeds: Seed | Iterable[Seed] | None = None,
    runs: Runs | None = None,
    backend: Simulator = "bullet",
    scheduler: str | None = None,
    workers: Workers | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Findings:
    """Run the papers' experiments; returns their tables. Jobs run and resume as in `sweep`.

    Args:
        only: "wall" or "goal", for the experiments of one paper.
        quick: Whether to use a tiny budget, whose figures mean nothing.
        seeds: One or several; by default five, and three in the lifetime experiments.
        runs: Of each controller in each world; by default ten.
        backend: The simulator.
        scheduler: The address of a Dask cluster to run the jobs on.
        workers: Without a scheduler: local processes; by default one for each core.
        out: The folder for the jobs and the report; without it, nothing is written.
        overwrite: Whether results that are already in `out` may be replaced.
        progress: Is told how far each stage has come.
    """
    papers = ("wall", "goal") if only is None else (only,)
    most_lifetime_seeds = None
    if seeds is None:
        seeds = SEEDS[:2] if quick else SEEDS
        most_lifetime_seeds = LIFETIME_SEEDS
    if runs is None:
        runs = 1 if quick else 10
    settings = checked_settings(seeds, runs, backend, scheduler)
    settings["budget"] = "quick: these figures mean nothing" if quick else "the papers'"
    trainings: dict[Place, Job] = {}
    cases: dict[Place, Case] = {}
    if "goal" in papers:  # the longest jobs go first
        settings["lifetime_seeds"] = settings["seeds"][:most_lifetime_seeds]
        _plan_lifetime(settings["lifetime_seeds"], quick, trainings, cases)
    if "wall" in papers:
        _plan_wall(settings["seeds"], quick, trainings, cases)
    runner = Runner(scheduler, workers, progress)

    def find(folder: Path | None) -> Findings:
        findings = train_and_drive(replace(runner, folder=folder), settings, trainings, cases)
        suffix = " (quick)" if quick else ""
        if "wall" in papers:
            for title, experiment in wall.EXPERIMENTS.items():
                findings.tables[title + suffix] = wall.wall_table(experiment, findings.results)
        if "goal" in papers:
            table = lifetime.lifetime_table(findings.trainings, findings.results)
            findings.tables[lifetime.TITLE + suffix] = table
        return findings

    return find_and_write(find, ["reproduce", papers, settings], out, overwrite)


def _plan_lifetime(
    seeds: list[int], quick: bool, trainings: dict[Place, Job], cases: dict[Place, Case]
) -> None:
    """Add the lifetime paper's experiments to `trainings` and `cases`."""
    for name in lifetime.WORLDS:
        for seed in seeds:
            place = Place("lifetime", seed, name)
            trainings[place] = lifetime.Lifetime(name, seed, QUICK_SIZES if quick else {})
            cases[place] = Case(place, load_world(name), GoalSetup.columns, {})


def _plan_wall(
    seeds: list[int], quick: bool, trainings: dict[Place, Job], cases: dict[Place, Case]
) -> None:
    """Add the WCOR paper's experiments to `trainings` and `cases`."""
    generations = QUICK_GENERATIONS if quick else WcorSettings.generations
    for experiment in wall.EXPERIMENTS.values():
        for line, seed, perception in product(experiment.lines, seeds, wall.PERCEPTIONS):
            learned_at = Place(line.recipe, seed)
            trainings[learned_at] = wall.Rules(seed, generations, **wall.RECIPES[line.recipe])
            world = load_world(line.world)
            case = Case(learned_at, world, WallSetup.columns, {}, experiment.top_speed)
            cases[Place(line.recipe, seed, line.world, perception)] = case
