"""What the rules can't do: find a wall, and get out of a stall or a dead end.

Recovery overrides the rules for a moment, and counts each time that it does.
"""

import math

from sonargym.compiled import Record, kernel, layout
from sonargym.plane import clip, wrap

RECOVERY = layout("max_turn_rate idle_time push_time turn_side pivot_side", "enabled mode interventions")
FOLLOWING, BRAKING, SEEKING, ALIGNING, ESCAPING, PUSHING = range(6)

LOST_AT, FOUND_AT = 2.9, 1.4  # wall distances
FACING_AWAY, ALIGNED = math.radians(120.0), math.radians(20.0)
BLOCKED, CLEAR = 0.04, 0.2  # m of room, at the Nomad's scale
IDLE_SPEED, RECOVERY_SPEED = 0.05, 0.5  # of the top speed
IDLE_LIMIT, DITHER_LIMIT, PUSH_TIME = 3.0, 7.0, 1.0  # s


@kernel
def restart_recovery(state: Record) -> None:
    state.mode, state.interventions, state.idle_time, state.pivot_side = FOLLOWING, 0, 0.0, 0.0


@kernel
def recover(state: Record, frame: Record, view: Record, acceleration: float, turn: float) -> tuple[float, float]:
    """The action to take, given the one that the rules chose."""
    if not state.enabled:
        return acceleration, turn
    change = frame.acceleration * frame.period
    speed, safe_speed = clip(frame.speed + acceleration * change, 0.0, frame.top_speed), _safe_speed(frame, view)
    mode = _next_mode(state, frame, view)
    if mode == FOLLOWING and speed > safe_speed:
        mode = BRAKING
    state.interventions += state.mode == FOLLOWING and mode != FOLLOWING
    if mode != state.mode:
        state.pivot_side = 0.0
    state.mode = mode
    if mode != ESCAPING and mode != PUSHING:
        state.turn_side = 0.0
    if mode == FOLLOWING:
        return acceleration, turn
    if mode == BRAKING and frame.speed - change > safe_speed:  # it is too late to stop short
        turn = -math.copysign(1.0, view.blocker)
    elif mode != BRAKING:
        speed, angle = RECOVERY_SPEED * frame.top_speed, view.angle
        if mode == SEEKING:  # a wall is heard best head-on
            angle = wrap(view.angle - 0.5 * math.pi) if view.found else view.toward
            speed = frame.top_speed * (abs(angle) < 2.0 * ALIGNED)
        elif mode == PUSHING and state.turn_side < 0.0:  # straight on, for turning back could block the way again
            angle = 0.0
        elif (mode == PUSHING and angle > 2.0 * ALIGNED) or mode == ALIGNING:
            speed = 0.0
        elif mode == ESCAPING:
            speed, angle = 0.0, state.turn_side * math.pi
        if mode in (SEEKING, ALIGNING):
            angle = _one_way(state, angle)
        turn = 0.7 * angle / (state.max_turn_rate * frame.period)
    return (min(speed, safe_speed) - frame.speed) / change, turn


@kernel
def _one_way(state: Record, angle: float) -> float:
    """The angle to turn by. A turn on the spot keeps its direction, or two walls could call it to and fro."""
    if abs(angle) < 2.0 * ALIGNED:
        state.pivot_side = 0.0
    elif state.pivot_side == 0.0:
        state.pivot_side = math.copysign(1.0, angle)
    return state.pivot_side * math.pi if state.pivot_side * angle < 0.0 else angle


@kernel
def _safe_speed(frame: Record, view: Record) -> float:
    """The most that the speed may be after this period, for the robot to stop within its room."""
    change = frame.acceleration * frame.period
    room = max(view.room - 0.5 * frame.speed * frame.period, 0.0)
    return min(math.sqrt(0.25 * change * change + 2.0 * frame.acceleration * room) - 0.5 * change, room / frame.period)


@kernel
def _next_mode(state: Record, frame: Record, view: Record) -> int:
    state.idle_time = state.idle_time + frame.period if frame.speed < IDLE_SPEED * frame.top_speed else 0.0
    state.push_time = state.push_time + frame.period if state.mode == PUSHING else 0.0
    if state.mode == ESCAPING:
        return ESCAPING if view.room < CLEAR * frame.body_scale else PUSHING
    if view.room < BLOCKED * frame.body_scale and state.mode in (BRAKING, SEEKING, PUSHING):
        state.turn_side = -1.0 if view.left < view.right and view.angle < 2.0 * ALIGNED else 1.0
        return ESCAPING
    if state.mode == PUSHING and state.push_time < PUSH_TIME:
        return PUSHING
    if state.idle_time > DITHER_LIMIT and view.room > CLEAR * frame.body_scale:  # things look different elsewhere
        state.turn_side, state.push_time = -1.0, 0.0
        return PUSHING
    if view.right > (FOUND_AT if state.mode == SEEKING else LOST_AT) * frame.wall_distance or not view.found:
        return SEEKING
    if state.mode == ALIGNING:
        has_overshot = -FACING_AWAY < state.pivot_side * view.angle < 0.0  # as when another wall takes over
        return PUSHING if abs(view.angle) < ALIGNED or has_overshot else ALIGNING
    is_idle = state.mode <= BRAKING and state.idle_time > IDLE_LIMIT
    if state.mode == SEEKING or is_idle or abs(view.angle) > FACING_AWAY:
        return ALIGNING
    return FOLLOWING
