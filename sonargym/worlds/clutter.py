"""Seeded layouts for goal seeking: a square room strewn with obstacles, a start and a goal.

Lengths are metres for the seeker. Obstacles may overlap, and so form corners and pockets. The
straight line to the goal is always blocked, and there is always a way at least PASSAGE wide.
"""

import math
from dataclasses import replace

import numpy as np
import shapely
from numpy.random import Generator
from shapely import Polygon, affinity

from sonargym.arguments import Seed, checked
from sonargym.plane import Pose
from sonargym.worlds.circuit import Factor, Scale
from sonargym.worlds.placing import scaled
from sonargym.worlds.world import Shape, World, circle

SEEKER_RADIUS = 0.14
SIDE = 10.0  # of the lifetime paper's square world
OBSTACLES = (8, 16)  # the fewest and the most
PASSAGE = 0.8
ELBOW_ROOM = 0.7  # from the start and the goal to any wall
MIN_TRIP = 7.0  # from the start to the goal


@checked
def cluttered_world(seed: Seed, size: Factor = 1.0) -> World:
    """The layout `cluttered-N` for seed N, with every length multiplied by `size`."""
    rng = np.random.default_rng([seed, 0xC1A7])
    room = shapely.box(0, 0, SIDE, SIDE)
    while True:
        start, goal = rng.uniform(ELBOW_ROOM, SIDE - ELBOW_ROOM, (2, 2))
        if math.dist(start, goal) < MIN_TRIP:
            continue
        ends, count = shapely.multipoints([start, goal]), rng.integers(*OBSTACLES, endpoint=True)
        pieces: list[Polygon] = []
        while len(pieces) < count:
            piece = affinity.translate(_piece(rng), *rng.uniform(0, SIDE, 2))
            if piece.distance(ends) >= ELBOW_ROOM:
                pieces.append(piece)
        solid = shapely.union_all(pieces)
        ways = shapely.get_parts(room.difference(solid).buffer(-PASSAGE / 2, quad_segs=4))
        if (
            solid.intersects(shapely.LineString([start, goal]))
            and shapely.contains(ways, ends).any()
        ):
            break
    boundary, *obstacles = (Shape(outline, "plaster") for outline in (room, *pieces))
    (x, y), (goal_x, goal_y) = (size * start).tolist(), (size * goal).tolist()
    pose = Pose(x, y, rng.uniform(-math.pi, math.pi))
    world = scaled(World(f"cluttered-{seed}", boundary, tuple(obstacles)), size)
    return replace(world, start=pose, goals=((goal_x, goal_y),))


def size_at(scale: Scale) -> float:
    """The radius of a scale's robot, over the seeker's. The rounding gives that radius back to the last bit."""
    return round(0.265 * scale.body, 12) / SEEKER_RADIUS


def _piece(rng: Generator) -> Polygon:
    """A pillar, a crate or a stretch of wall, about the origin."""
    kind = rng.choice(["pillar", "crate", "wall"], p=[0.25, 0.5, 0.25])
    if kind == "pillar":
        return circle(0, 0, rng.uniform(0.25, 0.7))
    length, width = (
        rng.uniform(0.5, 1.6, 2)
        if kind == "crate"
        else (rng.uniform(1.5, 3.0), rng.uniform(0.2, 0.4))
    )
    return affinity.rotate(
        shapely.box(-length / 2, -width / 2, length / 2, width / 2), rng.uniform(0, 180)
    )
