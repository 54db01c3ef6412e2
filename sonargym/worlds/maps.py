"""The world that an occupancy image shows: one free region, its walls, and a start."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from shapely import Polygon

from sonargym.compiled import Points
from sonargym.errors import InputError
from sonargym.plane import Pose
from sonargym.storage import blaming
from sonargym.worlds.limits import exceeded_limit
from sonargym.worlds.occupancy import Occupancy
from sonargym.worlds.pillars import SPECK_RADIUS, Circle, fit_pillar
from sonargym.worlds.regions import choose_region
from sonargym.worlds.scale import NOMAD_RADIUS, Scale
from sonargym.worlds.shapes import extent, polygons, xy
from sonargym.worlds.starts import start_in_largest_area
from sonargym.worlds.straightening import DECIMALS, straighten
from sonargym.worlds.world import Shape, World, circle

TRACED = "Traced from"  # how the description of a map's world begins
POST_RADIUS = 0.1  # m; a speck up to this size becomes an octagon, within 1 cm of its circle
OCTAGON = 1.05 * np.exp(0.25j * np.pi * np.arange(8))  # with the area of the unit circle


def map_world(
    occupancy: Occupancy,
    source: Path,
    scale: Scale,
    material: str = "plaster",
    start: Pose | None = None,
) -> World:
    """The world of one free region of a map, in the map's own frame.

    Args:
        occupancy: The map's free pixels.
        source: The map's file, which names the world and is named in errors.
        scale: The robot that the start must suit.
        material: What every wall is made of.
        start: The start, which also picks the region. By default one is found in the main region.
    """
    with blaming(source):
        outlines = _outlines(occupancy, choose_region(occupancy, start))
        segments = (shapely.get_num_coordinates(outlines) - 1).sum()
        problem = exceeded_limit(extent(outlines[0]), segments)
        if problem:
            raise InputError(problem)
        boundary, *obstacles = (Shape(outline, material) for outline in outlines)
        description = f"{TRACED} {source.name}."
        world = World(source.stem, boundary, tuple(obstacles), description=description)
        if start:
            world.require_clearance(start.x, start.y, NOMAD_RADIUS * scale.body, "the start")
        return replace(world, start=start or start_in_largest_area(world, scale))


def is_traced(world: World) -> bool:
    """Whether a world was made from a map, so that its exact walls depend on the version.

    Args:
        world: Any world.
    """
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
        corners = fit.centre + fit.radius * OCTAGON
    else:
        corners = fit
    return Polygon(xy(occupancy.to_world(corners).round(DECIMALS)))
