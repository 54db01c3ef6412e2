"""Seeded training worlds that are like maps of real buildings.

They have table legs, furniture at any angle, ragged walls, side rooms and dead ends. Openings have
any width, so a lap is ambiguous: they are for following a wall for a time.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import shapely
from numpy.random import Generator
from shapely import Polygon, affinity

from sonargym.worlds.generator import floor_plan
from sonargym.worlds.placing import placed, scaled
from sonargym.worlds.scale import NOMAD_SCALE, Scale
from sonargym.worlds.starts import start_in_largest_area
from sonargym.worlds.world import Shape, World

RAGGED_PROBABILITY = 0.4  # that a world's walls are ragged

# A function that draws polygons near the origin, for a wall that runs along the x axis with the
# room above it. Lengths are metres for the Nomad.
Drawing = Callable[[Generator], list[Polygon]]


def furnished_world(seed: int, scale: Scale = NOMAD_SCALE) -> World:
    """The world `furnished-N`, with its start.

    Args:
        seed: The N of its name.
        scale: The robot that it is sized for.
    """
    rng = np.random.default_rng([seed, 0xF042])
    plan = floor_plan(rng, 1.3 * max(1.0, scale.reach / scale.body))
    extensions = _along_walls(rng, plan, EXTENSIONS, fewest=2, most=6)
    areas = shapely.get_parts(shapely.union_all([plan, *extensions]))
    outline = Polygon(max(areas, key=shapely.area).exterior)
    if rng.random() < RAGGED_PROBABILITY:
        outline = _ragged(rng, outline)
    pieces = _along_walls(rng, plan, FURNITURE, fewest=4, most=10)
    obstacles = tuple(Shape(piece, "plaster") for piece in pieces)
    world = scaled(World(f"furnished-{seed}", Shape(outline, "plaster"), obstacles), scale.body)
    return replace(world, start=start_in_largest_area(world, scale))


def _ragged(rng: Generator, outline: Polygon) -> Polygon:
    """The outline with noise along its walls, unless that makes it cross itself."""
    spacing = rng.uniform(0.4, 1.5)
    corners = shapely.get_coordinates(outline.segmentize(spacing))[:-1]
    ragged = Polygon(corners + rng.normal(0, 0.025, corners.shape))
    return ragged if ragged.is_valid else outline


def _along_walls(
    rng: Generator, plan: Polygon, drawings: tuple[Drawing, ...], fewest: int, most: int
) -> list[Polygon]:
    """The polygons of some randomly chosen drawings, each at a random point of the plan's walls."""
    ring = shapely.orient_polygons(plan).exterior
    count = rng.integers(fewest, most, endpoint=True)
    pieces = []
    for arc_length in rng.uniform(0, ring.length - 0.01, count):
        point, ahead = shapely.get_coordinates(ring.interpolate([arc_length, arc_length + 0.01]))
        draw = drawings[rng.integers(len(drawings))]
        pieces += [placed(part, point, ahead - point) for part in draw(rng)]
    return pieces


def _corridor(rng: Generator) -> list[Polygon]:
    depth = np.exp(rng.uniform(-1.0, 1.8))
    width = rng.uniform(0.6, 2.4)
    return [shapely.box(0, -depth, width, 0.1)]


def _side_room(rng: Generator) -> list[Polygon]:
    left, right = rng.uniform(0.1, 2.0, 2)  # how far the room extends either side of its door
    depth = rng.uniform(1.5, 4.0)
    door_width = rng.uniform(0.7, 1.8)
    wall_thickness = rng.uniform(0.1, 0.25)
    doorway = shapely.box(0, -0.3, door_width, 0.1)
    room = shapely.box(-left, -depth, door_width + right, -wall_thickness)
    return [doorway, room]


def _wedge(rng: Generator) -> list[Polygon]:
    """What a laser sees through a half-open door."""
    tip_x = rng.uniform(-1.5, 2.5)
    depth = rng.uniform(0.5, 3.0)
    width = rng.uniform(0.3, 2.0)
    return [Polygon([(0, 0.1), (tip_x, -depth), (width, 0.1)])]


def _table(rng: Generator) -> list[Polygon]:
    """The legs of a table and its chairs."""
    columns, rows = rng.integers(2, 4, 2)
    spacing = rng.uniform(0.4, 1.0, 2)
    standoff = rng.uniform(0.1, 2.0)
    legs = np.array(list(np.ndindex(columns, rows))) * spacing
    legs += rng.normal((0, standoff), 0.03, legs.shape)
    leg_radius = rng.uniform(0.03, 0.08)
    return list(shapely.buffer(shapely.points(legs), leg_radius, quad_segs=2))


def _loose_object(rng: Generator) -> list[Polygon]:
    """A box or a bin."""
    width, depth = rng.uniform(0.1, 0.9, 2)
    if rng.random() < 0.7:
        piece = shapely.box(0, 0, width, depth)
    else:
        piece = shapely.Point(0, 0).buffer(width / 2, quad_segs=2)
    angle_deg = rng.uniform(0, 90)
    is_turned = rng.random() < 0.5
    piece = affinity.rotate(piece, angle_deg if is_turned else 0.0)
    standoff = rng.uniform(0, 1.8)
    return [affinity.translate(piece, 0, standoff)]


def _cupboard(rng: Generator) -> list[Polygon]:
    standoff = -0.1 if rng.random() < 0.6 else rng.uniform(0.1, 1.8)
    width = rng.uniform(0.15, 2.0)
    depth = rng.uniform(0.3, 1.6)
    return [shapely.box(0, standoff, width, standoff + depth)]


def _bars(rng: Generator) -> list[Polygon]:
    """Open doors, or the bays of a rack."""
    thickness = rng.uniform(0.05, 0.2)
    length = rng.uniform(0.6, 1.5)
    angle_deg = rng.uniform(-50, 50)
    spacing = rng.uniform(0.8, 2.0)
    count = rng.integers(1, 4)
    bar = affinity.rotate(shapely.box(0, -0.2, thickness, length), angle_deg, origin=(0, 0))
    return [affinity.translate(bar, spacing * index) for index in range(count)]


# A drawing that is listed twice is chosen twice as often.
EXTENSIONS = (_corridor, _corridor, _side_room, _wedge)  # added to the free space
FURNITURE = (_table, _table, _loose_object, _loose_object, _cupboard, _cupboard, _bars)
