"""The world that an occupancy image shows: one free region, its walls, and a start."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from sonargym.errors import InputError
from sonargym.plane import Pose
from sonargym.worlds.circuit import Scale
from sonargym.worlds.files import across, excess
from sonargym.worlds.occupancy import Occupancy
from sonargym.worlds.starts import start_on_longest_round
from sonargym.worlds.tracing import DECIMALS, Points, polygons, straighten, trace_rings, xy
from sonargym.worlds.world import Shape, World

TOLERANCE = 1.5  # pixels that a straight wall may stray
POST_RADIUS = 2.0  # pixels; a speck this small has no shape to speak of, and becomes round
OCTAGON = 1.05 * np.exp(0.25j * np.pi * np.arange(8))  # with the area of the unit circle
OUTDOORS_SHARE = 0.1  # how much the region that runs round the image's rim counts, by area


def map_world(
    occupancy: Occupancy, source: Path, scale: Scale, material: str = "plaster", start: Pose | None = None
) -> World:
    """The free region round `start`, or else the largest, in the map's own frame. All the rest is solid."""
    try:
        world = _walled(occupancy, _region(occupancy, start), source, material)
        if start:
            world.require_room(start.x, start.y, 0.265 * scale.body, "the start")
        return replace(world, start=start or start_on_longest_round(world, scale, occupancy.is_explored))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _region(occupancy: Occupancy, start: Pose | None) -> list[Points]:
    """The outer ring of one region and then its holes, in pixels."""
    rings = trace_rings(occupancy.free)
    if not rings:
        raise InputError("no pixel is free; check `negate` and `free_thresh`")
    shapes = polygons(rings)
    areas, is_outer = shapely.area(shapes), shapely.is_ccw(shapely.get_exterior_ring(shapes))
    outers = np.flatnonzero(is_outer)
    outers = outers[np.argsort(-areas[outers], kind="stable")]
    owner = np.arange(len(rings))
    around, inside = shapely.STRtree(shapely.points(xy(np.array([ring[0] for ring in rings])))).query(
        shapes[outers], "contains"
    )
    innermost = np.zeros(len(rings), int)
    np.maximum.at(innermost, inside, around)
    owner[~is_outer] = outers[innermost[~is_outer]]

    if start:
        pixel = (complex(start.x, start.y) - occupancy.origin) / occupancy.step
        holding = np.flatnonzero(shapely.contains_xy(shapes, pixel.real, pixel.imag))
        if not len(holding) or not is_outer[chosen := holding[areas[holding].argmin()]]:
            raise InputError(f"the start ({start.x:g}, {start.y:g}) is not on a free pixel")
    else:
        sizes = np.bincount(owner, np.where(is_outer, areas, -areas), len(rings))
        (height, width), widest = occupancy.free.shape, rings[outers[0]]
        on_rim = (widest.real % width == 0) | (widest.imag % height == 0)
        if on_rim.sum() > width + height:
            sizes[outers[0]] *= OUTDOORS_SHARE
        chosen = sizes.argmax()
    return [rings[chosen], *(rings[hole] for hole in np.flatnonzero((owner == chosen) & ~is_outer))]


def _walled(occupancy: Occupancy, region: list[Points], source: Path, material: str) -> World:
    pixel = abs(occupancy.step)
    outer, *holes = map(occupancy.to_world, region)
    walls, posts = [outer], []
    for hole in holes:
        centre = hole.mean()
        if (radius := abs(hole - centre).max()) < POST_RADIUS * pixel:
            posts.append((centre + radius * OCTAGON).round(DECIMALS))
        else:
            walls.append(hole)
    outlines = polygons(straighten(walls, TOLERANCE * pixel) + posts)
    if problem := excess(across(outlines[0]), (shapely.get_num_coordinates(outlines) - 1).sum()):
        raise InputError(problem)
    boundary, *obstacles = (Shape(outline, material) for outline in outlines)
    return World(source.stem, boundary, tuple(obstacles), description=f"Traced from {source.name}.")
