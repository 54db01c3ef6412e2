"""A sweep's settings: every combination, each checked before anything is run."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import product
from typing import Any, NamedTuple

from sonargym.arguments import check
from sonargym.controllers.goal_seeker import sensor_sources
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.controllers.setup import WallSetup
from sonargym.errors import InputError, choose
from sonargym.evaluation.evaluate import load_worlds
from sonargym.evaluation.goal_trial import GoalTrial
from sonargym.evaluation.runs import Trial
from sonargym.evaluation.wall_trial import WallTrial
from sonargym.learning.lifetime.learner import LifetimeSettings
from sonargym.learning.refine import RefineSettings
from sonargym.learning.train_goal import train_goal
from sonargym.learning.train_wall import train_wall
from sonargym.output.names import distinct
from sonargym.robots.description import Robot, load_robot
from sonargym.worlds.world import World

MAX_JOBS = 100_000
_SIZES = [field.name for field in fields(LifetimeSettings)]

# For each task, its training, and the keywords of that which can be swept.
TRAININGS: dict[str, Callable[..., object]] = {"wall": train_wall, "goal": train_goal}
AXES = {
    "wall": [
        *("method", "beta", "generations", "refine", "rules", "refine_generations"),
        *("perception", "recovery", "robot", "side", "wall_distance", "top_speed"),
    ],
    "goal": [*_SIZES, "robot", "top_speed"],
}


class Variant(NamedTuple):
    """One combination of settings."""

    name: str
    settings: dict[str, Any]  # keywords of the training
    shown: dict[str, Any]  # the same in plain values
    trial: Trial
    worlds: dict[str, World]


def values_of(name: str, given: object, annotation: object) -> list[Any]:
    """One value or several as a list, each checked against the annotation, and without repeats."""
    if isinstance(given, Iterable) and not isinstance(given, str | Robot):
        values = [check(name, each, annotation) for each in check(name, given, Sequence[Any])]
    else:
        values = [check(name, given, annotation)]
    if name == "robot":
        values = list(map(load_robot, values))
    if not values:
        raise InputError(f"give at least one value of {name}")
    return list(dict.fromkeys(values))


def variants(task: str, axes: Mapping[str, Any], worlds: Any, seeds: int) -> list[Variant]:
    """Every combination of the axes' values, the last axis changing fastest. Names say what differs."""
    kinds = {name: TRAININGS[task].__annotations__[name] for name in AXES[task]}
    axes = {
        choose(f"setting of the task {task!r}:", name, kinds): given for name, given in axes.items()
    }
    lists = {name: values_of(name, axes[name], kinds[name]) for name in kinds if name in axes}
    if (count := math.prod(map(len, lists.values())) * seeds) > MAX_JOBS:
        raise InputError(f"that is {count:,} trainings, and the limit is {MAX_JOBS:,}")
    robots = dict(
        zip(
            lists.get("robot", ()),
            distinct(robot.name for robot in lists.get("robot", ())),
            strict=True,
        )
    )
    loaded: dict[WallSetup | GoalSetup, dict[str, World]] = {}
    found = []
    for values in product(*lists.values()):
        settings = dict(zip(lists, values, strict=True))
        shown = {name: robots.get(value, value) for name, value in settings.items()}
        name = " ".join(
            f"{value}" if key == "method" else f"{key}={value}"
            for key, value in _varied(shown, lists)
        )
        trial = _trial(task, settings)
        if trial.setup not in loaded:
            loaded[trial.setup] = load_worlds(trial, worlds)
        default = "lifetime" if task == "goal" else settings.get("method", "wcor")
        found.append(Variant(name or default, settings, shown, trial, loaded[trial.setup]))
    if (count := count * len(found[0].worlds)) > MAX_JOBS:
        raise InputError(f"that is {count:,} drives, and the limit is {MAX_JOBS:,}")
    return found


def _varied(shown: Mapping[str, Any], lists: Mapping[str, list[Any]]) -> list[tuple[str, Any]]:
    return [(name, value) for name, value in shown.items() if len(lists[name]) > 1]


def _trial(task: str, settings: Mapping[str, Any]) -> WallTrial | GoalTrial:
    def among(*names: str) -> dict[str, Any]:
        return {name: settings[name] for name in names if name in settings}

    if task == "goal":
        sensor_sources(setup := GoalSetup.of(**among("robot", "top_speed")))
        return GoalTrial(setup)
    RefineSettings(
        settings.get("rules", RefineSettings.rules),
        settings.get("refine_generations", RefineSettings.generations),
    )
    return WallTrial(WallSetup.of(**among("robot", "side", "wall_distance", "top_speed")))
