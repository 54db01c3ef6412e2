"""What the rules can't do: find a wall, turn round, set off where no rule says to, and leave a pocket.

Recovery steers for the lane by itself until the robot is under way along it, and counts each time.
A robot that makes no progress escapes instead: it ignores the lane, and drives where there is room.
"""

import cmath
import math

from sonargym.compiled import Floats, Record, kernel, layout, new_record
from sonargym.controllers.perception.lane import GETAWAY, LEAST_BALL
from sonargym.controllers.perception.senses import Senses
from sonargym.controllers.setup import WallSetup
from sonargym.plane import clip, seen_along, size

# `pivot` is the direction of a turn on the spot, or 0. The robot has been near `anchor` for
# `waited` seconds, and escapes after `patience`.
RECOVERY = layout(
    "turn_step patience pivot waited",
    "is_enabled is_active is_escaping interventions",
    anchor="c16",
)

LOST = 2.9  # wall distances
FOUND = 1.5
ASKEW = math.radians(46.0)  # for a robot that stands
STANDING = 0.16  # of the top speed
SETTING_OFF = 0.1  # of the top acceleration: the least that the rules must give a robot that stands
STEERING_GAIN = 0.7  # of the error in heading, in one period
PROGRESS = 0.6  # m from the anchor, at the Nomad's scale
DIRECTIONS = 32  # that an escape chooses from


def build_recovery(setup: WallSetup, is_enabled: bool) -> Record:
    robot = setup.robot
    # Long enough to turn round, and to drive on at 40% of the top speed.
    patience = math.pi / robot.max_turn_rate + 2.5 * PROGRESS * setup.scale.body / setup.top_speed
    return new_record(
        RECOVERY,
        turn_step=robot.max_turn_rate * robot.period,
        patience=patience,
        is_enabled=is_enabled,
    )


@kernel
def reset_recovery(state: Record) -> None:
    state.is_active = state.is_escaping = state.interventions = 0
    state.pivot = state.waited = 0.0
    state.anchor = 0j


@kernel
def recover(state: Record, senses: Senses, acceleration: float, turn: float) -> tuple[float, float]:
    """The action to take, given the one that the rules chose."""
    estimate = senses.scan.estimate
    sensed = senses.state[0]
    scale = sensed.scale
    view = sensed.wall
    _check_progress(state, estimate, scale)
    distance = view.right / scale.wall_distance
    is_standing = estimate.speed < STANDING * scale.top_speed
    is_stuck = is_standing and (abs(view.angle) > ASKEW or acceleration < SETTING_OFF)
    if state.is_active:
        state.is_active = distance > FOUND or is_standing or state.is_escaping
    elif state.is_enabled and (distance > LOST or is_stuck or state.is_escaping):
        state.is_active = True
        state.interventions += 1
    if not state.is_active:
        return acceleration, turn

    if state.is_escaping:
        error = _freest_direction(estimate, scale, sensed.points[: sensed.point_count])
    else:
        error = (
            view.angle - math.atan2(view.right - scale.wall_distance, scale.offset)
            if view.found
            else 0.0
        )
    # An escape turns on the spot only at its start, or it would undo the safety filter's turns.
    may_pivot = not state.is_escaping or state.waited == 0.0
    if abs(error) < 0.5 * ASKEW:
        state.pivot = 0.0
    elif abs(error) > ASKEW and may_pivot and not state.pivot:
        state.pivot = math.copysign(1.0, error)  # kept, although the wall on the right changes
    turn = clip(STEERING_GAIN * error / state.turn_step, -1.0, 1.0)
    return (-1.0, state.pivot * abs(turn)) if state.pivot else (1.0, turn)


@kernel
def _check_progress(state: Record, estimate: Record, scale: Record) -> None:
    """Begin an escape if the robot has stayed near the anchor for too long, and end it once it is away."""
    state.waited += estimate.period
    is_away = size(estimate.at - state.anchor) > PROGRESS * scale.body
    if is_away or state.waited > state.patience:
        state.is_escaping = not is_away
        state.anchor = estimate.at
        state.waited = state.pivot = 0.0


@kernel
def _freest_direction(estimate: Record, scale: Record, points: Floats) -> float:
    """The turn (rad) after which the robot could drive farthest; turning round halves that worth."""
    best_angle = 0.0
    best_worth = -math.inf
    for index in range(DIRECTIONS):
        angle = math.pi * (1.0 - 2.0 * index / DIRECTIONS)
        direction = estimate.facing * cmath.rect(1.0, angle)
        free = GETAWAY * scale.reach
        for point in points:
            seen = seen_along(point - estimate.at, direction)
            if seen.real > 0.0 and abs(seen.imag) < LEAST_BALL * estimate.radius:
                free = min(free, seen.real)
        worth = free * (1.0 - 0.5 * abs(angle) / math.pi)
        if worth > best_worth:
            best_angle = angle
            best_worth = worth
    return best_angle
