"""What makes two worlds the same, in terms that don't depend on how a version simulates them."""

import numpy as np
import shapely
from numpy.typing import ArrayLike

from sonargym.worlds.movers import Mover
from sonargym.worlds.world import Shape, World


def world_content(world: World) -> dict[str, object]:
    """What a world file says but for the name and description, as plain values.

    Checkpoints hold hashes of this. A new feature must add to it only in worlds that use it.
    """
    return {
        "shapes": list(map(_shape, (world.boundary, *world.obstacles))),
        "start": _micro(world.start or ()),
        "goals": _micro(world.goals),
        "movers": list(map(_mover, world.movers)),
    }


def _shape(shape: Shape) -> tuple[object, ...]:
    return shape.material, _micro(shapely.get_coordinates(shape.outline))


def _mover(mover: Mover) -> tuple[object, ...]:
    return mover.material, _micro(mover.radius), _micro(mover.waypoints), mover.repeats


def _micro(values: ArrayLike) -> list[int]:
    """Whole millionths, which the last bits of a sine don't change."""
    return np.rint(1e6 * np.ravel(values)).astype(int).tolist()
