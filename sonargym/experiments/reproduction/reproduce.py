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
    """Learn with five seeds (three in the lifetime experiments) and drive ten runs with each, unless told otherwise.

    `only` is "wall" or "goal". `quick` is a tiny budget, whose figures mean nothing. Jobs run and resume as in `sweep`.
    """
    tasks = ("wall", "goal") if only is None else (only,)
    usual_seeds, usual_runs = (SEEDS[:2], 1) if quick else (SEEDS, 10)
    settings = checked_settings(
        usual_seeds if seeds is None else seeds,
        usual_runs if runs is None else runs,
        backend,
        scheduler,
    )
    settings["budget"] = "quick: these figures mean nothing" if quick else "the papers'"
    trainings: dict[Place, Job] = {}
    cases: dict[Place, Case] = {}
    if "goal" in tasks:  # the longest jobs go first
        settings["lifetime_seeds"] = settings["seeds"][: LIFETIME_SEEDS if seeds is None else None]
        _plan_lifetime(settings["lifetime_seeds"], quick, trainings, cases)
    if "wall" in tasks:
        _plan_wall(settings["seeds"], quick, trainings, cases)
    runner = Runner(scheduler, workers, progress)

    def find(folder: Path | None) -> Findings:
        findings = train_and_drive(replace(runner, folder=folder), settings, trainings, cases)
        if "wall" in tasks:
            for title, experiment in wall.EXPERIMENTS.items():
                findings.tables[title + " (quick)" * quick] = wall.wall_table(
                    experiment, findings.results
                )
        if "goal" in tasks:
            table = lifetime.lifetime_table(findings.trainings, findings.results)
            findings.tables[lifetime.TITLE + " (quick)" * quick] = table
        return findings

    return find_and_write(find, ["reproduce", tasks, settings], out, overwrite)


def _plan_lifetime(
    seeds: list[int], quick: bool, trainings: dict[Place, Job], cases: dict[Place, Case]
) -> None:
    for name in lifetime.WORLDS:
        for seed in seeds:
            place = Place("lifetime", seed, name)
            trainings[place] = lifetime.Lifetime(name, seed, QUICK_SIZES if quick else {})
            cases[place] = Case(place, load_world(name), GoalSetup.columns, {})


def _plan_wall(
    seeds: list[int], quick: bool, trainings: dict[Place, Job], cases: dict[Place, Case]
) -> None:
    generations = QUICK_GENERATIONS if quick else WcorSettings.generations
    for experiment in wall.EXPERIMENTS.values():
        for (_, recipe, world, _, _), seed, perception in product(
            experiment.lines, seeds, wall.PERCEPTIONS
        ):
            learned_at = Place(recipe, seed)
            trainings[learned_at] = wall.Rules(seed, generations, **wall.RECIPES[recipe])
            case = Case(learned_at, load_world(world), WallSetup.columns, {}, experiment.top_speed)
            cases[Place(recipe, seed, world, perception)] = case
