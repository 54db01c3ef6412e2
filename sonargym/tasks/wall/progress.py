"""Progress along the circuit."""

import math

from sonargym.compiled import kernel
from sonargym.plane import Pose, length
from sonargym.tasks.wall.state import WallState
from sonargym.worlds.circuit import Circuit

PROGRESS_REACH = 1.5  # m at the Nomad's scale; only points of the circuit this near can be passed


@kernel
def begin_progress(state: WallState, circuit: Circuit, start: Pose) -> None:
    """Count on from the point of the circuit that is nearest to the start."""
    points = circuit.points
    least = math.inf
    for index in range(len(points)):
        distance = length(points[index, 0] - start.x, points[index, 1] - start.y)
        if distance < least:
            least = distance
            state.passed = int(state.mirror) * index


@kernel
def advance(state: WallState, circuit: Circuit, pose: Pose) -> float:
    """How many metres of new circuit the robot has passed on its way to `pose`.

    Its place is the nearest of the points that follow the last one without leaving its reach, so
    neither going back and forth nor skipping a part of the circuit gains anything.
    """
    points = circuit.points
    gained = 0
    least = math.inf
    for ahead in range(len(points) // 2):
        index = int(state.mirror) * (state.passed + ahead) % len(points)
        square = (points[index, 0] - pose.x) ** 2 + (points[index, 1] - pose.y) ** 2
        if square > (PROGRESS_REACH * state.reach) ** 2:
            break
        if square < least:
            gained = ahead
            least = square
    state.passed += gained
    return gained * circuit.length / len(points)
