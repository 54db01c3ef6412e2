"""The task `target`."""

import re
from dataclasses import dataclass
from typing import Annotated, Self

from numpy.random import Generator

from sonargym.arguments import Positive, Within, checked
from sonargym.compiled import Floats
from sonargym.errors import InputError, require_within
from sonargym.plane import Pose
from sonargym.robots.description import RobotLike, load_robot
from sonargym.tasks.target.episode import TargetConstants, TargetEpisode
from sonargym.tasks.target.halls import hall
from sonargym.tasks.target.perception import INPUTS, TargetPerception, build_perception
from sonargym.tasks.task import (
    Column,
    Input,
    PerceptionSettings,
    Problem,
    StoredSettings,
    Task,
    training_seed,
)
from sonargym.tasks.track import SPEED, least_clearance
from sonargym.worlds.catalog import WorldLike, load_world
from sonargym.worlds.scale import NOMAD_RADIUS
from sonargym.worlds.world import World

GAP = 1.0  # m by default, at the Nomad's scale
TRAINING_SECONDS = 30.0


class _Stored(StoredSettings):
    gap: float


@checked
@dataclass(frozen=True, kw_only=True)
class TargetSetup(Task):
    """Keep a set distance behind a walker: the world's first mover. See `of` for the settings."""

    gap: Positive
    seconds: Positive

    name = "target"
    columns = (
        Column("error_cm", "Error cm", 1),
        Column("speed_cm_s", "Speed cm/s", 1),
        Column("clearance_cm", "Clearance cm", 1),
    )
    default_worlds = ("hall-0", "hall-1", "hall-2")
    stored_settings = _Stored
    robot_settings = ("top_speed", "gap")

    @classmethod
    @checked
    def of(
        cls,
        robot: RobotLike = "nomad200",
        top_speed: float | None = None,
        gap: float | None = None,
        seconds: Annotated[float, Within(1, 36_000)] = 120.0,
    ) -> Self:
        """The task with checked settings.

        Args:
            robot: A shipped name, a file or a `Robot`.
            top_speed: m/s; by default the robot's own.
            gap: m from the hull to the walker; by default 1 m for the Nomad, scaled by the radius.
            seconds: The length of a run.
        """
        robot = load_robot(robot)
        farthest = robot.sonar.max_range / 2
        if gap is None:
            gap = min(GAP * robot.radius / NOMAD_RADIUS, farthest)
        require_within("the gap (m)", gap, max(robot.sonar.min_range, robot.radius), farthest)
        top_speed = robot.max_speed if top_speed is None else top_speed
        return cls(robot=robot, top_speed=top_speed, gap=gap, seconds=seconds)

    @property
    def description(self) -> str:
        return f"Follows a walker at {self.gap:g} m with the robot {self.robot.name}."

    @property
    def own_inputs(self) -> tuple[Input, ...]:
        return INPUTS

    def perception(self, settings: PerceptionSettings) -> TargetPerception:
        return build_perception(self.robot, self.gap)

    def load_world(self, world: WorldLike, is_simulated: bool = True) -> World:
        if isinstance(world, str) and (seeded := re.fullmatch(r"hall-(\d{1,18})", world.lower())):
            return hall(int(seeded[1]), self.robot.radius, self.gap, self.top_speed)
        world = load_world(world, self.scale)
        start = self.start(world)
        world.require_clearance(start.x, start.y, self.robot.radius, "the start")
        if is_simulated and not world.movers:
            raise InputError(f"world {world.name!r} has no mover to follow; the worlds hall-N do")
        return world

    def start(self, world: World) -> Pose:
        return world.start_beside_wall(self.robot.radius, self.robot.radius + self.gap)

    def episode(self, world: World, start: Pose, needs_reward: bool = True) -> TargetEpisode:
        constants = TargetConstants.new(
            radius=self.robot.radius, gap=self.gap, top_speed=self.top_speed
        )
        return TargetEpisode(world.walls, self._steps(self.seconds), constants)

    def measure(self, world: World, track: Floats) -> dict[str, float]:
        return {
            "error_cm": 100 * self.episode(world, self.start(world)).mean_error(track),
            "speed_cm_s": 100 * float(track[:, SPEED].mean()),
            "clearance_cm": 100 * least_clearance(world.walls, self.robot.radius, track),
        }

    def training_problem(self, rng: Generator, count: int) -> Problem:
        world = self.load_world(f"hall-{training_seed(rng)}")
        starts = rng.normal(self.start(world), (0.1 * self.gap, 0.1 * self.gap, 0.1), (count, 3))
        return Problem(self, world, starts, self._steps(TRAINING_SECONDS))

    def _steps(self, seconds: float) -> int:
        return max(round(seconds / self.robot.period), 1)
