"""The jobs of a sweep. Each holds all that it needs, so a worker reads no file of the user's, and returns JSON."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, TypeAlias

import numpy as np
import pydantic
import shapely

from sonargym.controllers.files import controller_text, parse_controller
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.controllers.wall_follower import WallController
from sonargym.evaluation.goal_trial import GoalTrial
from sonargym.evaluation.results import run_all
from sonargym.evaluation.wall_trial import WallTrial
from sonargym.learning.train_goal import train_goal
from sonargym.learning.train_wall import train_wall
from sonargym.version import __version__
from sonargym.worlds.world import World

Result: TypeAlias = dict[str, Any]

_WORLDS: dict[str, World] = {}  # a worker keeps one copy of each, so that its circuits are found once


class Job(ABC):
    """A dataclass whose result depends on its fields alone."""

    @abstractmethod
    def run(self) -> Result: ...

    @property
    def key(self) -> str:
        return f"{type(self).__name__.lower()}-{digest([__version__, self])}"


@dataclass(frozen=True)
class Train(Job):
    """`train_wall` or `train_goal` with those keywords."""

    task: str
    settings: Mapping[str, Any]
    seed: int

    def run(self) -> Result:
        train = train_goal if self.task == "goal" else train_wall
        training = train(**self.settings, seed=self.seed, evaluate=False)
        return {"controller": controller_text(training.controller), "training": training.summary}


@dataclass(frozen=True)
class Drive(Job):
    """The runs of a controller in one world, as `evaluate` does them."""

    controller: str  # the text of its file
    world: World
    runs: int
    seed: int
    backend: str
    top_speed: float | None = None  # these two are in place of the controller's own
    perception: str | None = None

    def run(self) -> Result:
        controller = parse_controller(json.loads(self.controller))
        if isinstance(controller, WallController):
            controller = controller.but(self.perception)
        setup = controller.setup.but(top_speed=self.top_speed)
        trial = GoalTrial(setup) if isinstance(setup, GoalSetup) else WallTrial(setup)
        agents, worlds = (
            {"agent": trial.agent(controller)},
            {"world": _WORLDS.setdefault(digest(self.world), self.world)},
        )
        evaluation = run_all(trial, agents, worlds, self.runs, self.seed, self.backend, workers=1)
        return evaluation.summary(evaluation.runs["agent", "world"])


def digest(content: Any) -> str:
    """A hash of content, not of names: a world or a robot whose file was edited gets another."""
    return hashlib.sha256(json.dumps(content, default=_plain, sort_keys=True).encode()).hexdigest()[:24]


def _plain(value: Any) -> Any:
    if isinstance(value, shapely.Geometry):
        return value.wkb_hex
    if isinstance(value, pydantic.BaseModel):
        return value.model_dump()
    if isinstance(value, np.generic):
        return value.item()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    raise TypeError(f"a job can't hold a {type(value).__name__}")
