"""What a sweep and the reproduction share: train some controllers, then drive each in some worlds."""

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
        return " ".join(
            [self.variant, *(f"{word} {part}" for word, part in parts.items() if part is not None)]
        )

    def entries(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}


class Case(NamedTuple):
    """One controller in one world: a row of the results."""

    learned_at: Place
    world: World
    columns: Sequence[Column]
    shown: Mapping[str, Any]  # settings for the row
    top_speed: float | None = None  # in place of the controller's own


def checked_settings(
    seeds: int | Iterable[int], runs: int, backend: str, scheduler: str | None
) -> dict[str, Any]:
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
    """Findings without tables. Every case has a row, even if its jobs failed."""
    runs = settings["runs"]
    backend = settings["backend"]
    trained = runner.run("Training", trainings)
    bare = {
        world: replace(world) for world in {case.world for case in cases.values()}
    }  # no caches, so jobs are small
    drives = {
        place: Drive(
            found["controller"],
            bare[case.world],
            runs,
            place.seed,
            backend,
            case.top_speed,
            place.perception,
        )
        for place, case in cases.items()
        if (found := trained.get(case.learned_at))
    }
    driven = runner.run("Driving", drives)
    safe = file_names(map(str, trainings))
    files = {place: f"controllers/{safe[str(place)]}.json" for place in trained}
    results = [
        place.entries()
        | dict(case.shown)
        | {"rules": trained[case.learned_at]["training"]["rules"] if place in drives else None}
        | (driven.get(place) or pooling.failed(runs, case.columns))
        | {"controller": files.get(case.learned_at)}
        | _marks(trained.get(case.learned_at, {}))
        for place, case in cases.items()
    ]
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
