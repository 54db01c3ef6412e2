"""Whether a robot's ranges confirm its odometry."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Flags, Floats, Points
from sonargym.robots.description import Robot

# A cone may hear a side wall if it reaches aside by between these shares of the wall's distance.
MIN_SIDE_REACH = 0.8
MAX_SIDE_REACH = 1.4
GRAZING = math.radians(25)  # a sonar gets no echo from a wall that it meets at a smaller angle
SAME_DIRECTION = math.radians(15)  # the largest angle between two echoes of one wall
SLIGHT_TURN = 0.3  # rad; in a larger turn, a range can change in any way
FEWEST_ECHOES = 4  # echoes that must agree during a turn, to rule out coincidence

SLIPPING = (
    "the odometry moves on but the ranges don't change: the robot is pushing against an obstacle "
    "with its wheels slipping, or its sensors are frozen"
)
REVERSED = (
    "the ranges show the robot moving backwards while its odometry moves forwards: "
    "are its motors reversed, or do its sensors face the other way than its file says?"
)
MIRRORED = (
    "the ranges show the robot turning the other way than its odometry does: are its left and "
    "right motors swapped, or does its file list the sensors the other way round?"
)


class Track(NamedTuple):
    """Odometry and ranges, with a row for each moment."""

    time: Floats  # s
    odometry_time: Floats  # s; when the odometry was measured
    distance: Floats  # m driven forwards
    turn: Floats  # rad turned to the left
    position: Points  # m, in the frame in which the heading is `turn`
    ranges: Floats  # m, with a column for each sensor
    range_times: Floats  # s; when each range was measured

    def distance_at(self, times: Floats) -> Floats:
        """The distance driven (m), interpolated.

        Args:
            times: Of any shape, s.
        """
        return np.interp(times, self.odometry_time, self.distance)

    def turn_at(self, times: Floats) -> Floats:
        """The angle turned (rad), interpolated.

        Args:
            times: Of any shape, s.
        """
        return np.interp(times, self.odometry_time, self.turn)


class RangeChecks:
    """Finds slipping wheels, and motors whose encoders are reversed or swapped with them.

    Args:
        robot: The robot's description.
    """

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        x, y, self._axes = robot.mounts.T
        self._mounts = x + 1j * y
        self._half_cone = math.radians(robot.sonar.cone_deg / 2)
        self._has_advanced = False  # whether the ranges have shown forward motion
        self._has_turned = False  # whether the ranges have confirmed a turn

    def travel_fault(self, track: Track, window: float) -> str:
        """The fault that the ranges show in the robot's travel, or "" if they show none.

        The distance driven is compared with the change of the ranges, over the window's thirds.

        Args:
            track: The robot's recent history.
            window: How much of it to judge, s.
        """
        sonar = self._robot.sonar
        edges = track.time[-1] + np.linspace(-window, 0.0, 4)
        thirds = [(track.time > start) & (track.time <= end) for start, end in pairwise(edges)]
        driven = np.diff(track.distance_at(edges))
        is_steady = driven.min() > 0.15 * driven.sum() and driven.sum() > self._robot.radius / 4
        if not (is_steady and all(map(np.any, thirds))):
            return ""

        # Each of these has a row for each third, and a column for each sensor.
        ranges = np.array([np.median(track.ranges[third], axis=0) for third in thirds])
        times = np.array([np.median(track.range_times[third], axis=0) for third in thirds])
        distances = track.distance_at(times)
        approach = (distances - distances[0]) * np.cos(self._axes)  # m, by odometry
        change = ranges - ranges[0]

        # A sensor is informative if the travel must change its range by more than the noise.
        is_new_ping = np.diff(track.range_times[thirds[-1]], axis=0) != 0
        pings = is_new_ping.sum(axis=0).clip(1)
        tolerance = sonar.resolution + 3 * max(sonar.noise, 0.01) * ranges[0] / np.sqrt(pings)
        curvature = np.diff(track.turn_at(edges)).sum() / driven.sum()
        is_informative = self._hears_ahead_or_behind(ranges, curvature)
        is_informative &= abs(approach[-1]) > 3 * tolerance
        if not is_informative.any():
            return ""

        is_straight = np.ptp(track.turn[track.time > edges[0]]) < SLIGHT_TURN
        slack = np.where(is_informative, abs(approach[-1]) / 3, math.inf)
        is_unchanged = (abs(change) <= np.minimum(slack, 2 * tolerance)).all()
        if is_unchanged:
            echoes = self._is_echo(ranges[0]).sum()
            return SLIPPING if is_straight or echoes >= FEWEST_ECHOES else ""

        slack = tolerance + 0.15 * abs(approach)
        fits_forwards = (abs(change + approach) <= slack).all(axis=0)
        fits_backwards = (abs(change - approach) <= slack).all(axis=0)
        self._has_advanced |= fits_forwards[is_informative].any()
        is_reversed = fits_backwards[is_informative].all()
        # Someone who walks away ahead looks like reversing, but not to a sensor at the back.
        hears_both_ends = np.ptp(np.sign(approach[-1, is_informative])) > 0
        is_sure = hears_both_ends or not self._has_advanced
        return REVERSED if is_reversed and is_straight and is_sure else ""

    def turn_fault(self, track: Track, window: float) -> str:
        """The fault if the latest echoes fit earlier ones only with the turn mirrored, or else "".

        Wiring doesn't change on the way, so the check ends once a turn has been confirmed.

        Args:
            track: The robot's recent history.
            window: The age of the earlier echoes, s.
        """
        if self._has_turned:
            return ""
        rows = [np.searchsorted(track.time, track.time[-1] - window), -1]
        ranges = track.ranges[rows]
        headings = track.turn_at(track.range_times[rows])
        positions = np.interp(track.range_times[rows], track.odometry_time, track.position)
        positions -= track.position[-1]
        matches = self._count_matches(ranges, positions, headings)
        mirrored_matches = self._count_matches(ranges, positions.conj(), -headings)
        enough = max(FEWEST_ECHOES, 0.7 * self._is_echo(ranges[-1]).sum())
        self._has_turned = matches >= max(enough, 2 * mirrored_matches)
        return MIRRORED if mirrored_matches >= max(enough, 3 * matches) else ""

    def _count_matches(self, ranges: Floats, positions: Points, headings: Floats) -> int:
        """How many echoes in the second row repeat one in the first, as walls facing the sensor.

        Each argument has shape (2, sensors). The poses are the robot's when the sensor fired.
        """
        normals = np.exp(1j * (headings + self._axes))
        origins = positions + self._mounts * np.exp(1j * headings)
        offsets = (origins / normals).real + ranges  # m to each wall, along its normal
        before, after = np.where(self._is_echo(ranges), offsets, math.nan)
        is_parallel = abs(np.angle(normals[0] / normals[1, :, None])) < SAME_DIRECTION
        is_near = abs(before - after[:, None]) < 0.15 * after[:, None]
        return int((is_parallel & is_near).any(axis=1).sum())

    def _hears_ahead_or_behind(self, ranges: Floats, curvature: float) -> Flags:
        """Which sensors have an echo that must move as the robot does: not of a wall alongside.

        Args:
            ranges: A row of each sensor's range (m) for each of several moments.
            curvature: The path's curvature by odometry, rad/m; the true path may be straight.
        """
        off_axis = np.arcsin(abs(np.sin(self._axes))) + self._half_cone
        is_grazing = self._robot.sonar.specular & (off_axis < GRAZING)
        is_lengthways = abs(np.cos(self._axes)) > 0.9
        is_informative = self._is_echo(ranges).all(axis=0) & is_lengthways
        for bend in (0.0, curvature):
            for reach in self._reaches_aside(np.median(ranges, axis=0), bend):
                is_informative &= (reach < MIN_SIDE_REACH) | (is_grazing & (reach > MAX_SIDE_REACH))
        return is_informative

    def _reaches_aside(self, ranges: Floats, curvature: float) -> Iterator[Floats]:
        """For each side wall, how far each cone reaches aside, as a share of the wall's distance.

        On a side without a sensor, a wall may be right beside the hull.
        """
        directions = self._axes + self._half_cone * np.array([[-1], [0], [1]])
        points = self._mounts + ranges * np.exp(1j * directions)
        aside = points.imag - curvature * abs(points) ** 2 / 2  # constant along a parallel arc
        for side in (1, -1):
            facing = np.flatnonzero(side * np.sin(self._axes) > 0.95)
            heard = facing[ranges[facing] < self._robot.sonar.max_range]
            beside_hull = side * self._robot.radius / MIN_SIDE_REACH
            walls = aside[1, heard] if facing.size else [beside_hull]
            for wall in walls:
                yield (aside / (wall or 1e-9)).max(axis=0)

    def _is_echo(self, ranges: Floats) -> Flags:
        sonar = self._robot.sonar
        return (ranges > sonar.min_range + sonar.resolution) & (ranges < sonar.max_range)
