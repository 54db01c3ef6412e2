"""A sweep's settings: every combination, each checked before anything is run."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from sonargym.arguments import check
from sonargym.errors import InputError, choose
from sonargym.evaluation.evaluate import load_worlds
from sonargym.experiments.sweeps.learners import LEARNERS
from sonargym.output.names import distinct
from sonargym.robots.description import Robot, load_robot
from sonargym.tasks.catalog import task_class
from sonargym.tasks.task import Task
from sonargym.worlds.world import World

MAX_JOBS = 100_000


class Variant(NamedTuple):
    """One combination of settings."""

    name: str
    settings: dict[str, Any]  # keywords of the training
    shown: dict[str, Any]  # the settings as plain values, with robots by their names
    task: Task
    worlds: dict[str, World]


def values_of(name: str, given: object, annotation: object) -> list[Any]:
    """One value or several as a list without repeats.

    Args:
        name: Of the setting, for messages. Each `robot` is loaded.
        given: What the user gave.
        annotation: The type that each value is checked against.
    """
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
    """Every combination of the axes' values, the last axis changing fastest.

    Args:
        task: Its name.
        axes: A value or several for some keywords of the task's learner.
        worlds: As `evaluate` takes them.
        seeds: How many each variant is learned with.
    """
    learner = LEARNERS[task]
    annotations = {name: learner.train.__annotations__[name] for name in learner.axes}
    given = {}
    for name, value in axes.items():
        given[choose(f"setting of the task {task!r}:", name, annotations)] = value
    lists = {}
    for name, annotation in annotations.items():
        if name in given:
            lists[name] = values_of(name, given[name], annotation)
    trainings = math.prod(map(len, lists.values())) * seeds
    if trainings > MAX_JOBS:
        raise InputError(f"that is {trainings:,} trainings, and the limit is {MAX_JOBS:,}")
    robots = lists.get("robot", [])
    robot_names = dict(zip(robots, distinct(robot.name for robot in robots), strict=True))
    loaded: dict[Task, dict[str, World]] = {}
    found = []
    for values in product(*lists.values()):
        settings = dict(zip(lists, values, strict=True))
        shown = {name: robot_names.get(value, value) for name, value in settings.items()}
        name = _differences(shown, lists) or settings.get("method", learner.method)
        own_task = _task_with(task, settings)
        if own_task not in loaded:
            loaded[own_task] = load_worlds(own_task, worlds)
        found.append(Variant(name, settings, shown, own_task, loaded[own_task]))
    drives = trainings * len(found[0].worlds)
    if drives > MAX_JOBS:
        raise InputError(f"that is {drives:,} drives, and the limit is {MAX_JOBS:,}")
    return found


def _differences(shown: Mapping[str, Any], lists: Mapping[str, list[Any]]) -> str:
    """The settings that vary, as a variant's name."""
    words = [f"{name}={value}" for name, value in shown.items() if len(lists[name]) > 1]
    return " ".join(word.removeprefix("method=") for word in words)


def _task_with(name: str, settings: Mapping[str, Any]) -> Task:
    kind = task_class(name)
    task = kind.of(**{key: settings[key] for key in kind.setting_names() if key in settings})
    task.perception(task.default_perception)  # refuses a robot that lacks the sensors
    return task
