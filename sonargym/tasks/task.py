"""`Task`: all that envs, evaluation, learning, files and deployment know of a robot's job."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, NamedTuple, Self

from numpy.random import Generator

from sonargym.arguments import checked
from sonargym.compiled import Floats
from sonargym.errors import InputError, require_within
from sonargym.plane import Pose
from sonargym.robots.description import Robot
from sonargym.storage import Schema
from sonargym.tasks.actions import Actuation, speed_outputs
from sonargym.tasks.protocols import Episode, Perception, Recovery
from sonargym.worlds.catalog import WorldLike
from sonargym.worlds.scale import Scale
from sonargym.worlds.world import World

KNOWN_TASKS: dict[str, type["Task"]] = {}  # every subclass that has a name of its own


class Input(NamedTuple):
    """A quantity that a policy can ask for by its name."""

    name: str
    meaning: str  # with its unit
    function: Callable[[Floats], float] | None = None  # of a user's input; see `Task.with_input`


class Column(NamedTuple):
    """A metric: its key in `report.json`, and its heading and decimals in tables."""

    key: str
    heading: str
    decimals: int


class Problem(NamedTuple):
    """Where and how a policy is driven in training."""

    task: "Task"
    world: World
    starts: Floats  # a row of x, y (m) and heading (rad) for each
    steps: int  # control periods after which a drive is cut short


class PerceptionSettings(Schema):
    """A controller's settings of its task's perception. This base class has none."""

    tunable: ClassVar[dict[str, tuple[float, float]]] = {}  # the bounds for optimisers

    def of_kind(self, kind: str) -> Self:
        """The settings with another kind of perception."""
        raise InputError(f"this task has only one kind of perception, so none is called {kind!r}")

    def stored(self) -> dict[str, object]:
        """The settings as a controller file holds them."""
        return self.model_dump()

    def warning(self) -> str | None:
        """What to tell someone who loads a file with these settings, after the file's name."""
        return None


class StoredSettings(Schema):
    """The settings of a task that controller files and recordings hold."""

    top_speed: float
    robot: Robot


