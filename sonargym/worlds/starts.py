"""Where a wall follower starts."""

import math

import shapely

from sonargym.errors import InputError
from sonargym.plane import Pose, compose, wrap
from sonargym.worlds.cache import per_world
from sonargym.worlds.circuit import SHRINK
from sonargym.worlds.scale import NOMAD_OFFSET, NOMAD_RADIUS, Scale
from sonargym.worlds.walls import cast
from sonargym.worlds.world import World

# The free space is first shrunk by this much (m, for the Nomad), so that the start isn't behind a
# narrow passage that a robot might take for a gap.
WIDE_SHRINK = 0.65
CLEAR_AHEAD = 1.5  # m of clear way in front of a start, for the Nomad
BESIDE = 1.0  # m, at any scale; a start with a wall this near on its right is meant to be beside it


def start_for_side(start: Pose, side: str) -> Pose:
    """The start, turned round if the wall is to be on the left.

    Args:
        start: A pose that has the wall on its right.
        side: Where the wall is to be: "left" or "right".
    """
    return start if side == "right" else start._replace(heading=wrap(start.heading + math.pi))


@per_world
def follower_start(world: World, radius: float, offset: float) -> Pose:
    """The world's start, moved in for a robot that keeps much nearer to the wall.

    Such a robot would otherwise never come back to its start.

    Args:
        world: The world. If it has no start, one is found.
        radius: The robot's radius, in metres.
        offset: The distance that the robot keeps from its centre to the wall, in metres.
    """
    start = world.start_beside_wall(radius, offset)
    right_x = math.sin(start.heading)
    right_y = -math.cos(start.heading)
    distance, _ = cast(world.walls, start.x, start.y, right_x, right_y, 2 * BESIDE)
    if 1.65 * offset < distance <= BESIDE:
        moved = compose(start, Pose(0.0, offset - distance, 0.0))
        if world.clearance(moved.x, moved.y) > radius:
            return moved
    return start


def start_in_largest_area(world: World, scale: Scale) -> Pose:
    """A start beside the longest outer wall of the largest drivable area, with a clear way ahead.

    Args:
        world: A world without a start.
        scale: The robot that the start must suit.
    """
    radius = NOMAD_RADIUS * scale.body
    offset = NOMAD_OFFSET * scale.reach
    area, shrink = _largest_drivable_area(world, scale)
    outer_ring = area.exterior
    shapely.prepare([area, outer_ring])

    def is_preferred(pose: Pose) -> bool:
        if not shapely.contains_xy(area, pose.x, pose.y):
            return False
        tolerance = abs(offset - shrink) + radius / 2
        if not shapely.dwithin(outer_ring, shapely.Point(pose.x, pose.y), tolerance):
            return False
        dx = CLEAR_AHEAD * scale.reach * math.cos(pose.heading)
        dy = CLEAR_AHEAD * scale.reach * math.sin(pose.heading)
        points_ahead = [(pose.x + 0.5 * dx, pose.y + 0.5 * dy), (pose.x + dx, pose.y + dy)]
        return all(world.clearance(x, y) > 0.9 * offset for x, y in points_ahead)

    x, y, heading = world.start_beside_wall(radius, offset, is_preferred)
    return Pose(round(x, 4), round(y, 4), heading)


def _largest_drivable_area(world: World, scale: Scale) -> tuple[shapely.Polygon, float]:
    """The largest part of the shrunk free space, and the metres by which that was shrunk."""
    radius = NOMAD_RADIUS * scale.body
    for shrink in (WIDE_SHRINK * scale.body, SHRINK * scale.body):
        areas = shapely.get_parts(world.free_space.buffer(-shrink, quad_segs=2))
        largest = max(areas, key=shapely.area, default=shapely.Polygon())
        if largest.area >= radius**2:
            return largest, shrink
    raise InputError(
        f"the map is too small to drive in: no free area is much wider than {2 * shrink:.2g} m"
    )
