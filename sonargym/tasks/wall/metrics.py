"""The metrics of a run, from its track and the true geometry. See docs/evaluation.md."""

from typing import NamedTuple

from sonargym.compiled import Floats, kernel
from sonargym.tasks.track import SPEED, TIME, least_clearance, pose_in
from sonargym.tasks.wall.state import WallState, distance_and_reference
from sonargym.worlds.walls import Walls


class LapMetrics(NamedTuple):
    distance_cm: float
    error_cm: float
    speed_cm_s: float
    speed_change_cm_s: float
    clearance_cm: float
    time_s: float


@kernel
def measure_lap(state: WallState, walls: Walls, track: Floats) -> LapMetrics:
    """Means over the rows of a track that has at least two; the clearance is the least."""
    rows = len(track)
    distances = 0.0
    errors = 0.0
    speeds = 0.0
    changes = 0.0
    for row in range(rows):
        distance, reference = distance_and_reference(state, walls, pose_in(track[row]))
        distances += distance
        errors += abs(distance - reference)
        speeds += track[row, SPEED]
        changes += abs(track[row, SPEED] - track[max(row - 1, 0), SPEED])
    return LapMetrics(
        100.0 * distances / rows,
        100.0 * errors / rows,
        100.0 * speeds / rows,
        100.0 * changes / (rows - 1),
        100.0 * least_clearance(walls, state.radius, track),
        track[rows - 1, TIME],
    )
