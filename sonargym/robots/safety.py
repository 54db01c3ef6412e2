"""The safety filter: it passes a command on only if the robot can still brake short of every echo.

See docs/safety.md. Points are complex numbers, x + iy, in the robot's frame.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Points, kernel
from sonargym.plane import clip, scaled, seen_along, size, squared
from sonargym.robots.description import Robot
from sonargym.robots.drive import Motors, follow_command, motor_settings
from sonargym.robots.echo_memory import (
    ARC_POINTS,
    ROUNDING,
    EchoMemory,
    build_echo_memory,
    clear_echoes,
    recall_points,
    remember_scan,
)
from sonargym.robots.scan import Estimate

SIDE_MARGIN = 0.23  # radii between the hull and an echo that it passes
STOP_MARGIN = 0.6  # radii between the hull and an echo that it stops for
HORIZON_SECONDS = 0.67  # of driving at top speed: how far beyond the stopping distance echoes count
STANDING = 0.04  # of the top speed; if no more is safe, the way is blocked

# A sonar hears a smooth corner only within its edge range, and may miss it on the first pings.
BLIND_ZONE = 1.14  # radii from the hull, within which a corner may well sit between two cones
EDGE_SHARE = 0.66  # the longest stopping distance, as a share of the edge range beyond that zone
LEAST_EDGE_RANGE = 1.9  # radii; a shorter edge range counts as this, so that the robot can drive

# Where a robot has had to brake, there is clutter and so more unheard corners. The top speed falls
# as `FilterState.braking` grows.
BRAKING_FREE = 0.7  # the braking above which the top speed begins to fall
BRAKING_FULL = 1.6  # the braking at which the top speed is lowest
BRAKING_MOST = 2.4  # the cap on the braking, so that it fades in a bounded time
BRAKING_FADE = 120.0  # s; the time constant with which the braking fades
CLUTTER_SPEED = 0.7  # the lowest top speed, as a share of the highest

BISECTIONS = 5  # in the search for the highest safe speed


class FilterState(Motors):
    """The filter's model of the motors, its settings, and what it carries from period to period."""

    hold: float  # s that a command counts as holding, until braking can begin
    top_speed: float  # m/s in the open
    clutter_speed: float  # m/s; the top speed among clutter
    may_steer: bool  # it may change the turn rate as well as the speed
    turn_rate: float  # rad/s of the motors, by the model
    braking: float  # the speed lost near echoes, in top speeds; it fades with time
    pivot: float  # the direction of a turn on the spot: 1 is left, -1 right and 0 none
    actions: int  # periods since the reset in which a command was changed


class SafetyFilter(NamedTuple):
    """All that `filter_command` works on."""

    memory: EchoMemory
    state: FilterState
    commands: Floats  # (n, 2): speeds and turn rates on their way to the motors, oldest first
    points: Points  # m; a buffer for the obstacles of one period


class Motion(NamedTuple):
    """A predicted state of the robot, in its present frame."""

    at: complex  # m
    heading: float  # rad
    speed: float  # m/s
    turn_rate: float  # rad/s


