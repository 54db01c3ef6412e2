"""The world that an occupancy image shows: one free region, its walls, and a start."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from shapely import Polygon

from sonargym.errors import InputError
from sonargym.plane import Pose
from sonargym.storage import blaming
from sonargym.worlds.circuit import Scale
from sonargym.worlds.files import across, excess
from sonargym.worlds.occupancy import Occupancy
from sonargym.worlds.pillars import SPECK_RADIUS, Circle, fit_pillar
from sonargym.worlds.regions import choose_region
from sonargym.worlds.starts import start_on_longest_round
from sonargym.worlds.straightening import DECIMALS, straighten
from sonargym.worlds.tracing import Points, polygons, xy
from sonargym.worlds.world import Shape, World, circle

TRACED = "Traced from"  # how the description of a map's world begins
POST_RADIUS = 0.1  # m; the largest speck that is an octagon, which is within 1 cm of its circle
OCTAGON = 1.05 * np.exp(0.25j * np.pi * np.arange(8))  # with the area of the unit circle


def map_world(
    occupancy: Occupancy,
    source: Path,
    scale: Scale,
    material: str = "plaster",
    start: Pose | None = None,
) -> World:
    """The free region round `start`, or else the main one, in the map's own frame."""
    with blaming(source):
        outlines = _outlines(occupancy, choose_region(occupancy, start))
        segments = (shapely.get_num_coordinates(outlines) - 1).sum()
        if problem := excess(across(outlines[0]), segments):
            raise InputError(problem)
        boundary, *obstacles = (Shape(outline, material) for outline in outlines)
        description = f"{TRACED} {source.name}."
        world = World(source.stem, boundary, tuple(obstacles), description=description)
        if start:
            world.require_room(start.x, start.y, 0.265 * scale.body, "the start")
        return replace(world, start=start or start_on_longest_round(world, scale))


def is_traced(world: World) -> bool:
    """Whether a world was made from a map, so that its exact walls depend on the version."""
    return world.description.startswith(TRACED)


def _outlines(occupancy: Occupancy, rings: list[Points]) -> list[Polygon]:
    """The outline in metres of each ring of pixels."""
    outlines = [_pillar(occupancy, ring) for ring in rings]
    others = [index for index, outline in enumerate(outlines) if outline is None]
    if others:
        walls = [occupancy.to_world(rings[index]) for index in others]
        straight = polygons(straighten(walls, abs(occupancy.step)))
        for index, outline in zip(others, straight, strict=True):
            outlines[index] = outline
    return outlines


def _pillar(occupancy: Occupancy, ring: Points) -> Polygon | None:
    """The outline in metres of a ring that is a circle or a small rectangle."""
    fit = fit_pillar(ring)
    if fit is None:
        return None
    if isinstance(fit, Circle):
        radius = fit.radius * abs(occupancy.step)
        if fit.radius >= SPECK_RADIUS or radius > POST_RADIUS:
            x, y = xy(occupancy.to_world(np.array(fit.centre))).round(DECIMALS)
            return circle(x, y, round(radius, DECIMALS))
        fit = fit.centre + fit.radius * OCTAGON
    return Polygon(xy(occupancy.to_world(fit).round(DECIMALS)))
