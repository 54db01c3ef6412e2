"""Whether a robot moves as it is commanded to, by its odometry and by its ranges."""

import cmath
import math
from collections import deque
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sonargym.robots.description import Robot
from sonargym.robots.hardware.link import Command, Link

WINDOW = 1.5  # s of motion that is judged
BACKING_TIME = 0.75  # s of it that suffice to show backward motion
STEP = 0.1  # s between judgements, and between the points that are compared
EXTRA_DELAY = 0.8  # s by which a sound robot may respond later than its file says
EXTRA_LAGS = (0.0, 0.3, 1.0)  # s by which its steering may lag more
STEERING_TIMES = (1e-3, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0)  # s to reach its top turn rate
GAINS = 0.4, 2.0  # the least and the most of a commanded turn that it may make
CREEP = 0.1  # of the speed cap: sound motors may stand still under a lower command
STALL = 0.05  # of the expected distance: a robot that covers less is stalled
SLIGHT_TURN = 0.08  # of the top turn rate: uneven motors can cause a slower turn

BACKWARDS = "the robot moves backwards when it is told to go forwards: are its motors reversed?"
STALLED = (
    "the robot doesn't move when it is told to: it is pushing against an obstacle, "
    "or its motors are off, or its odometry is stuck"
)
TURN_REVERSED = (
    "the robot turns the other way than it is told to: "
    "are its left and right motors swapped, or is its odometry mirrored?"
)
SLIPPING = (
    "the odometry moves on but the ranges don't change: the robot is pushing against an obstacle "
    "with its wheels slipping, or its sensors are frozen"
)
RANGES_REVERSED = (
    "the ranges show the robot moving backwards while its odometry moves forwards: "
    "are its motors reversed, or do its sensors face the other way than its file says?"
)


