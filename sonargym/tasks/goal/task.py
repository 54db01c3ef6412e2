"""The task `goal`."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.random import Generator

from sonargym.arguments import checked
from sonargym.compiled import Floats
from sonargym.errors import InputError
from sonargym.plane import Pose, compose
from sonargym.robots.description import RobotLike, load_robot
from sonargym.tasks.goal import worlds
from sonargym.tasks.goal.episode import MAX_GOAL_DISTANCE, GoalEpisode, GoalState
from sonargym.tasks.goal.perception import GoalPerception, build_perception, goal_inputs
from sonargym.tasks.task import Column, Input, PerceptionSettings, Problem, Task, training_seed
from sonargym.tasks.track import TIME, X, Y, least_clearance
from sonargym.worlds.catalog import TEST_WORLDS, WorldLike, load_world
from sonargym.worlds.clutter import SEEKER_RADIUS, SIDE
from sonargym.worlds.routes import routes
from sonargym.worlds.world import World

# Metres, at the seeker's size:
ARRIVAL = 0.2  # from the robot's centre to a goal that is reached
REACH = 1.2  # a longer range counts as this

TIME_LIMIT_SIDES = 3  # the time limit is that of crossing the world this often

Goal = tuple[float, float]  # metres ahead of the start, and to its left


@checked
@dataclass(frozen=True, kw_only=True)
class GoalSetup(Task):
    """Reach any one of a world's goals without touching anything. See `of` for the settings."""

    goal: Goal | None = None

    name = "goal"
    columns = (
        Column("time_s", "Time s", 1),
        Column("path_length_m", "Path m", 2),
        Column("clearance_cm", "Clearance cm", 1),
    )
    default_worlds = ("slalom", "three-goals", *TEST_WORLDS)
    uses_goals = True
    field_bounds = ((-math.pi, math.pi), (0.0, MAX_GOAL_DISTANCE))

    @classmethod
    @checked
    def of(
        cls, robot: RobotLike = "seeker", top_speed: float | None = None, goal: Goal | None = None
    ) -> Self:
        """The task with checked settings.

        Args:
            robot: A shipped name, a file or a `Robot`.
            top_speed: m/s; by default the robot's own.
            goal: In place of each world's goals: metres ahead of its start, and to the left.
        """
        robot = load_robot(robot)
        if goal is not None and math.hypot(*goal) > MAX_GOAL_DISTANCE:
            limit = f"within {MAX_GOAL_DISTANCE:g} m"
            raise InputError(f"a goal is two numbers (ahead, left) {limit}, not {goal!r:.80}")
        top_speed = robot.max_speed if top_speed is None else top_speed
        return cls(robot=robot, top_speed=top_speed, goal=goal)

    @property
    def description(self) -> str:
        return f"Seeks a goal with the robot {self.robot.name}."

    @property
    def size(self) -> float:
        """The robot's radius over the seeker's: the factor for every length of the task."""
        return self.robot.radius / SEEKER_RADIUS

    @property
    def arrival(self) -> float:
        """A goal is reached when the robot's centre is within this many metres of it."""
        return ARRIVAL * self.size

    @property
    def side(self) -> float:
        """The side of the paper's square world, in metres."""
        return SIDE * self.size

    @property
    def reach(self) -> float:
        """The range, in metres, at which an input s is 1."""
        return min(REACH * self.size, self.robot.sonar.max_range)

    @property
    def own_inputs(self) -> tuple[Input, ...]:
        return goal_inputs(self.reach)

    def perception(self, settings: PerceptionSettings) -> GoalPerception:
        return build_perception(self.robot, self.reach)

    def load_world(self, world: WorldLike, is_simulated: bool = True) -> World:
        world = load_world(world, self.scale)
        start = self.start(world)
        world.require_clearance(start.x, start.y, self.robot.radius, "the start")
        if self.goal is not None:
            goals = (compose(start, Pose(*self.goal, 0.0))[:2],)
            world = world if world.goals == goals else replace(world, goals=goals)
        if not world.goals:
            raise InputError(
                f"world {world.name!r} has no goal; pass --goal, or add `goals: [[x, y]]` to its "
                "world file (`import-map` makes one from a ROS map)"
            )
        if is_simulated:
            worlds.require_reachable(world, start, self.robot.radius, self.arrival)
        return world

    def start(self, world: World) -> Pose:
        radius = self.robot.radius
        return world.start_beside_wall(radius, radius + self.robot.wall_distance)

    def episode(self, world: World, start: Pose, needs_reward: bool = True) -> GoalEpisode:
        length = TIME_LIMIT_SIDES * max(self.side, worlds.longest_side(world))
        steps = math.ceil(length / (self.top_speed * self.robot.period) - 1e-6)
        ways = routes(world, self.robot.radius) if needs_reward else None
        return GoalEpisode(world.walls, steps, self._state.copy(), worlds.goals_of(world), ways)

    def measure(self, world: World, track: Floats) -> dict[str, float]:
        strides = np.diff(track[:, [X, Y]], axis=0)
        return {
            "time_s": float(track[-1, TIME]),
            "path_length_m": float(np.hypot(*strides.T).sum()),
            "clearance_cm": 100 * least_clearance(world.walls, self.robot.radius, track),
        }

    def training_problem(self, rng: Generator, count: int) -> Problem:
        task = replace(self, goal=None)
        world = task.load_world(f"cluttered-{training_seed(rng)}")
        steps = task.episode(world, task.start(world), needs_reward=False).step_limit
        return Problem(task, world, task.scattered_starts(world, rng, count), steps)

    def scattered_starts(self, world: World, rng: Generator, count: int) -> Floats:
        """`count` rows of x, y (m) and heading (rad), near the world's start."""
        start = self.start(world)
        return worlds.scattered_starts(world, start, self.robot.radius, self.size, rng, count)

    @cached_property
    def _state(self) -> GoalState:
        return GoalState.new(
            radius=self.robot.radius,
            stride=self.top_speed * self.robot.period,
            arrival=self.arrival,
            side=self.side,
        )