def build_safety_filter(
    robot: Robot, *, may_steer: bool = True, reaction: float = 0.0, extra_points: int = 0
) -> SafetyFilter:
    """A filter at rest, with no echoes.

    Args:
        robot: Whose size, limits and sensors it counts on.
        may_steer: Whether it swerves when braking is not enough, and turns a blocked robot.
        reaction: Seconds that it may take to brake, beside a period and the robot's latency.
        extra_points: How many obstacles the caller may add; see `filter_command`.
    """
    delay = robot.period + reaction + robot.latency
    stopping = robot.max_speed * delay + robot.max_speed**2 / (2 * robot.max_acceleration)
    horizon = stopping + STOP_MARGIN * robot.radius + HORIZON_SECONDS * robot.max_speed
    top_speed = robot.max_speed
    clutter_speed = robot.max_speed
    if robot.sonar.specular:
        edge_range = max(robot.sonar.edge_range, LEAST_EDGE_RANGE * robot.radius)
        # A sensor may have fired just before a corner came into that range.
        unheard = delay + robot.sonar.ring_time
        longest_stop = EDGE_SHARE * (edge_range - BLIND_ZONE * robot.radius)
        top_speed = min(top_speed, _speed_to_stop_within(longest_stop, unheard, robot))
        clutter_speed = CLUTTER_SPEED * top_speed
    state = FilterState.new(
        hold=robot.period + reaction,
        top_speed=top_speed,
        clutter_speed=clutter_speed,
        may_steer=may_steer,
        **motor_settings(robot),
    )
    memory = build_echo_memory(robot, horizon)
    commands = np.zeros((math.ceil(robot.latency / robot.period), 2))
    points = np.zeros(extra_points + ARC_POINTS * memory.arcs.size, complex)
    return SafetyFilter(memory, state, commands, points)


def _speed_to_stop_within(distance: float, delay: float, robot: Robot) -> float:
    braking_time = math.sqrt(delay**2 + 2 * distance / robot.max_acceleration) - delay
    return robot.max_acceleration * braking_time


@kernel
def reset_safety_filter(safety: SafetyFilter) -> None:
    """Begin an episode at rest.

    Args:
        safety: Forgets its echoes and its commands.
    """
    clear_echoes(safety.memory)
    state = safety.state
    state.turn_rate = 0.0
    state.braking = 0.0
    state.pivot = 0.0
    state.actions = 0
    safety.commands[:] = 0.0


@kernel
def filter_command(
    safety: SafetyFilter, speed: float, turn_rate: float, extra: int
) -> tuple[float, float]:
    """The speed (m/s) and turn rate (rad/s) to send; those that are given, if they are safe.

    Call it once a period, after `take_scan` on `safety.memory.scan`.

    Args:
        safety: The filter.
        speed: The command (m/s).
        turn_rate: The command (rad/s).
        extra: How many of `safety.points` the caller has filled with obstacles, such as a laser's.
    """
    state = safety.state
    estimate = safety.memory.scan.estimate
    remember_scan(safety.memory)
    start = _after_latency(safety)
    fastest = max(start.speed, speed)
    stopping = fastest * (1.5 * state.hold + 0.5 * fastest / state.max_acceleration)
    reach = size(start.at) + stopping + (1.0 + STOP_MARGIN) * estimate.radius
    recalled = recall_points(safety.memory, reach, safety.points[extra:])
    points = safety.points[: extra + recalled]

    clutter = clip((state.braking - BRAKING_FREE) / (BRAKING_FULL - BRAKING_FREE), 0.0, 1.0)
    allowed = min(speed, state.top_speed + clutter * (state.clutter_speed - state.top_speed))
    new_speed, new_turn_rate = _nearest_safe(state, estimate, points, start, allowed, turn_rate)
    is_standing = max(new_speed, 0.5 * start.speed) < STANDING * state.max_speed
    is_blocked = new_speed < allowed and is_standing
    if is_blocked:
        new_speed = 0.0
    if is_blocked and state.may_steer:
        state.pivot = state.pivot or _freer_side(points)
        new_turn_rate = state.pivot * state.max_turn_rate
    elif new_speed > 0.0:
        state.pivot = 0.0

    state.braking *= 1.0 - estimate.period / BRAKING_FADE
    if len(points):
        lost = clip(start.speed - new_speed, 0.0, state.max_acceleration * estimate.period)
        state.braking = min(state.braking + lost / state.max_speed, BRAKING_MOST)
    if new_speed != speed or new_turn_rate != turn_rate:
        state.actions += 1
    _send(safety, new_speed, new_turn_rate)
    return new_speed, new_turn_rate


