"""What the generators share: putting a drawing against a wall, and scaling a world."""

import math
from dataclasses import replace

import shapely
from shapely import Polygon, affinity

from sonargym.compiled import Floats
from sonargym.worlds.world import Shape, World


def placed(drawing: Polygon, origin: Floats, direction: Floats) -> Polygon:
    """A drawing, rotated and moved into the world's frame.

    Args:
        drawing: A polygon in a frame of its own.
        origin: Where that frame's origin goes, in metres, shape (2,).
        direction: A vector of any length along which its x axis goes, shape (2,).
    """
    ux, uy = direction / math.hypot(*direction)
    return affinity.affine_transform(drawing, [ux, -uy, uy, ux, *origin])


def scaled(world: World, factor: float) -> World:
    """A world with its boundary and obstacles scaled about the origin, and all else unchanged.

    Args:
        world: The world to scale.
        factor: What their coordinates are multiplied by.
    """
    boundary, *obstacles = (
        Shape(shapely.transform(outline, lambda xy: factor * xy), material)
        for outline, material in (world.boundary, *world.obstacles)
    )
    return replace(world, boundary=boundary, obstacles=tuple(obstacles))
