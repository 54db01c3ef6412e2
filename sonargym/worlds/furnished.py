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

from sonargym.worlds.circuit import NOMAD_SCALE, Scale
from sonargym.worlds.generator import floor_plan
from sonargym.worlds.placing import placed, scaled
from sonargym.worlds.starts import start_on_longest_round
from sonargym.worlds.world import Shape, World

RAGGED_SHARE = 0.4  # of the worlds

# Drawn about the origin, against a wall along the x axis with the room above it.
Drawing = Callable[[Generator], list[Polygon]]


def furnished_world(seed: int, scale: Scale = NOMAD_SCALE) -> World:
    """The world `furnished-N` for seed N, sized for a robot of that scale."""
    rng = np.random.default_rng([seed, 0xF042])
    plan = floor_plan(rng, 1.3 * max(1.0, scale.reach / scale.body))
    outline = shapely.union_all(
        [plan, *_along_walls(rng, plan, (_corridor, _corridor, _side_room, _wedge), (2, 6))]
    )
    outline = Polygon(max(shapely.get_parts(outline), key=shapely.area).exterior)
    if rng.random() < RAGGED_SHARE:
        corners = shapely.get_coordinates(outline.segmentize(rng.uniform(0.4, 1.5)))[:-1]
        ragged = Polygon(corners + rng.normal(0, 0.025, corners.shape))
        outline = ragged if ragged.is_valid else outline
    pieces = _along_walls(
        rng, plan, (_table, _table, _loose, _loose, _cupboard, _cupboard, _bars), (4, 10)
    )
    obstacles = tuple(Shape(piece, "plaster") for piece in pieces)
    world = scaled(World(f"furnished-{seed}", Shape(outline, "plaster"), obstacles), scale.body)
    return replace(world, start=start_on_longest_round(world, scale))


def _along_walls(
    rng: Generator, plan: Polygon, drawings: tuple[Drawing, ...], counts: tuple[int, int]
) -> list[Polygon]:
    ring = shapely.orient_polygons(plan).exterior
    pieces = []
    for station in rng.uniform(0, ring.length - 0.01, rng.integers(*counts, endpoint=True)):
        place, ahead = shapely.get_coordinates(ring.interpolate([station, station + 0.01]))
        parts = drawings[rng.integers(len(drawings))](rng)
        pieces += [placed(part, place, ahead - place) for part in parts]
    return pieces


def _corridor(rng: Generator) -> list[Polygon]:
    return [shapely.box(0, -np.exp(rng.uniform(-1.0, 1.8)), rng.uniform(0.6, 2.4), 0.1)]


def _side_room(rng: Generator) -> list[Polygon]:
    (left, right), depth = rng.uniform(0.1, 2.0, 2), rng.uniform(1.5, 4.0)
    door = rng.uniform(0.7, 1.8)
    return [
        shapely.box(0, -0.3, door, 0.1),
        shapely.box(-left, -depth, door + right, -rng.uniform(0.1, 0.25)),
    ]


def _wedge(rng: Generator) -> list[Polygon]:
    """What a laser sees through a half-open door."""
    return [
        Polygon(
            [
                (0, 0.1),
                (rng.uniform(-1.5, 2.5), -rng.uniform(0.5, 3.0)),
                (rng.uniform(0.3, 2.0), 0.1),
            ]
        )
    ]


def _table(rng: Generator) -> list[Polygon]:
    """The legs of a table and its chairs."""
    legs = np.array(list(np.ndindex(*rng.integers(2, 4, 2)))) * rng.uniform(0.4, 1.0, 2)
    legs += rng.normal((0, rng.uniform(0.1, 2.0)), 0.03, legs.shape)
    return list(shapely.buffer(shapely.points(legs), rng.uniform(0.03, 0.08), quad_segs=2))


def _loose(rng: Generator) -> list[Polygon]:
    size = rng.uniform(0.1, 0.9, 2)
    piece = (
        shapely.box(0, 0, *size)
        if rng.random() < 0.7
        else shapely.Point(0, 0).buffer(size[0] / 2, quad_segs=2)
    )
    return [
        affinity.translate(
            affinity.rotate(piece, rng.uniform(0, 90) * (rng.random() < 0.5)),
            0,
            rng.uniform(0, 1.8),
        )
    ]


def _cupboard(rng: Generator) -> list[Polygon]:
    standoff = -0.1 if rng.random() < 0.6 else rng.uniform(0.1, 1.8)
    return [shapely.box(0, standoff, rng.uniform(0.15, 2.0), standoff + rng.uniform(0.3, 1.6))]


def _bars(rng: Generator) -> list[Polygon]:
    """Open doors, or the bays of a rack."""
    bar = shapely.box(0, -0.2, rng.uniform(0.05, 0.2), rng.uniform(0.6, 1.5))
    bar, spacing = affinity.rotate(bar, rng.uniform(-50, 50), origin=(0, 0)), rng.uniform(0.8, 2.0)
    return [affinity.translate(bar, spacing * index) for index in range(rng.integers(1, 4))]
