"""Where a wall follower starts."""

import math

import shapely

from sonargym.errors import InputError
from sonargym.plane import Pose, compose, wrap
from sonargym.worlds.circuit import SHRINK, Scale
from sonargym.worlds.memory import per_world
from sonargym.worlds.walls import cast
from sonargym.worlds.world import World

# Metres, at the Nomad's scale:
ROOMY_SHRINK = 0.65  # so that the start isn't behind a neck that a robot might take for a gap
RUN_UP = 1.5
BESIDE = 1.0  # m, at any scale: a start with a wall this near on its right is meant to be beside it


def facing(start: Pose, side: str) -> Pose:
    """A start that has the wall on its right, turned round if that side is the left."""
    return start if side == "right" else start._replace(heading=wrap(start.heading + math.pi))


@per_world
def follower_start(world: World, radius: float, offset: float) -> Pose:
    """The world's start. A robot that keeps much nearer to the wall would never come back to it, and so is moved in."""
    start = world.start_beside_wall(radius, offset)
    distance = cast(
        world.walls, start.x, start.y, math.sin(start.heading), -math.cos(start.heading), 2 * BESIDE
    )[0]
    moved = compose(start, Pose(0.0, offset - distance, 0.0))
    return (
        moved
        if 1.65 * offset < distance <= BESIDE and world.clearance(moved.x, moved.y) > radius
        else start
    )


def start_on_longest_round(world: World, scale: Scale) -> Pose:
    """Beside the longest outer wall of the largest area that a robot can get round in, with a clear way ahead."""
    radius, offset = 0.265 * scale.body, 0.775 * scale.reach
    for shrink in (ROOMY_SHRINK * scale.body, SHRINK * scale.body):
        areas = shapely.get_parts(world.free_space.buffer(-shrink, quad_segs=2))
        largest = max(areas, key=shapely.area, default=shapely.Polygon())
        if largest.area >= radius**2:
            break
    else:
        raise InputError(
            f"the map is too small to drive in: no free area is much wider than {2 * shrink:.2g} m"
        )
    shapely.prepare([largest, rim := largest.exterior])

    def is_on_the_round(pose: Pose) -> bool:
        if not shapely.contains_xy(largest, pose.x, pose.y):
            return False
        dx, dy = (
            RUN_UP * scale.reach * math.cos(pose.heading),
            RUN_UP * scale.reach * math.sin(pose.heading),
        )
        is_outer = shapely.dwithin(
            rim, shapely.Point(pose.x, pose.y), abs(offset - shrink) + radius / 2
        )
        return is_outer and all(
            world.clearance(pose.x + k * dx, pose.y + k * dy) > 0.9 * offset for k in (0.5, 1)
        )

    x, y, heading = world.start_beside_wall(radius, offset, is_on_the_round)
    return Pose(round(x, 4), round(y, 4), heading)
