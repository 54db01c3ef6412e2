"""The task `wall`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

from numpy.random import Generator

from sonargym.arguments import OneOf, Positive, Within, checked
from sonargym.compiled import Floats
from sonargym.errors import InputError, require_within
from sonargym.plane import Pose
from sonargym.robots.description import RobotLike, load_robot
from sonargym.tasks.task import Column, Input, Problem, StoredSettings, Task, training_seed
from sonargym.tasks.wall import migration, starts
from sonargym.tasks.wall.cost import drive_steps
from sonargym.tasks.wall.episode import WallEpisode
from sonargym.tasks.wall.following import Passed
from sonargym.tasks.wall.metrics import measure_lap
from sonargym.tasks.wall.perception.inputs import (
    INPUT_BOUNDS,
    WallPerception,
    build_perception,
    wall_inputs,
)
from sonargym.tasks.wall.perception.settings import WallPerceptionSettings, Wanted
from sonargym.tasks.wall.published import PUBLISHED_METRICS, TABLE_II
from sonargym.tasks.wall.recovery import WallRecovery, build_recovery
from sonargym.tasks.wall.state import WallState
from sonargym.worlds.catalog import TEST_WORLDS, WorldLike, load_world
from sonargym.worlds.circuit import circuits
from sonargym.worlds.scale import Scale
from sonargym.worlds.starts import follower_start, start_for_side
from sonargym.worlds.world import World

TIME_LIMIT_LAPS = 4
FREE_MARGIN = 0.05  # m at the Nomad's scale, from the hull to any wall at a random start
FURNISHED_LENGTH = 110.0  # m at top speed at the Nomad's scale, of a run among furniture
FAMILY_SHARES = {"roomy": 0.55, "generated": 0.3, "furnished": 0.15}  # of the training worlds

Side = Annotated[str, OneOf("side", ("right", "left"))]
Seconds = Annotated[float, Within(1, 36_000)]


class _Stored(StoredSettings):
    side: str = "right"
    wall_distance: float


@checked
@dataclass(frozen=True, kw_only=True)
class WallSetup(Task):
    """Drive along a wall, fast, at a set distance from it. See `of` for the settings."""

    side: Side
    wall_distance: Positive
    seconds: Positive | None = None
    random_start: bool | None = None

    name = "wall"
    columns = (
        Column("distance_cm", "Distance cm", 1),
        Column("error_cm", "Error cm", 1),
        Column("speed_cm_s", "Speed cm/s", 1),
        Column("speed_change_cm_s", "Change cm/s", 2),
        Column("clearance_cm", "Clearance cm", 1),
        Column("time_s", "Time s", 1),
    )
    default_worlds = TEST_WORLDS
    forward_action = "LA"
    stored_settings = _Stored
    robot_settings = ("top_speed", "wall_distance")
    default_perception = WallPerceptionSettings()
    mapping_perception = WallPerceptionSettings(kind="lines")
    has_recovery = True
    input_bounds = INPUT_BOUNDS
    typical_inputs: ClassVar[Mapping[str, float]] = {"DQ": 2.0, "LV": 1.0}  # in the open, at speed

    @classmethod
    @checked
    def of(
        cls,
        robot: RobotLike = "nomad200",
        side: Side = "right",
        wall_distance: float | None = None,
        top_speed: float | None = None,
        seconds: Seconds | None = None,
        random_start: bool | None = None,
    ) -> Self:
        """The task with checked settings.

        Args:
            robot: A shipped name, a file or a `Robot`.
            side: Which wall to follow.
            wall_distance: m from the hull; by default the robot's own.
            top_speed: m/s; by default the robot's own.
            seconds: A run is to follow the wall for this long, in place of a lap.
            random_start: With `seconds`: each run starts at any free pose.
        """
        robot = load_robot(robot)
        wall_distance = robot.wall_distance if wall_distance is None else wall_distance
        nearest = max(robot.sonar.min_range, 0.1 * robot.radius)
        farthest = robot.sonar.max_range / 2
        require_within("the wall distance (wall_distance, m)", wall_distance, nearest, farthest)
        if random_start and seconds is None:
            advice = "say how long to follow the wall with --seconds"
            raise InputError(f"a random start has no lap; {advice}")
        return cls(
            robot=robot,
            side=side,
            wall_distance=wall_distance,
            top_speed=robot.max_speed if top_speed is None else top_speed,
            seconds=seconds,
            random_start=None if seconds is None else bool(random_start),
        )

    @classmethod
    def migrated(cls, content: dict[str, Any]) -> dict[str, Any]:
        return migration.migrated(content)

    @property
    def description(self) -> str:
        return f"Follows the {self.side} wall with the robot {self.robot.name}."

    @property
    def mirror(self) -> float:
        return 1.0 if self.side == "right" else -1.0

    @property
    def offset(self) -> float:
        """From the robot's centre to the wall, in metres."""
        return self.robot.radius + self.wall_distance

    @cached_property
    def scale(self) -> Scale:
        return Scale.of(self.robot.radius, self.wall_distance)

    @property
    def own_inputs(self) -> tuple[Input, ...]:
        return wall_inputs(self.wall_distance, self.top_speed)

    def perception(self, settings: WallPerceptionSettings) -> WallPerception:
        return build_perception(self.robot, self.mirror, self._wanted(), settings)

    def recovery(self) -> WallRecovery:
        return build_recovery(self.robot, self._wanted())

    def load_world(self, world: WorldLike, is_simulated: bool = True) -> World:
        world = load_world(world, self.scale)
        start = self.start(world)
        world.require_clearance(start.x, start.y, self.robot.radius, "the start")
        circuits(world, self.scale)
        return world

    def start(self, world: World) -> Pose:
        return start_for_side(follower_start(world, self.robot.radius, self.offset), self.side)

    def random_start_in(self, world: World, rng: Generator) -> Pose | None:
        room = self.robot.radius + FREE_MARGIN * self.scale.body
        return starts.anywhere(world, room, rng) if self.random_start else None

    def episode(self, world: World, start: Pose, needs_reward: bool = True) -> WallEpisode:
        circuit = circuits(world, self.scale).nearest(start.x, start.y)
        period = self.robot.period
        if self.seconds is None:
            steps = math.ceil(TIME_LIMIT_LAPS * circuit.length / (self.top_speed * period))
            passed = Passed.array(0)
        else:
            steps = max(round(self.seconds / period), 1)
            passed = Passed.array(steps + 1)
        return WallEpisode(world.walls, steps, self._state.copy(), circuit, passed)

    def measure(self, world: World, track: Floats) -> dict[str, float]:
        return measure_lap(self._state, world.walls, track)._asdict()

    def published(self, world: World) -> dict[str, float]:
        is_ours = world.name in TABLE_II and world is load_world(world.name)
        if not is_ours or self != WallSetup.of():
            return {}
        return dict(zip(PUBLISHED_METRICS, TABLE_II[world.name], strict=True))

    def varied(self, rng: Generator) -> Self:
        widening = rng.uniform(1.0, 1.4) if rng.random() < 0.4 else 1.0
        return replace(self, wall_distance=widening * self.wall_distance)

    def training_problem(self, rng: Generator, count: int) -> Problem:
        family = str(rng.choice(list(FAMILY_SHARES), p=list(FAMILY_SHARES.values())))
        task, world = self.in_family(family, rng)
        start = task.start(world)
        circuit = circuits(world, self.scale).nearest(start.x, start.y)
        poses = starts.round_circuit(world, circuit, self.offset, self.scale, rng, count)
        if self.side == "left":
            poses[:, 2] += math.pi
        return Problem(task, world, poses, drive_steps(self._state))

    def in_family(self, family: str, rng: Generator) -> tuple[Self, World]:
        """A new world of that family, and the task there: a lap, or among furniture a timed run."""
        seconds = None
        if family == "furnished":
            seconds = FURNISHED_LENGTH * self.scale.reach / self.top_speed
        world = load_world(f"{family}-{training_seed(rng)}", self.scale)
        return replace(self, seconds=seconds, random_start=None), world

    def _wanted(self) -> Wanted:
        return Wanted.new(
            body=self.scale.body,
            reach=self.scale.reach,
            offset=self.offset,
            wall_distance=self.wall_distance,
            top_speed=self.top_speed,
        )

    @cached_property
    def _state(self) -> WallState:
        return WallState.new(
            radius=self.robot.radius,
            wall_distance=self.wall_distance,
            mirror=self.mirror,
            top_speed=self.top_speed,
            max_turn_rate=self.robot.max_turn_rate,
            period=self.robot.period,
            body=self.scale.body,
            reach=self.scale.reach,
            is_timed=self.seconds is not None,
        )
