"""The jobs of a sweep. Each returns JSON, and holds all it needs, so workers read no user file."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from sonargym.controllers.files import controller_text, parse_controller
from sonargym.evaluation.results import run_all
from sonargym.experiments.sweeps.learners import LEARNERS
from sonargym.learning.keys import digest
from sonargym.learning.train_wall import FailedCheck
from sonargym.worlds.world import World

Result: TypeAlias = dict[str, Any]

# One copy of each world in a worker, by its digest, so that its circuits are found once.
_WORLDS: dict[str, World] = {}


class Job(ABC):
    """A dataclass whose result depends on its fields alone."""

    is_training: ClassVar[bool] = False

    @abstractmethod
    def run(self) -> Result:
        """Do the work."""

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()

    @property
    def key(self) -> str:
        """The name under which the result is kept. Equal jobs have equal keys."""
        return f"{self.kind}-{digest(self)}"


@dataclass(frozen=True)
class Train(Job):
    """`train_wall` or `train_goal` with those keywords."""

    is_training = True

    task: str  # a key of LEARNERS
    settings: Mapping[str, Any]  # keywords of its learner
    seed: int

    def run(self) -> Result:
        train = LEARNERS[self.task].train
        try:
            training = train(**self.settings, seed=self.seed, evaluate=False)
        except FailedCheck as failure:  # it is kept and driven, and marked as unfinished
            training = failure.training
        return {"controller": controller_text(training.controller), "training": training.summary}


@dataclass(frozen=True)
class Drive(Job):
    """The runs of a controller in one world, as `evaluate` does them."""

    controller: str  # the text of its file
    world: World
    runs: int
    seed: int
    backend: str
    top_speed: float | None = None  # m/s, in place of the controller's own
    perception: str | None = None  # the kind, in place of the controller's own

    def run(self) -> Result:
        controller = parse_controller(json.loads(self.controller))
        controller = controller.but(self.perception)
        task = controller.task.but(top_speed=self.top_speed)
        agents = {"agent": controller.agent(task)}
        worlds = {"world": _WORLDS.setdefault(digest(self.world), self.world)}
        evaluation = run_all(task, agents, worlds, self.runs, self.seed, self.backend, workers=1)
        return evaluation.summary(evaluation.runs["agent", "world"])
