"""A run's track: its true state in each control period, and the ways in which it can end."""

import math

from sonargym.compiled import Floats, kernel
from sonargym.plane import Pose, length
from sonargym.worlds.movers import distance_to_movers
from sonargym.worlds.walls import Walls, distance_to_walls

TRACK_COLUMNS = ("t", "x", "y", "heading", "speed")  # s, m, m, rad, m/s
TIME, X, Y, HEADING, SPEED = range(len(TRACK_COLUMNS))

OUTCOMES = ("running", "completed", "collision", "stall", "timeout", "error")
RUNNING, COMPLETED, COLLISION, STALL, TIMEOUT, ERROR = range(len(OUTCOMES))


@kernel
def pose_in(row: Floats) -> Pose:
    """The pose in a row of a track."""
    return Pose(row[X], row[Y], row[HEADING])


@kernel
def distance_between(first: Floats, second: Floats) -> float:
    """The metres between two rows of a track."""
    return length(first[X] - second[X], first[Y] - second[Y])


@kernel
def least_clearance(walls: Walls, radius: float, track: Floats) -> float:
    """The least distance (m) from a hull of that radius (m) to a wall or a mover, along a track."""
    least = math.inf
    for row in track:
        least = min(least, distance_to_walls(walls, row[X], row[Y]))
        least = min(least, distance_to_movers(walls, row[X], row[Y], row[TIME]))
    return least - radius
