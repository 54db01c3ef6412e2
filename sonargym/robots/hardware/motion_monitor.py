"""Whether a robot moves as it is commanded to, by its odometry and by its ranges."""

import cmath
import math
from collections import deque
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sonargym.compiled import Floats
from sonargym.robots.description import Robot
from sonargym.robots.hardware.link import Command, Link
from sonargym.robots.hardware.range_checks import RangeChecks, Track

WINDOW = 1.5  # s of motion that is judged
SLOW_WINDOW = 5.0  # s of a longer window, for motion that is too slow to show in WINDOW
STEP = 0.1  # s between judgements, and between the points that are compared
EXTRA_DELAY = 0.8  # s by which a working robot may respond later than its file says
EXTRA_LAGS = (0.0, 0.3, 1.0)  # s by which the steering may lag more than the robot file says
STEERING_TIMES = (1e-3, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0)  # s to reach the top turn rate
GAIN_LIMITS = (0.4, 2.0)  # the shares of a commanded turn that a working robot makes
CREEP = 0.1  # of the speed cap: working motors may stand still under a lower command
LEAST_TRAVEL = 0.02  # m; coarse or noisy odometry may be off by less
STALL = 0.05  # of the expected distance: a robot that covers less is stalled
SLIGHT_TURN = 0.08  # of the top turn rate: uneven motors can cause a slower turn

BACKWARDS = "the robot moves backwards when it is told to go forwards: are its motors reversed?"
STALLED = (
    "the robot doesn't move when it is told to: it is pushing against an obstacle, "
    "or its motors are off or don't start at so low a speed, or its odometry is stuck"
)
TURN_REVERSED = (
    "the robot turns the other way than it is told to: "
    "are its left and right motors swapped, or is its odometry mirrored?"
)


class _Expected(NamedTuple):
    """What a working robot would have done, with a row for each of a `Track`'s."""

    speed: Floats  # as commanded, m/s
    distance: Floats  # m
    turns: Floats  # rad, with a column for each model of the steering


class _Sample(NamedTuple):
    """One moment of the monitor's history."""

    time: float  # s
    measured: tuple[object, ...]  # a row of a `Track`
    expected: tuple[object, ...]  # a row of `_Expected`


