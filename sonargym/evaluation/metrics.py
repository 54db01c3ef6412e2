"""The metrics of a lap, from its track and the true geometry."""

import math
from typing import NamedTuple

from sonargym.compiled import Floats, Record, kernel
from sonargym.envs.wall_reward import wall_error
from sonargym.plane import Pose
from sonargym.worlds.movers import distance_to_movers
from sonargym.worlds.walls import Walls, distance_to_walls

TRACK_COLUMNS = ("t", "x", "y", "heading", "speed")  # s, m, m, rad, m/s
TIME, X, Y, HEADING, SPEED = range(len(TRACK_COLUMNS))


class LapMetrics(NamedTuple):
    distance_cm: float
    error_cm: float
    speed_cm_s: float
    speed_change_cm_s: float
    clearance_cm: float
    time_s: float


@kernel
def least_clearance(walls: Walls, radius: float, track: Floats) -> float:
    """The least distance (m) from a hull of that radius to a wall or a mover, along a track."""
    least = math.inf
    for row in track:
        least = min(least, distance_to_walls(walls, row[X], row[Y]))
        least = min(least, distance_to_movers(walls, row[X], row[Y], row[TIME]))
    return least - radius


@kernel
def measure_lap(task: Record, walls: Walls, track: Floats) -> LapMetrics:
    """Means over the rows of a track that has at least two; the clearance is the least."""
    rows = len(track)
    distances = errors = speeds = changes = 0.0
    for row in range(rows):
        distance, error = wall_error(
            task, walls, Pose(track[row, X], track[row, Y], track[row, HEADING])
        )
        distances += distance
        errors += error
        speeds += track[row, SPEED]
        changes += abs(track[row, SPEED] - track[max(row - 1, 0), SPEED])
    return LapMetrics(
        100.0 * distances / rows,
        100.0 * errors / rows,
        100.0 * speeds / rows,
        100.0 * changes / (rows - 1),
        100.0 * least_clearance(walls, task.radius, track),
        track[rows - 1, TIME],
    )
