"""Starts other than a world's own."""

import math

import numpy as np
from numpy.random import Generator

from sonargym.compiled import Floats
from sonargym.errors import InputError
from sonargym.plane import Pose
from sonargym.worlds.circuit import SHRINK, Circuit
from sonargym.worlds.scale import Scale
from sonargym.worlds.walls import distance_to_walls
from sonargym.worlds.world import World

OFF_COURSE_SHARE = 0.15  # of the starts for training


def anywhere(world: World, room: float, rng: Generator) -> Pose:
    """Any pose that is at least `room` metres from the walls."""
    left, bottom, right, top = world.free_space.bounds
    for _ in range(100_000):
        pose = Pose(*rng.uniform((left, bottom, -math.pi), (right, top, math.pi)).tolist())
        if world.clearance(pose.x, pose.y) >= room:
            return pose
    raise InputError(f"world {world.name!r} has too little free space for a random start")


def round_circuit(
    world: World, circuit: Circuit, offset: float, scale: Scale, rng: Generator, count: int
) -> Floats:
    """Poses with the wall on the right: most `offset` metres from it, and some off course.

    Returns a row of x, y and heading for each.

    Args:
        offset: m from the robot's centre to the wall.
        count: How many poses to draw.
    """
    points = circuit.points @ (1, 1j)
    chosen = rng.integers(len(points), size=count)
    along = np.roll(points, -1)[chosen] - points[chosen]
    is_off_course = rng.random(count) < OFF_COURSE_SHARE
    shrink = SHRINK * scale.body
    inward = offset - shrink + is_off_course * rng.uniform(-0.2, 0.5, count) * offset
    places = points[chosen] + 1j * along / np.abs(along) * inward
    has_room = [distance_to_walls(world.walls, z.real, z.imag) > 0.98 * shrink for z in places]
    places = np.where(has_room, places, points[chosen])
    headings = np.angle(along) + rng.normal(0, np.where(is_off_course, 0.4, 0.05))
    return np.column_stack([places.real, places.imag, headings])