class MotionMonitor:
    """Finds reversed motors, a reversed turn, and wheels that stall or slip.

    Args:
        robot: The robot's description.
        link: The link to watch. Its odometry must be fresh, and the robot at rest.
        now: The time, s.
    """

    def __init__(self, robot: Robot, link: Link, now: float) -> None:
        self._robot = robot
        self._link = link
        self._range_checks = RangeChecks(robot)
        self._window = max(WINDOW, robot.latency + 1.3)

        # Models of a working robot, one for each steering acceleration and lag.
        self._delays = np.arange(0.0, robot.latency + EXTRA_DELAY + STEP / 2, STEP)
        accelerations = [robot.max_turn_rate / seconds for seconds in STEERING_TIMES]
        models = product([*accelerations, link.steering_acceleration], EXTRA_LAGS)
        self._accelerations, extra_lags = np.array(list(models)).T
        self._lags = np.maximum(robot.steering_lag + extra_lags, 1e-3)
        self._ramped_rates = np.zeros(len(self._lags))  # rad/s, before each model's lag
        self._turn_rates = np.zeros(len(self._lags))
        self._expected_turns = np.zeros(len(self._lags))
        self._expected_speed = 0.0
        self._expected_distance = 0.0

        # The odometry, from the pose at which monitoring began.
        self._distance = 0.0
        self._turn = 0.0
        self._position = 0j
        self._motion = link.motion

        self._time = now
        self._judged_at = now
        self._history: deque[_Sample] = deque()
        self._record(0.0)

    def observe(self, now: float, command: Command, is_braked: bool) -> str:
        """Take in the command just sent and the link's inputs. Returns the fault, if any.

        Args:
            now: The time, s.
            command: The speed (m/s) and the turn rate (rad/s) that were sent, or None for a stop.
            is_braked: Whether the safety filter has lowered its speed.
        """
        speed, turn_rate = command or (0.0, 0.0)
        self._predict(now, speed, turn_rate)
        self._follow_odometry()
        is_waiting = is_braked and speed < CREEP * self._robot.speed_cap
        self._record(0.0 if is_waiting else speed)
        if now < self._judged_at + STEP:
            return ""
        self._judged_at = now
        track = Track(*_columns([sample.measured for sample in self._history]))
        expected = _Expected(*_columns([sample.expected for sample in self._history]))
        return (
            self._backing_fault(track, expected)
            or self._stall_fault(track, expected)
            or self._turn_fault(track, expected)
            or self._range_checks.travel_fault(track, WINDOW)
            or self._range_checks.travel_fault(track, SLOW_WINDOW)
            or self._range_checks.turn_fault(track, WINDOW)
        )

    def _predict(self, now: float, speed: float, turn_rate: float) -> None:
        """Move the models of a working robot on, without their delays."""
        seconds = max(now - self._time, 1e-9)
        self._time = now
        change = self._robot.max_acceleration * seconds
        self._expected_speed += min(max(speed - self._expected_speed, -change), change)
        self._expected_distance += self._expected_speed * seconds
        changes = self._accelerations * seconds
        self._ramped_rates += np.clip(turn_rate - self._ramped_rates, -changes, changes)
        response = -np.expm1(-seconds / self._lags)  # of a first-order lag
        self._turn_rates += (self._ramped_rates - self._turn_rates) * response
        self._expected_turns += self._turn_rates * seconds

    def _follow_odometry(self) -> None:
        before = self._motion
        motion = self._link.motion
        turn = math.remainder(motion.heading - before.heading, math.tau)
        step = (motion.position - before.position) / cmath.rect(1, before.heading + turn / 2)
        self._distance += step.real
        self._position += cmath.rect(step.real, self._turn + turn / 2)
        self._turn += turn
        self._motion = motion._replace(time=max(motion.time, before.time))

    def _record(self, speed: float) -> None:
        """Add a sample with this commanded speed, and drop those that no check reads."""
        odometry = (self._motion.time, self._distance, self._turn, self._position)
        ranges = (self._link.ranges.copy(), self._link.range_times.copy())
        expected = (speed, self._expected_distance, self._expected_turns.copy())
        self._history.append(_Sample(self._time, (self._time, *odometry, *ranges), expected))
        oldest = self._time - SLOW_WINDOW - self._delays[-1] - self._link.ring_time
        while self._history[0].time < oldest:
            self._history.popleft()

    def _progress(self, track: Track, expected: _Expected, window: float) -> tuple[float, float]:
        """The metres driven in the last `window` seconds, and those that were due."""
        times = track.odometry_time[-1] - np.array([window, 0.0])
        due = np.interp(times - self._robot.latency, track.time, expected.distance)
        return np.diff(track.distance_at(times)).item(), np.diff(due).item()

    def _backing_fault(self, track: Track, expected: _Expected) -> str:
        """Steps forwards count against those backwards, so that jitter is no motion."""
        for window in (WINDOW / 2, WINDOW, SLOW_WINDOW):
            driven, due = self._progress(track, expected, window)
            steps = np.diff(track.distance[track.time >= track.time[-1] - window])
            jitter = 2 * steps.clip(0).sum()
            if due > 0 and -driven > max(0.3 * due, LEAST_TRAVEL + jitter):
                return BACKWARDS
        return ""

    def _stall_fault(self, track: Track, expected: _Expected) -> str:
        """A stall is next to no progress, both over a window and over its later half."""
        creep = CREEP * self._robot.speed_cap
        crawl = 2 * LEAST_TRAVEL / SLOW_WINDOW
        for window, least_speed in [(self._window, creep), (SLOW_WINDOW, crawl)]:
            commanded = expected.speed[track.time >= track.odometry_time[-1] - window]
            is_commanded = min(commanded[0], commanded.mean()) >= least_speed
            progress = [self._progress(track, expected, span) for span in (window, window / 2)]
            if is_commanded and all(driven < STALL * due for driven, due in progress):
                return STALLED
        return ""

    def _turn_fault(self, track: Track, expected: _Expected) -> str:
        """A turn is reversed if it fits no working robot, while its mirror image fits one well."""
        times = track.odometry_time[-1] + np.arange(-WINDOW, STEP / 2, STEP)
        measured = np.diff(track.turn_at(times))
        sum_of_squares = measured @ measured
        slight = len(measured) * (SLIGHT_TURN * self._robot.max_turn_rate * STEP) ** 2
        if sum_of_squares < slight:
            return ""
        delayed = times - self._delays[:, None]
        turns = [np.interp(delayed, track.time, model) for model in expected.turns.T]
        modelled = np.diff(np.concatenate(turns))  # a row for each model at each delay
        is_turning = (modelled**2).sum(axis=1) >= slight
        error = _least_error(modelled, measured) / sum_of_squares
        mirrored_error = _least_error(modelled[is_turning], -measured) / sum_of_squares
        return TURN_REVERSED if error > 0.4 and mirrored_error < 0.2 * error else ""


def _columns(rows: list[tuple[object, ...]]) -> list[NDArray[Any]]:
    return [np.array(column) for column in zip(*rows, strict=True)]


def _least_error(expected: Floats, measured: Floats) -> float:
    """The least squared error of any row of `expected`, once it is scaled within `GAIN_LIMITS`."""
    best_gains = expected @ measured / ((expected**2).sum(axis=1) + 1e-12)
    gains = np.clip(best_gains, *GAIN_LIMITS)
    errors = ((gains[:, None] * expected - measured) ** 2).sum(axis=1)
    return float(errors.min(initial=math.inf))
