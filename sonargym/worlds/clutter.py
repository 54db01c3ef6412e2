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
from sonargym.worlds.placing import scaled
from sonargym.worlds.scale import NOMAD_RADIUS, Factor, Scale
from sonargym.worlds.world import Shape, World, circle

SEEKER_RADIUS = 0.14  # m
SIDE = 10.0  # m; the side of the room, as in the paper on lifetime learning
OBSTACLES = (8, 16)  # the fewest and the most in a layout
PASSAGE = 0.8  # m; the least width of the way from the start to the goal
MIN_CLEARANCE = 0.7  # m from the start and the goal to any wall
MIN_GOAL_DISTANCE = 7.0  # m from the start to the goal


@checked
def cluttered_world(seed: Seed, size: Factor = 1.0) -> World:
    """The layout `cluttered-N`, with its start and its goal.

    Args:
        seed: The N of its name.
        size: The factor by which every length is multiplied.
    """
    rng = np.random.default_rng([seed, 0xC1A7])
    room = shapely.box(0, 0, SIDE, SIDE)
    while True:
        start, goal = rng.uniform(MIN_CLEARANCE, SIDE - MIN_CLEARANCE, (2, 2))
        if math.dist(start, goal) < MIN_GOAL_DISTANCE:
            continue
        ends = shapely.multipoints([start, goal])
        pieces = _scatter_obstacles(rng, ends)
        solid = shapely.union_all(pieces)
        is_line_blocked = solid.intersects(shapely.LineString([start, goal]))
        passable_areas = shapely.get_parts(room.difference(solid).buffer(-PASSAGE / 2, quad_segs=4))
        if is_line_blocked and shapely.contains(passable_areas, ends).any():
            break
    obstacles = tuple(Shape(piece, "plaster") for piece in pieces)
    world = scaled(World(f"cluttered-{seed}", Shape(room, "plaster"), obstacles), size)
    start_x, start_y = (size * start).tolist()
    goal_x, goal_y = (size * goal).tolist()
    heading = rng.uniform(-math.pi, math.pi)
    return replace(world, start=Pose(start_x, start_y, heading), goals=((goal_x, goal_y),))


def size_at(scale: Scale) -> float:
    """The `size` of a layout that suits a robot: its radius over the seeker's.

    Args:
        scale: The robot's scale.
    """
    radius = round(NOMAD_RADIUS * scale.body, 12)  # rounding recovers the radius to the last bit
    return radius / SEEKER_RADIUS


def _scatter_obstacles(rng: Generator, keep_clear: shapely.MultiPoint) -> list[Polygon]:
    count = rng.integers(*OBSTACLES, endpoint=True)
    pieces: list[Polygon] = []
    while len(pieces) < count:
        piece = _random_obstacle(rng)
        piece = affinity.translate(piece, *rng.uniform(0, SIDE, 2))
        if piece.distance(keep_clear) >= MIN_CLEARANCE:
            pieces.append(piece)
    return pieces


def _random_obstacle(rng: Generator) -> Polygon:
    """A pillar, a crate or a piece of wall, centred on the origin."""
    kind = rng.choice(["pillar", "crate", "wall"], p=[0.25, 0.5, 0.25])
    if kind == "pillar":
        return circle(0, 0, rng.uniform(0.25, 0.7))
    if kind == "crate":
        length, width = rng.uniform(0.5, 1.6, 2)
    else:
        length = rng.uniform(1.5, 3.0)
        width = rng.uniform(0.2, 0.4)
    box = shapely.box(-length / 2, -width / 2, length / 2, width / 2)
    return affinity.rotate(box, rng.uniform(0, 180))
