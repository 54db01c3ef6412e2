"""A world's goals and starts."""

import math

import numpy as np
import shapely
from numpy.random import Generator

from sonargym.compiled import Floats
from sonargym.errors import InputError
from sonargym.plane import Pose
from sonargym.worlds.cache import per_world
from sonargym.worlds.walls import distance_to_walls
from sonargym.worlds.world import World

START_OFF = (0.4, 0.4, math.radians(30))  # the most, in m at the seeker's size and in rad


@per_world
def goals_of(world: World) -> Floats:
    """In metres, shape (n, 2)."""
    return np.array(world.goals, float)


@per_world
def longest_side(world: World) -> float:
    """Of the box round the free space and the goals, in metres."""
    corners = np.vstack([np.reshape(world.free_space.bounds, (2, 2)), world.goals])
    return float(np.ptp(corners, axis=0).max())


@per_world
def require_reachable(world: World, start: Pose, radius: float, arrival: float) -> None:
    """Refuse a world where a robot of that radius (m) can't come within `arrival` m of a goal."""
    for x, y in world.goals:
        world.require_clearance(x, y, 0.0, "the goal")
    parts = shapely.get_parts(world.free_space.buffer(-0.999 * radius))
    ours = parts[shapely.distance(parts, shapely.Point(start.x, start.y)).argmin()]
    if not ours.distance(shapely.multipoints(world.goals)) <= arrival:
        raise InputError(
            f"world {world.name!r}: a robot of radius {radius:g} m "
            "has no way from the start to a goal"
        )


def scattered_starts(
    world: World, start: Pose, radius: float, size: float, rng: Generator, count: int
) -> Floats:
    """Rows of x, y and heading, evenly spread within START_OFF of `start`, and clear of the walls.

    Args:
        radius: The robot's, m.
        size: The factor on START_OFF's lengths.
    """
    most = np.multiply(START_OFF, (size, size, 1))
    room = min(1.5 * radius, distance_to_walls(world.walls, float(start.x), float(start.y)))
    starts = np.tile(np.array(start, float), (count, 1))
    for row in starts:
        for _ in range(20):
            x, y, heading = start + most * rng.uniform(-1, 1, 3)
            if world.clearance(x, y) >= room:
                row[:] = x, y, heading
                break
    return starts
