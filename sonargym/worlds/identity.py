"""What makes two worlds the same, in terms that don't depend on how a version simulates them."""

import numpy as np
import shapely
from numpy.typing import ArrayLike

from sonargym.worlds.movers import Mover
from sonargym.worlds.world import Shape, World


def world_content(world: World) -> dict[str, object]:
    """What a world file says but for the name and description, as plain values.

    Checkpoints hold hashes of this. A new feature must add to it only in worlds that use it.

    Args:
        world: The world to describe.
    """
    return {
        "shapes": [_shape(shape) for shape in (world.boundary, *world.obstacles)],
        "start": _millionths(world.start or ()),
        "goals": _millionths(world.goals),
        "movers": [_mover(mover) for mover in world.movers],
    }


def _shape(shape: Shape) -> tuple[object, ...]:
    return shape.material, _millionths(shapely.get_coordinates(shape.outline))


def _mover(mover: Mover) -> tuple[object, ...]:
    return mover.material, _millionths(mover.radius), _millionths(mover.waypoints), mover.repeats


def _millionths(values: ArrayLike) -> list[int]:
    """The values in whole millionths, so that rounding errors don't change a hash."""
    return np.rint(1e6 * np.ravel(values)).astype(int).tolist()