@dataclass(frozen=True, kw_only=True)
class Task(ABC):
    """A task with its settings, which an env and its agent must agree on. Make one with `of`.

    Attributes:
        robot: What is driven.
        top_speed: m/s.
        added_inputs: The user's own; see `with_input`.
    """

    robot: Robot
    top_speed: float
    added_inputs: tuple[Input, ...] = ()

    name: ClassVar[str]
    columns: ClassVar[tuple[Column, ...]]  # the metrics that `measure` gives
    default_worlds: ClassVar[tuple[str, ...]]  # for evaluation; an env takes the first
    forward_action: ClassVar[str] = "throttle"  # the output that an action's first number is
    stored_settings: ClassVar[type[StoredSettings]] = StoredSettings
    robot_settings: ClassVar[tuple[str, ...]] = ("top_speed",)  # which another robot brings along
    default_perception: ClassVar[PerceptionSettings] = PerceptionSettings()
    mapping_perception: ClassVar[PerceptionSettings] = default_perception  # draws recordings
    has_recovery: ClassVar[bool] = False
    uses_goals: ClassVar[bool] = False  # those of its world; arriving ends an episode
    # The lowest and highest values of the task's own fields, which end a raw observation.
    field_bounds: ClassVar[tuple[tuple[float, float], ...]] = ()
    # Those of the first inputs, which an env shows if `observation` is the task's name.
    input_bounds: ClassVar[tuple[tuple[float, float], ...]] = ()
    typical_inputs: ClassVar[Mapping[str, float]] = {}  # held fixed in plots of the rules

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            KNOWN_TASKS[cls.name] = cls

    def __post_init__(self) -> None:
        most = self.robot.max_speed
        require_within("the top speed (top_speed, m/s)", self.top_speed, 0.01 * most, most)

    # Settings

    @classmethod
    @abstractmethod
    def of(cls, *settings: Any, **named: Any) -> Self:
        """The task with checked settings, each of which has a default."""

    @classmethod
    def setting_names(cls) -> list[str]:
        return [field.name for field in fields(cls) if field.name != "added_inputs"]

    def but(self, **settings: object) -> Self:
        """The task with those settings that are not None. Another robot brings its own defaults."""
        given = {name: value for name, value in settings.items() if value is not None}
        for name in sorted(given.keys() - self.setting_names()):
            raise InputError(f"{name} is not a setting of the task {self.name!r}")
        dropped = self.robot_settings if "robot" in given else ()
        kept = {name: getattr(self, name) for name in self.setting_names() if name not in dropped}
        return replace(self.of(**kept | given), added_inputs=self.added_inputs)

    def stored(self) -> dict[str, Any]:
        """The settings that files hold, with the robot last."""
        names = sorted(
            self.stored_settings.model_fields, key=StoredSettings.model_fields.__contains__
        )
        return {name: getattr(self, name) for name in names}

    def reported(self) -> dict[str, object]:
        """The settings as a report shows them."""
        values = {name: getattr(self, name) for name in self.setting_names()}
        given = {name: value for name, value in values.items() if value is not None}
        return given | {"robot": self.robot.name}

    @classmethod
    def migrated(cls, content: dict[str, Any]) -> dict[str, Any]:
        """The content of a controller file for this task, brought up to today's format."""
        return content

    @property
    @abstractmethod
    def description(self) -> str:
        """A sentence on what a controller for this task does."""

    @property
    def scale(self) -> Scale:
        """How generated worlds are sized for the robot."""
        return Scale.of(self.robot.radius, self.robot.wall_distance)

    # What a controller sees and does

    @property
    @abstractmethod
    def own_inputs(self) -> tuple[Input, ...]:
        """What the task's perception finds."""

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.own_inputs + self.added_inputs

    @checked
    def with_input(self, name: str, function: Callable[..., float], meaning: str = "") -> Self:
        """The task with one more input.

        Args:
            name: What rules and policies call it.
            function: Gives its value from the ranges and the four fields of motion that begin a
                raw observation. Numba compiles it, so it is plain arithmetic that makes no arrays.
            meaning: A few words with its unit, for exports.
        """
        if name.casefold() in (each.name.casefold() for each in self.inputs):
            raise InputError(f"the task {self.name!r} already has an input {name!r}")
        added = Input(name, meaning or "an input of your own", function)
        return replace(self, added_inputs=(*self.added_inputs, added))

    @abstractmethod
    def perception(self, settings: Any) -> Perception:
        """A new perception, with settings of the same class as `default_perception`."""

    def recovery(self) -> Recovery | None:
        """A new recovery, if the task has one."""
        return None

    @property
    def mirror(self) -> float:
        """-1 if perception swaps left and right, so that a policy's turns are swapped back."""
        return 1.0

    def actuation(self) -> Actuation:
        forward = speed_outputs(self.robot, self.top_speed)[self.forward_action]
        return Actuation.new(
            carry=forward.carry,
            gain=forward.gain,
            top_speed=self.top_speed,
            max_turn_rate=self.robot.max_turn_rate,
        )

    # Runs

    @abstractmethod
    def load_world(self, world: WorldLike, is_simulated: bool = True) -> World:
        """The world, checked to suit the task. A real robot is not held to its walls.

        Args:
            world: A name, a file or a `World`.
            is_simulated: False for a real robot.
        """

    @abstractmethod
    def start(self, world: World) -> Pose:
        """Where a run starts, before its scatter."""

    def random_start_in(self, world: World, rng: Generator) -> Pose | None:
        """A start in place of the usual one, if the task's settings ask for that."""
        return None

    @abstractmethod
    def episode(self, world: World, start: Pose, needs_reward: bool = True) -> Episode:
        """A new episode for runs from `start`, or from near the same walls.

        Without `needs_reward`, costly work that only `Episode.reward` uses is left out.
        """

    @abstractmethod
    def measure(self, world: World, track: Floats) -> dict[str, float]:
        """The metrics of a completed run, by the keys of `columns`.

        Args:
            world: Where it was driven.
            track: A row of TRACK_COLUMNS for each period, in SI units and radians.
        """

    def published(self, world: World) -> Mapping[str, float]:
        """A paper's figures for these settings in that world, by the keys of `columns`."""
        return {}

    # Training

    def varied(self, rng: Generator) -> Self:
        """The task with its own settings changed at random, for domain randomisation."""
        return self

    @abstractmethod
    def training_problem(self, rng: Generator, count: int) -> Problem:
        """A generated world, never one of the test worlds, with `count` starts."""


def training_seed(rng: Generator) -> int:
    """A large seed for a generated world, so that the worlds with small seeds stay unseen."""
    return int(rng.integers(10**6, 10**12))
