"""What a real robot is to do, and the env that says so to an agent."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
import shapely
from pydantic import model_validator

from sonargym.controllers.files import Controller
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.controllers.setup import WallSetup
from sonargym.controllers.tasks import task_setup
from sonargym.envs.base import RobotEnv
from sonargym.envs.goal_course import goal_start, load_goal_world
from sonargym.envs.goal_seeking import GoalSeekingEnv
from sonargym.envs.wall_following import WallFollowingEnv
from sonargym.errors import InputError
from sonargym.evaluation.agents import Agent
from sonargym.plane import Pose, step_between
from sonargym.robots.backend import ROBOT_NEEDED, Backend
from sonargym.robots.description import Robot, RobotLike
from sonargym.storage import Schema
from sonargym.worlds.catalog import WorldLike
from sonargym.worlds.world import Shape, World


class Mission(Schema):
    task: Literal["wall", "goal"]
    robot: Robot
    top_speed: float
    side: str = "right"
    wall_distance: float | None = None
    goals: tuple[tuple[float, float], ...] = ()  # ahead and to the left of the start

    @model_validator(mode="after")
    def _can_be_set_up(self) -> Self:
        if isinstance(self.setup, GoalSetup) and not self.goals:
            raise ValueError("there is no goal")
        return self

    @property
    def setup(self) -> WallSetup | GoalSetup:
        if self.task == "goal":
            return GoalSetup.of(self.robot, self.top_speed)
        return WallSetup.of(self.robot, self.side, self.wall_distance, self.top_speed)

    def env(self, backend: Backend, observation: str | None) -> RobotEnv:
        """The task's env. It needs a world, which a real robot never meets, so it gets an empty room."""
        half = 4 * (self.robot.radius + (self.wall_distance or self.robot.wall_distance))
        room = World(
            "room",
            Shape(shapely.box(-half, -half, half, half), "plaster"),
            (),
            Pose(0, 0, 0),
            self.goals,
        )
        settings: dict[str, Any] = vars(self.setup) | {
            "backend": backend,
            "observation": observation or "ranges",
        }
        return (GoalSeekingEnv if self.task == "goal" else WallFollowingEnv)(room, **settings)


def plan_mission(
    agent: Agent | Controller,
    task: str | None,
    robot: RobotLike | None,
    side: str | None,
    wall_distance: float | None,
    top_speed: float | None,
    goal: Sequence[float] | None,
    world: WorldLike | None,
) -> Mission:
    """Settings that aren't given are those that the agent was made for, under the robot's speed cap."""
    own = getattr(
        agent, "setup", None
    )  # controllers have one, and so do the agents that are made of them
    has_goal = goal is not None or world is not None
    setup = task_setup(own, task, robot, side, wall_distance, top_speed, has_goal)
    if isinstance(setup, WallSetup):
        return Mission.model_validate(
            vars(setup) | {"task": "wall", "top_speed": _capped(setup, top_speed)}
        )
    if not has_goal:
        raise InputError(
            "a real robot needs a goal: --goal AHEAD LEFT in metres, or the --world whose start it is on"
        )
    course = load_goal_world(world or "cluttered-0", setup, goal, simulated=False)
    goals = tuple(
        step_between(goal_start(course, setup), Pose(x, y, 0.0))[:2] for x, y in course.goals
    )
    return Mission(task="goal", robot=setup.robot, top_speed=_capped(setup, top_speed), goals=goals)


def require_own_robot(agent: Agent | Controller) -> None:
    """Refuse an agent that holds no robot's description, or only a task's default one."""
    setup = getattr(agent, "setup", None)
    if setup is None or _is_default(setup.robot):
        held = "no robot" if setup is None else f"the default robot {setup.robot.name!r}"
        advice = "pass --robot with a shipped name or your robot's file"
        raise InputError(f"the agent holds {held}, but {ROBOT_NEEDED}: {advice}")


def _is_default(robot: Robot) -> bool:
    """Other settings may have been changed for training, or since the file was written."""
    defaults = {setup.robot.name: setup.robot for setup in (WallSetup.of(), GoalSetup.of())}
    return robot.name in defaults and np.array_equal(robot.mounts, defaults[robot.name].mounts)


def _capped(setup: WallSetup | GoalSetup, asked_for: float | None) -> float:
    cap = setup.robot.speed_cap
    if asked_for is not None and asked_for > cap:
        raise InputError(
            f"{asked_for:g} m/s is over the robot's speed cap of {cap:g}, its file's safe_speed"
        )
    return min(setup.top_speed, cap)
