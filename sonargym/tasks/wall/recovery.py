"""What no wall follower's rules can do: find a wall, turn round, set off, and leave a pocket.

Recovery steers for the lane by itself until the robot is under way along it, and counts each time.
A robot that makes no progress escapes instead: it ignores the lane, and drives where there is room.
"""

import cmath
import math
from typing import NamedTuple

from sonargym.compiled import Points, kernel, kernel_methods
from sonargym.plane import clip, seen_along, size
from sonargym.robots.description import Robot
from sonargym.robots.scan import Estimate
from sonargym.tasks.protocols import RecoveryStatus
from sonargym.tasks.wall.perception.inputs import RECOVERING, WallPerception
from sonargym.tasks.wall.perception.lane import GETAWAY, LEAST_BALL
from sonargym.tasks.wall.perception.settings import Wanted

LOST = 2.9  # wall distances from the wall, at which recovery takes over
FOUND = 1.5  # wall distances from the wall, at which it hands back
ASKEW = math.radians(46.0)  # an error in heading that calls for a turn on the spot
STANDING = 0.16  # of the top speed
SETTING_OFF = 0.1  # of the top acceleration: the least that a robot that stands must be given
STEERING_GAIN = 0.7  # of the error in heading, in one period
PROGRESS = 0.6  # m from the anchor, at the Nomad's scale
LEAST_PACE = 0.4  # of the top speed, at which that distance must be covered after turning round
DIRECTIONS = 32  # that an escape chooses from


class RecoveryState(RecoveryStatus):
    turn_step: float  # rad in a period, at most
    patience: float  # s near the anchor, after which the robot escapes
    anchor: complex  # m; where the robot last made progress
    waited: float  # s since then
    pivot: float  # the direction of a turn on the spot, or 0
    is_escaping: bool


@kernel_methods
class WallRecovery(NamedTuple):
    """See `Recovery`."""

    state: RecoveryState

    @kernel
    def reset(self) -> None:
        state = self.state
        state.is_active = False
        state.is_escaping = False
        state.interventions = 0
        state.anchor = 0j
        state.waited = 0.0
        state.pivot = 0.0

    @kernel
    def steer(self, perception: WallPerception, forward: float, turn: float) -> tuple[float, float]:
        state = self.state
        _check_progress(state, perception.scan.estimate, perception.state.wanted)
        _take_over_or_hand_back(state, perception, forward)
        perception.inputs[RECOVERING] = state.is_active
        if not state.is_active:
            return forward, turn

        error = _heading_error(state, perception)
        # An escape turns on the spot only at its start, or it would undo the safety filter's turns.
        may_pivot = not state.is_escaping or state.waited == 0.0
        if abs(error) < 0.5 * ASKEW:
            state.pivot = 0.0
        elif abs(error) > ASKEW and may_pivot and not state.pivot:
            state.pivot = math.copysign(1.0, error)  # kept, although the wall on the right changes
        turn = clip(STEERING_GAIN * error / state.turn_step, -1.0, 1.0)
        return (-1.0, state.pivot * abs(turn)) if state.pivot else (1.0, turn)


def build_recovery(robot: Robot, wanted: Wanted) -> WallRecovery:
    """A new recovery for that robot."""
    turning = math.pi / robot.max_turn_rate
    driving = PROGRESS * wanted["body"] / (LEAST_PACE * wanted["top_speed"])
    turn_step = robot.max_turn_rate * robot.period
    return WallRecovery(RecoveryState.new(turn_step=turn_step, patience=turning + driving))


@kernel
def _check_progress(state: RecoveryState, estimate: Estimate, wanted: Wanted) -> None:
    """Begin an escape if the robot stays near the anchor too long, and end it once it is away."""
    state.waited += estimate.period
    is_away = size(estimate.at - state.anchor) > PROGRESS * wanted.body
    if is_away or state.waited > state.patience:
        state.is_escaping = not is_away
        state.anchor = estimate.at
        state.waited = 0.0
        state.pivot = 0.0


@kernel
def _take_over_or_hand_back(
    state: RecoveryState, perception: WallPerception, acceleration: float
) -> None:
    wanted = perception.state.wanted
    view = perception.state.wall
    distance = view.right / wanted.wall_distance
    is_standing = perception.scan.estimate.speed < STANDING * wanted.top_speed
    is_stuck = is_standing and (abs(view.angle) > ASKEW or acceleration < SETTING_OFF)
    if state.is_active:
        state.is_active = distance > FOUND or is_standing or state.is_escaping
    elif distance > LOST or is_stuck or state.is_escaping:
        state.is_active = True
        state.interventions += 1


@kernel
def _heading_error(state: RecoveryState, perception: WallPerception) -> float:
    """The turn (rad) towards where recovery wants to go."""
    sensed = perception.state
    if state.is_escaping:
        points = sensed.points[: sensed.point_count]
        return _freest_direction(perception.scan.estimate, sensed.wanted, points)
    if not sensed.wall.found:
        return 0.0
    too_far = sensed.wall.right - sensed.wanted.wall_distance
    return sensed.wall.angle - math.atan2(too_far, sensed.wanted.offset)


@kernel
def _freest_direction(estimate: Estimate, wanted: Wanted, points: Points) -> float:
    """The turn (rad) after which the robot could drive farthest. Turning round halves that."""
    best_angle = 0.0
    best_worth = -math.inf
    for index in range(DIRECTIONS):
        angle = math.pi * (1.0 - 2.0 * index / DIRECTIONS)
        direction = estimate.facing * cmath.rect(1.0, angle)
        free = GETAWAY * wanted.reach
        for point in points:
            seen = seen_along(point - estimate.at, direction)
            if seen.real > 0.0 and abs(seen.imag) < LEAST_BALL * estimate.radius:
                free = min(free, seen.real)
        worth = free * (1.0 - 0.5 * abs(angle) / math.pi)
        if worth > best_worth:
            best_angle = angle
            best_worth = worth
    return best_angle