class _History(NamedTuple):
    """A row for each exchange with the robot. Distances (m) and turns (rad) are running sums."""

    time: NDArray[np.float64]
    speed: NDArray[np.float64]  # as commanded
    expected_distance: NDArray[np.float64]
    expected_turns: NDArray[np.float64]  # a column for each model of the steering
    odometry_time: NDArray[np.float64]
    distance: NDArray[np.float64]
    turn: NDArray[np.float64]
    ranges: NDArray[np.float64]
    range_times: NDArray[np.float64]

    def distance_at(self, times: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.interp(times, self.odometry_time, self.distance)


class MotionMonitor:
    """Finds reversed motors, a reversed turn, and wheels that stall or slip."""

    def __init__(self, robot: Robot, link: Link, now: float) -> None:
        """`link` must have fresh odometry, and the robot must be at rest at the time `now`."""
        self._robot = robot
        self._link = link
        self._mounts = robot.mounts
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
        self._motion = link.motion
        self._judged_at = self._time = now
        self._rows = deque([self._row(0.0)])

    def observe(self, now: float, command: Command) -> str:
        """Take in the command just sent and the link's inputs. Returns the fault, if any."""
        speed, turn_rate = command or (0.0, 0.0)
        self._predict(now, speed, turn_rate)
        self._follow_odometry()
        self._rows.append(self._row(speed))
        while self._rows[1][0] < now - self._window - self._delays[-1] - self._link.ring_time:
            self._rows.popleft()
        if now < self._judged_at + STEP:
            return ""
        self._judged_at = now
        history = _History(*map(np.array, zip(*self._rows, strict=True)))
        return self._speed_fault(history) or self._turn_fault(history) or self._range_fault(history)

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
        self._turn += turn
        self._motion = motion._replace(time=max(motion.time, before.time))

    def _row(self, speed: float) -> tuple[float, *tuple[ArrayLike, ...]]:
        """The present values of `_History`'s fields."""
        expected = self._expected_distance, self._expected_turns.copy()
        odometry = self._motion.time, self._distance, self._turn
        ranges = self._link.ranges.copy(), self._link.range_times.copy()
        return self._time, speed, *expected, *odometry, *ranges

    def _speed_fault(self, history: _History) -> str:
        robot = self._robot
        times = history.odometry_time[-1] - np.array([self._window, BACKING_TIME, 0.0])
        distances = history.distance_at(times)
        expected = np.interp(times - robot.latency, history.time, history.expected_distance)
        driven, lately_driven = distances[-1] - distances[:-1]
        due, lately_due = expected[-1] - expected[:-1]
        if due > 0 and lately_driven < -max(0.3 * lately_due, 0.02 * robot.radius):
            return BACKWARDS
        commanded = history.speed[history.time >= times[0]]
        is_urged = min(commanded[0], commanded.mean()) >= CREEP * robot.speed_cap
        is_stalled = abs(driven) < STALL * due and abs(lately_driven) <= STALL * lately_due
        return STALLED if is_urged and is_stalled else ""

    def _turn_fault(self, history: _History) -> str:
        """A turn is reversed if it fits no sound robot, while its mirror image fits one well."""
        times = history.odometry_time[-1] + np.arange(-WINDOW, STEP / 2, STEP)
        measured = np.diff(np.interp(times, history.odometry_time, history.turn))
        size = measured @ measured
        slight = len(measured) * (SLIGHT_TURN * self._robot.max_turn_rate * STEP) ** 2
        if size < slight:
            return ""
        delayed = times - self._delays[:, None]
        turns = [np.interp(delayed, history.time, model) for model in history.expected_turns.T]
        expected = np.diff(np.concatenate(turns))
        is_marked = (expected**2).sum(axis=1) >= slight
        sound = _misfit(expected, measured) / size
        mirrored = _misfit(expected[is_marked], -measured) / size
        return TURN_REVERSED if sound > 0.4 and mirrored < 0.2 * sound else ""

    def _range_fault(self, history: _History) -> str:
        """Compare the change of the ranges over the window's thirds with the distance driven."""
        sonar = self._robot.sonar
        edges = history.time[-1] + np.linspace(-WINDOW, 0.0, 4)
        thirds = [(history.time > start) & (history.time <= end) for start, end in pairwise(edges)]
        driven = np.diff(history.distance_at(edges))
        if not (all(map(np.any, thirds)) and driven.min() > 0.15 * driven.sum() > 0):
            return ""
        ranges = np.array([np.median(history.ranges[third], axis=0) for third in thirds])
        times = np.array([np.median(history.range_times[third], axis=0) for third in thirds])
        distances = history.distance_at(times)
        approach = (distances - distances[0]) * np.cos(self._mounts[:, 2])
        change = ranges - ranges[0]
        tolerance = sonar.resolution + 2.5 * max(sonar.noise, 0.01) * ranges[0]
        turn = np.ptp(history.turn[history.time > edges[0]])
        is_witness = self._is_in_path(ranges, turn / driven.sum())
        is_witness &= abs(approach[-1]) > 3 * tolerance
        if not is_witness.any() or driven.sum() < self._robot.radius / 4:
            return ""
        if (abs(change) <= np.where(is_witness, 1, 2) * tolerance).all():
            return SLIPPING
        is_opposite = abs(change - approach) <= tolerance + 0.1 * abs(approach)
        return RANGES_REVERSED if is_opposite[:, is_witness].all() else ""

    def _is_in_path(self, ranges: NDArray[np.float64], curvature: float) -> NDArray[np.bool_]:
        """Which sensors hear something ahead or behind that can't be a wall alongside the path.

        Args:
            ranges: A row of each sensor's range (m) for each of several moments.
            curvature: That of the path, rad/m.
        """
        robot = self._robot
        sonar = robot.sonar
        _, y, axis = self._mounts.T
        nearest = ranges.min(axis=0)
        farthest = ranges.max(axis=0)
        aside = y + nearest * np.sin(axis)
        sides = np.sin(axis) > 0.95, np.sin(axis) < -0.95
        clearance = min(abs(aside[side]).min() if side.any() else 0.0 for side in sides)
        off_axis = np.arcsin(abs(np.sin(axis))) + math.radians(sonar.cone_deg / 2)
        width = abs(y) + farthest * np.sin(np.minimum(off_axis, math.pi / 2))
        width += curvature * (farthest + robot.radius) ** 2 / 2
        is_echo = (nearest > sonar.min_range + sonar.resolution) & (farthest < sonar.max_range)
        return is_echo & (abs(np.cos(axis)) > 0.9) & (width < max(robot.radius, 0.8 * clearance))


def _misfit(expected: NDArray[np.float64], measured: NDArray[np.float64]) -> float:
    """The least squared error of any row of `expected`, once it is scaled within `GAINS`."""
    gains = np.clip(expected @ measured / ((expected**2).sum(axis=1) + 1e-12), *GAINS)
    return float(((gains[:, None] * expected - measured) ** 2).sum(axis=1).min(initial=math.inf))
