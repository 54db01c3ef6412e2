"""How much of an arc a round robot can drive before it touches something."""

from sonargym.compiled import inline_kernel, kernel
from sonargym.plane import Pose, arc, compose
from sonargym.robots.body import Drive
from sonargym.worlds.movers import distance_to_movers
from sonargym.worlds.walls import Walls, distance_within

CONTACT_STEP = 0.1  # of the radius: how far a robot moves between tests for contact
CONTACT_TOLERANCE = 1e-4  # m


@inline_kernel
def share_before_walls(
    walls: Walls, radius: float, start: Pose, distance: float, turn: float
) -> float:
    """The share of an arc before the hull touches a wall; 1 if it touches none.

    A robot that is touching a wall may always move away from it.

    Args:
        walls: The world's.
        radius: The robot's (m).
        start: Where the arc begins (m and rad).
        distance: The arc's length (m).
        turn: Its change of heading (rad).
    """
    reach = radius + distance
    share = 0.0
    gap = distance_within(walls, start.x, start.y, reach) - radius
    while gap < (1.0 - share) * distance:
        stride = max(gap, CONTACT_STEP * radius)
        while True:
            ahead = min(share + stride / distance, 1.0)
            pose = compose(start, arc(ahead * distance, ahead * turn))
            next_gap = distance_within(walls, pose.x, pose.y, reach) - radius
            if next_gap >= min(gap, 0.0):
                break
            stride *= 0.5
            if stride < CONTACT_TOLERANCE:
                return share
        share = ahead
        gap = next_gap
        if share == 1.0:
            break
    return 1.0


@kernel
def share_before_movers(
    walls: Walls, drive: Drive, start: Pose, time: float, distance: float, turn: float
) -> float:
    """The share of a period's arc before the hull touches a mover; 1 if it touches none.

    A robot that a mover overlaps can't move.

    Args:
        walls: The world's, with its movers.
        drive: For the robot's radius and period.
        start: Where the arc begins (m and rad).
        time: When the period begins (s since the reset).
        distance: The arc's length (m).
        turn: Its change of heading (rad).
    """
    if walls.grid.movers == 0:
        return 1.0
    closing = distance + walls.grid.fastest * drive.period  # the most that a gap can shrink by
    share = 0.0
    ahead = 0.0
    while share < 1.0:
        pose = compose(start, arc(ahead * distance, ahead * turn))
        gap = distance_to_movers(walls, pose.x, pose.y, time + ahead * drive.period) - drive.radius
        if gap < 0.0:
            break
        share = ahead
        ahead = min(ahead + (gap + 5.0 * CONTACT_TOLERANCE) / closing, 1.0)
    return share
