"""Whether a robot moves as it is commanded to, by its odometry and by its ranges."""

import cmath
import math
from collections import deque
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sonargym.robots.description import Robot
from sonargym.robots.hardware.link import Command, Link
from sonargym.robots.hardware.range_checks import RangeChecks, Track

WINDOW = 1.5  # s of motion that is judged
SLOW_WINDOW = 5.0  # s that are judged too, for motion that is too slow to show in less
STEP = 0.1  # s between judgements, and between the points that are compared
EXTRA_DELAY = 0.8  # s by which a sound robot may respond later than its file says
EXTRA_LAGS = (0.0, 0.3, 1.0)  # s by which its steering may lag more
STEERING_TIMES = (1e-3, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0)  # s to reach its top turn rate
GAINS = 0.4, 2.0  # the least and the most of a commanded turn that it may make
CREEP = 0.1  # of the speed cap: sound motors may stand still under a lower command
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
    """What a sound robot would have done, with a row for each of a `Track`'s."""

    speed: NDArray[np.float64]  # as commanded, m/s
    distance: NDArray[np.float64]  # m
    turns: NDArray[np.float64]  # rad, with a column for each model of the steering


class MotionMonitor:
    """Finds reversed motors, a reversed turn, and wheels that stall or slip."""

    def __init__(self, robot: Robot, link: Link, now: float) -> None:
        """`link` must have fresh odometry, and the robot must be at rest at the time `now`."""
        self._robot = robot
        self._link = link
        self._range_checks = RangeChecks(robot)
        self._window = max(WINDOW, robot.latency + 1.3)
        self._delays = np.arange(0.0, robot.latency + EXTRA_DELAY + STEP / 2, STEP)
        accelerations = [robot.max_turn_rate / seconds for seconds in STEERING_TIMES]
        models = product([*accelerations, link.steering_acceleration], EXTRA_LAGS)
        self._accelerations, extra_lags = np.array(list(models)).T
        self._lags = np.maximum(robot.steering_lag + extra_lags, 1e-3)
        self._ramped = np.zeros(len(self._lags))  # each model's turn rate, before its lag
        self._turn_rates = np.zeros(len(self._lags))
        self._expected_turns = np.zeros(len(self._lags))
        self._speed = self._expected_distance = self._distance = self._turn = 0.0
        self._place = 0j
        self._motion = link.motion
        self._judged_at = self._time = now
        self._track: deque[tuple[object, ...]] = deque()
        self._expected: deque[tuple[object, ...]] = deque()
        self._times: deque[float] = deque()
        self._record(0.0)

    def observe(self, now: float, command: Command, is_braked: bool) -> str:
        """Take in the command just sent and the link's inputs. Returns the fault, if any.

        Args:
            now: The time, s.
            command: What was sent.
            is_braked: Whether the brake has lowered its speed.
        """
        speed, turn_rate = command or (0.0, 0.0)
        self._predict(now, speed, turn_rate)
        self._follow_odometry()
        is_waiting = is_braked and speed < CREEP * self._robot.speed_cap
        self._record(0.0 if is_waiting else speed)
        if now < self._judged_at + STEP:
            return ""
        self._judged_at = now
        track = Track(*map(np.array, zip(*self._track, strict=True)))
        expected = _Expected(*map(np.array, zip(*self._expected, strict=True)))
        return (
            self._backing_fault(track, expected)
            or self._stall_fault(track, expected)
            or self._turn_fault(track, expected)
            or self._range_checks.travel_fault(track, WINDOW)
            or self._range_checks.travel_fault(track, SLOW_WINDOW)
            or self._range_checks.turn_fault(track, WINDOW)
        )

    def _predict(self, now: float, speed: float, turn_rate: float) -> None:
        """Move the models of a sound robot on, without their delays."""
        seconds = max(now - self._time, 1e-9)
        self._time = now
        change = self._robot.max_acceleration * seconds
        self._speed += min(max(speed - self._speed, -change), change)
        self._expected_distance += self._speed * seconds
        changes = self._accelerations * seconds
        self._ramped += np.clip(turn_rate - self._ramped, -changes, changes)
        self._turn_rates -= (self._ramped - self._turn_rates) * np.expm1(-seconds / self._lags)
        self._expected_turns += self._turn_rates * seconds

    def _follow_odometry(self) -> None:
        before = self._motion
        motion = self._link.motion
        turn = math.remainder(motion.heading - before.heading, math.tau)
        step = (motion.place - before.place) / cmath.rect(1, before.heading + turn / 2)
        self._distance += step.real
        self._place += cmath.rect(step.real, self._turn + turn / 2)
        self._turn += turn
        self._motion = motion._replace(time=max(motion.time, before.time))

    def _record(self, speed: float) -> None:
        """Add a row to the track and to what is expected, and drop those that no check reads."""
        odometry = self._motion.time, self._distance, self._turn, self._place
        ranges = self._link.ranges.copy(), self._link.range_times.copy()
        self._track.append((self._time, *odometry, *ranges))
        self._expected.append((speed, self._expected_distance, self._expected_turns.copy()))
        self._times.append(self._time)
        while self._times[0] < self._time - SLOW_WINDOW - self._delays[-1] - self._link.ring_time:
            for rows in (self._track, self._expected, self._times):
                rows.popleft()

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
        creep = CREEP * self._robot.speed_cap
        crawl = 2 * LEAST_TRAVEL / SLOW_WINDOW
        for window, least_speed in [(self._window, creep), (SLOW_WINDOW, crawl)]:
            commanded = expected.speed[track.time >= track.odometry_time[-1] - window]
            is_urged = min(commanded[0], commanded.mean()) >= least_speed
            progress = [self._progress(track, expected, span) for span in (window, window / 2)]
            if is_urged and all(driven < STALL * due for driven, due in progress):
                return STALLED
        return ""

    def _turn_fault(self, track: Track, expected: _Expected) -> str:
        """A turn is reversed if it fits no sound robot, while its mirror image fits one well."""
        times = track.odometry_time[-1] + np.arange(-WINDOW, STEP / 2, STEP)
        measured = np.diff(track.turn_at(times))
        size = measured @ measured
        slight = len(measured) * (SLIGHT_TURN * self._robot.max_turn_rate * STEP) ** 2
        if size < slight:
            return ""
        delayed = times - self._delays[:, None]
        turns = [np.interp(delayed, track.time, model) for model in expected.turns.T]
        modelled = np.diff(np.concatenate(turns))
        is_marked = (modelled**2).sum(axis=1) >= slight
        sound = _misfit(modelled, measured) / size
        mirrored = _misfit(modelled[is_marked], -measured) / size
        return TURN_REVERSED if sound > 0.4 and mirrored < 0.2 * sound else ""


def _misfit(expected: NDArray[np.float64], measured: NDArray[np.float64]) -> float:
    """The least squared error of any row of `expected`, once it is scaled within `GAINS`."""
    gains = np.clip(expected @ measured / ((expected**2).sum(axis=1) + 1e-12), *GAINS)
    return float(((gains[:, None] * expected - measured) ** 2).sum(axis=1).min(initial=math.inf))
