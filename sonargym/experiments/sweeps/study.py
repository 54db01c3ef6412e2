"""What sweeps and the reproduction share: train controllers, then drive each in some worlds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sonargym.arguments import Seed
from sonargym.experiments.sweeps import pooling
from sonargym.experiments.sweeps.findings import Findings
from sonargym.experiments.sweeps.grid import values_of
from sonargym.experiments.sweeps.jobs import Drive, Job, Result
from sonargym.experiments.sweeps.runner import Runner
from sonargym.output.names import file_names
from sonargym.robots.simulators.client import import_pybullet
from sonargym.tasks.task import Column
from sonargym.worlds.world import World

SEEDS = (0, 1, 2, 3, 4)


class Place(NamedTuple):
    """Where a job belongs in a study. A wall follower's training has no world."""

    variant: str
    seed: int
    world: str | None = None
    perception: str | None = None  # in place of the controller's own

    def __str__(self) -> str:
        parts = {"seed": self.seed, "in": self.world, "with": self.perception}
        words = [f"{word} {part}" for word, part in parts.items() if part is not None]
        return " ".join([self.variant, *words])

    def entries(self) -> dict[str, Any]:
        """The fields that are set, with which a row of the results begins."""
        return {name: value for name, value in self._asdict().items() if value is not None}


class Case(NamedTuple):
    """One controller in one world: a row of the results."""

    learned_at: Place  # of the controller's training
    world: World
    columns: Sequence[Column]  # the task's metrics
    shown: Mapping[str, Any]  # settings for the row
    top_speed: float | None = None  # m/s, in place of the controller's own


def checked_settings(
    seeds: int | Iterable[int], runs: int, backend: str, scheduler: str | None
) -> dict[str, Any]:
    """A study's settings as its report shows them. The arguments are those of `sweep`."""
    seeds = values_of("seeds", seeds, Seed)
    if backend != "kinematic" and scheduler is None:
        import_pybullet()  # say that it is missing now, not after the training
    return {"seeds": seeds, "runs": runs, "backend": backend}


def train_and_drive(
    runner: Runner,
    settings: dict[str, Any],
    trainings: Mapping[Place, Job],
    cases: Mapping[Place, Case],
) -> Findings:
    """Findings without tables. Every case has a row, even if its jobs failed.

    Args:
        runner: Runs the jobs.
        settings: From `checked_settings`, with anything else that the report is to show.
        trainings: The jobs that each give a controller.
        cases: What is driven where.
    """
    runs = settings["runs"]
    backend = settings["backend"]
    trained = runner.run("Training", trainings)

    worlds = {case.world for case in cases.values()}
    without_caches = {world: replace(world) for world in worlds}  # so that jobs are small
    drives = {}
    for place, case in cases.items():
        if case.learned_at in trained:
            controller = trained[case.learned_at]["controller"]
            world = without_caches[case.world]
            drives[place] = Drive(
                controller, world, runs, place.seed, backend, case.top_speed, place.perception
            )
    driven = runner.run("Driving", drives)

    stems = file_names(map(str, trainings))
    files = {place: f"controllers/{stems[str(place)]}.json" for place in trained}
    results = []
    for place, case in cases.items():
        learned = trained.get(case.learned_at, {})
        row = place.entries() | dict(case.shown)
        row["rules"] = learned["training"]["rules"] if learned else None
        row |= driven.get(place) or pooling.failed(runs, case.columns)
        row["controller"] = files.get(case.learned_at)
        results.append(row | _marks(learned))
    summaries = [
        place.entries() | {"controller": files[place]} | found["training"] | _marks(found)
        for place, found in trained.items()
    ]
    controllers = {files[place]: found["controller"] for place, found in trained.items()}
    return Findings(settings, results, summaries, controllers, runner.errors)


def _marks(trained: Result) -> dict[str, str]:
    """What the rows of a controller say if it is unfinished, or if another version trained it."""
    marks = {
        "unfinished": trained.get("training", {}).get("unfinished"),
        "trained_by_version": trained.get("version"),
    }
    return {name: mark for name, mark in marks.items() if mark}
