"""What the generators share: putting a drawing against a wall, and scaling a world."""

import math
from dataclasses import replace

import shapely
from shapely import Polygon, affinity

from sonargym.compiled import Floats
from sonargym.worlds.world import Shape, World


def placed(drawing: Polygon, origin: Floats, direction: Floats) -> Polygon:
    """The drawing with its origin at `origin`, and its x axis along the vector `direction`."""
    ux, uy = direction / math.hypot(*direction)
    return affinity.affine_transform(drawing, [ux, -uy, uy, ux, *origin])


def scaled(world: World, factor: float) -> World:
    """The world with its boundary and obstacles, and nothing else, enlarged about the origin."""
    boundary, *obstacles = (
        Shape(shapely.transform(outline, lambda xy: factor * xy), material)
        for outline, material in (world.boundary, *world.obstacles)
    )
    return replace(world, boundary=boundary, obstacles=tuple(obstacles))