@kernel
def _nearest_safe(
    state: FilterState,
    estimate: Estimate,
    points: Points,
    start: Motion,
    speed: float,
    turn_rate: float,
) -> tuple[float, float]:
    """The command itself; or its turn at the highest safe speed; or full braking with a swerve."""
    if _intrusion(state, estimate, points, start, speed, turn_rate) == 0.0:
        return speed, turn_rate
    least = _intrusion(state, estimate, points, start, 0.0, turn_rate)
    if least > 0.0:
        for share in (0.0, 0.5, -0.5, 1.0, -1.0):
            intrusion = _intrusion(state, estimate, points, start, 0.0, share * state.max_turn_rate)
            if intrusion < least and state.may_steer:
                least = intrusion
                turn_rate = share * state.max_turn_rate
        return 0.0, turn_rate
    change = state.max_acceleration * state.hold
    safe = max(start.speed - change, 0.0)
    unsafe = min(start.speed + change, speed)
    for _ in range(BISECTIONS):
        middle = 0.5 * (safe + unsafe)
        if _intrusion(state, estimate, points, start, middle, turn_rate) == 0.0:
            safe = middle
        else:
            unsafe = middle
    return safe, turn_rate


@kernel
def _intrusion(
    state: FilterState,
    estimate: Estimate,
    points: Points,
    start: Motion,
    speed: float,
    turn_rate: float,
) -> float:
    """How far (m) the margin is breached by holding that command and then braking straight.

    A point that the robot moves away from doesn't count, however near it is.
    """
    keep = (1.0 + SIDE_MARGIN) * estimate.radius
    nearest = keep * keep
    before = start
    after = _predict(state, start, speed, turn_rate, state.hold)
    while after.at != before.at:
        chord = after.at - before.at
        if after.speed <= 0.0:
            chord += cmath.rect((STOP_MARGIN - SIDE_MARGIN) * estimate.radius, after.heading)
        for point in points:
            share = seen_along(point - before.at, chord).real / squared(chord)
            if share > ROUNDING:
                nearest = min(nearest, squared(point - before.at - scaled(chord, min(share, 1.0))))
        before = after
        after = _predict(state, before, 0.0, 0.0, state.hold)
    return keep - math.sqrt(nearest) if nearest < keep * keep else 0.0


@kernel
def _predict(
    state: FilterState, motion: Motion, speed: float, turn_rate: float, seconds: float
) -> Motion:
    distance, turn, speed, turn_rate = follow_command(
        state, motion.speed, motion.turn_rate, speed, turn_rate, seconds
    )
    at = motion.at + cmath.rect(distance, motion.heading + 0.5 * turn)
    return Motion(at, motion.heading + turn, speed, turn_rate)


@kernel
def _after_latency(safety: SafetyFilter) -> Motion:
    """Where the robot will be when the next command takes effect."""
    estimate = safety.memory.scan.estimate
    motion = Motion(0j, 0.0, max(estimate.speed, 0.0), safety.state.turn_rate)
    seconds = safety.state.latency - (len(safety.commands) - 1) * estimate.period
    for command in safety.commands:
        motion = _predict(safety.state, motion, command[0], command[1], seconds)
        seconds = estimate.period
    return motion


@kernel
def _send(safety: SafetyFilter, speed: float, turn_rate: float) -> None:
    """Put a command in the queue, and let the model's motors follow the one that leaves it."""
    for command in safety.commands[::-1]:
        speed, command[0] = command[0], speed
        turn_rate, command[1] = command[1], turn_rate
    state = safety.state
    period = safety.memory.scan.estimate.period
    state.turn_rate = follow_command(state, 0.0, state.turn_rate, 0.0, turn_rate, period)[3]


@kernel
def _freer_side(points: Points) -> float:
    """1 to turn left or -1 to turn right, away from the nearest points."""
    crowding = 0.0
    for point in points:
        crowding += point.imag / squared(point) ** 3
    return -math.copysign(1.0, crowding)
