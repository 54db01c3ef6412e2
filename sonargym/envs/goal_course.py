"""A world as a course for goal seeking: its start, its goals and its time limit."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from sonargym.compiled import Floats
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.controllers.observation import MAX_GOAL_DISTANCE
from sonargym.errors import InputError
from sonargym.plane import Pose, compose
from sonargym.worlds.catalog import WorldLike, load_world
from sonargym.worlds.memory import per_world
from sonargym.worlds.routes import Routes, routes
from sonargym.worlds.world import World

TIME_LIMIT_SIDES = 3

Goal = tuple[float, float]  # metres ahead of the start, and to its left


class GoalCourse(NamedTuple):
    """What kernels need of a world, beside its walls."""

    goals: Floats  # shape (n, 2)
    routes: Routes


@per_world
def goal_course(world: World, radius: float) -> GoalCourse:
    return GoalCourse(np.array(world.goals, float), routes(world, radius))


def load_goal_world(
    world: WorldLike, setup: GoalSetup, goal: Sequence[float] | None = None, simulated: bool = True
) -> World:
    """Any world, checked to have a start and a goal that can be reached.

    `goal` replaces the world's goals with the point (ahead, left), in metres from its start. The
    walls of a world that is not `simulated` are no reason to refuse that point.
    """
    world = load_world(world, setup.scale)
    start = goal_start(world, setup)
    world.require_room(start.x, start.y, setup.robot.radius, "the start")
    if goal is not None:
        world = replace(world, goals=(compose(start, Pose(*_checked_goal(goal), 0.0))[:2],))
    if not world.goals:
        raise InputError(
            f"world {world.name!r} has no goal; pass --goal, or add `goals: [[x, y]]` to its world file "
            "(`import-map` makes one from a ROS map)"
        )
    if simulated:
        _require_reachable(world, setup)
    return world


def goal_start(world: World, setup: GoalSetup) -> Pose:
    return world.start_beside_wall(
        setup.robot.radius, setup.robot.radius + setup.robot.wall_distance
    )


def goal_step_limit(world: World, setup: GoalSetup) -> int:
    """Steps to drive three times across the world, or across the paper's if that is larger."""
    corners = np.vstack([np.reshape(world.free_space.bounds, (2, 2)), world.goals])
    side = max(setup.side, np.ptp(corners, axis=0).max())
    return math.ceil(TIME_LIMIT_SIDES * side / (setup.top_speed * setup.robot.period) - 1e-6)


def _checked_goal(goal: Sequence[float]) -> Goal:
    ahead, left = goal
    if math.hypot(ahead, left) <= MAX_GOAL_DISTANCE:
        return ahead, left
    raise InputError(
        f"a goal is two numbers (ahead, left) within {MAX_GOAL_DISTANCE:g} m, not {goal!r:.80}"
    )


@per_world
def _require_reachable(world: World, setup: GoalSetup) -> None:
    for x, y in world.goals:
        world.require_room(x, y, 0.0, "the goal")
    start, radius = goal_start(world, setup), setup.robot.radius
    parts = shapely.get_parts(world.free_space.buffer(-0.999 * radius))
    ours = parts[shapely.distance(parts, shapely.Point(start.x, start.y)).argmin()]
    if not ours.distance(shapely.multipoints(world.goals)) <= setup.arrival:
        raise InputError(
            f"world {world.name!r}: a robot of radius {radius:g} m has no way from the start to a goal"
        )
