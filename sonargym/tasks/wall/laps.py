"""When a track is a lap, and when it has stalled."""

import math

from sonargym.compiled import Floats, kernel
from sonargym.plane import length
from sonargym.tasks.track import X, Y, distance_between, pose_in
from sonargym.tasks.wall.state import WallState
from sonargym.worlds.circuit import Circuit

# Metres, at the Nomad's scale:
START_LINE_REACH = 1.0  # a lap ends this near to its start
CIRCUIT_REACH = 1.5  # a lap passes this near to every point of the circuit
STALL_DISTANCE = 0.5

STALL_SECONDS = 15.0


@kernel
def is_lap(state: WallState, circuit: Circuit, track: Floats) -> bool:
    """Whether the track's last step completes a lap. `state.driven` must be its length."""
    if state.driven < 0.5 * circuit.length:
        return False
    return _crosses_start_line(state, track) and _covers(state, circuit, track)


@kernel
def has_stalled(state: WallState, track: Floats) -> bool:
    """Whether the robot has stayed near where it was STALL_SECONDS before the track's end."""
    then = len(track) - 1 - round(STALL_SECONDS / state.period)
    if then < 0:
        return False
    for row in range(len(track) - 1, then, -1):
        if distance_between(track[row], track[then]) > STALL_DISTANCE * state.reach:
            return False
    return True


@kernel
def _crosses_start_line(state: WallState, track: Floats) -> bool:
    """The line goes through the start, square to its heading."""
    start = pose_in(track[0])
    facing = complex(math.cos(start.heading), -math.sin(start.heading))
    before = complex(track[-2, X] - start.x, track[-2, Y] - start.y) * facing
    after = complex(track[-1, X] - start.x, track[-1, Y] - start.y) * facing
    if not before.real < 0.0 <= after.real:
        return False
    share = before.real / (before.real - after.real)
    aside = before.imag + share * (after.imag - before.imag)
    return abs(aside) <= START_LINE_REACH * state.reach


@kernel
def _covers(state: WallState, circuit: Circuit, track: Floats) -> bool:
    """The search for each point goes on from the row that served the point before."""
    row = 0
    for point in circuit.points:
        for _ in range(len(track)):
            distance = length(track[row, X] - point[0], track[row, Y] - point[1])
            if distance <= CIRCUIT_REACH * state.reach:
                break
            row = (row + 1) % len(track)
        else:
            return False
    return True
