"""What a real robot is to do, and the env that says so to an agent."""

from functools import cached_property
from typing import Self

import numpy as np
import pydantic
import shapely

from sonargym.envs.base import RobotEnv
from sonargym.errors import InputError
from sonargym.plane import Pose, step_between
from sonargym.robots.backend import ROBOT_NEEDED, Backend
from sonargym.robots.description import Robot
from sonargym.tasks.catalog import task_class, task_classes
from sonargym.tasks.task import StoredSettings, Task
from sonargym.worlds.catalog import WorldLike
from sonargym.worlds.scale import NOMAD_OFFSET
from sonargym.worlds.world import Shape, World


class Mission(StoredSettings):
    """As a recording holds it. Any further fields are the task's own stored settings."""

    model_config = pydantic.ConfigDict(extra="allow")

    task: str
    goals: tuple[tuple[float, float], ...] = ()  # m ahead of the start, and to its left

    @pydantic.model_validator(mode="after")
    def _can_be_set_up(self) -> Self:
        if self.setup.uses_goals and not self.goals:
            raise ValueError("there is no goal")
        return self

    @cached_property
    def setup(self) -> Task:
        """The task with its settings."""
        kind = task_class(self.task)
        stored = kind.stored_settings.model_fields
        return kind.of(**{name: value for name, value in self if name in stored})

    def env(self, backend: Backend, observation: str | None) -> RobotEnv:
        """The task's env on a real robot or a recording, with that kind of observation."""
        room = _empty_room(self.setup, self.goals)
        return RobotEnv(self.setup, room, backend=backend, observation=observation or "ranges")


def plan_mission(task: Task, top_speed: float | None, world: WorldLike | None) -> Mission:
    """The task under the robot's speed cap.

    Args:
        top_speed: m/s, if the user asked for one. It is refused if it is over the cap.
        world: For a task with goals: the world whose start the robot stands on.
    """
    cap = task.robot.speed_cap
    if top_speed is not None and top_speed > cap:
        limit = f"the robot's speed cap of {cap:g}, its file's safe_speed"
        raise InputError(f"{top_speed:g} m/s is over {limit}")
    settings = task.stored() | {"top_speed": min(task.top_speed, cap)}
    return Mission.model_validate(settings | {"task": task.name, "goals": _goals(task, world)})


def require_own_robot(made_for: Task | None) -> None:
    """Refuse an agent that was made for no task, or only for a task's default robot."""
    if made_for is None or _is_default(made_for.robot):
        held = "no robot" if made_for is None else f"the default robot {made_for.robot.name!r}"
        advice = "pass --robot with a shipped name or your robot's file"
        raise InputError(f"the agent holds {held}, but {ROBOT_NEEDED}: {advice}")


def _goals(task: Task, world: WorldLike | None) -> tuple[tuple[float, float], ...]:
    if not task.uses_goals:
        if world is not None:
            raise InputError(f"a world gives goals, and the task {task.name!r} has no use for them")
        return ()
    if world is None and getattr(task, "goal", None) is None:
        advice = "--goal AHEAD LEFT in metres, or the --world whose start it is on"
        raise InputError(f"a real robot needs a goal: {advice}")
    loaded = task.load_world(world or _empty_room(task, ()), is_simulated=False)
    start = task.start(loaded)
    return tuple(step_between(start, Pose(x, y, 0.0))[:2] for x, y in loaded.goals)


def _empty_room(task: Task, goals: tuple[tuple[float, float], ...]) -> World:
    """An env needs a world, although a real robot never meets it."""
    half = 4 * NOMAD_OFFSET * task.scale.reach
    walls = Shape(shapely.box(-half, -half, half, half), "plaster")
    return World("room", walls, (), Pose(0, 0, 0), goals)


def _is_default(robot: Robot) -> bool:
    """Only the name and the sensors count, since other settings may have been changed."""
    defaults = [kind.of().robot for kind in task_classes()]
    return any(
        robot.name == default.name and np.array_equal(robot.mounts, default.mounts)
        for default in defaults
    )
