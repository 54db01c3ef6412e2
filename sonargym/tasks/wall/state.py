"""What judging a wall follower takes, and how far it is from where it should be."""

import math

from sonargym.compiled import kernel
from sonargym.plane import Pose, length
from sonargym.records import Record
from sonargym.worlds.walls import Walls, cast, nearest


class WallState(Record):
    """The task's constants, and how far a run has come."""

    radius: float  # m
    wall_distance: float  # m from the hull
    mirror: float  # 1 for the right wall, -1 for the left
    top_speed: float  # m/s
    max_turn_rate: float  # rad/s
    period: float  # s
    body: float  # see `Scale`
    reach: float
    is_timed: bool  # a run lasts a set time, in place of a lap
    driven: float  # m
    passed: int  # the circuit's points behind the robot, on from the first and over whole laps


@kernel
def toward_wall(state: WallState, pose: Pose) -> tuple[float, float]:
    """The unit vector from the robot to the side that its wall is on."""
    return state.mirror * math.sin(pose.heading), -state.mirror * math.cos(pose.heading)


@kernel
def distance_and_reference(state: WallState, walls: Walls, pose: Pose) -> tuple[float, float]:
    """The metres from the hull to the nearest wall on its side, and how many there should be.

    The reference is the wall distance, or the middle of a passage that is too narrow for that.
    """
    side_x, side_y = toward_wall(state, pose)
    distance = length(*nearest(walls, pose.x, pose.y, side_x, side_y)) - state.radius
    limit = 2.0 * state.wall_distance + 2.0 * state.radius
    opposite = cast(walls, pose.x, pose.y, -side_x, -side_y, limit)[0] - state.radius
    return distance, min(state.wall_distance, 0.5 * (distance + opposite))
