"""Whether a robot's ranges bear out its odometry."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sonargym.robots.description import Robot

ALONGSIDE = 0.8, 1.4  # of a side wall's distance: a cone that reaches so far aside may hear it
GRAZING = math.radians(25)  # a sonar gets no echo from a wall that it meets at a smaller angle
SAME_DIRECTION = math.radians(15)  # between two echoes of one wall
SLIGHT_TURN = 0.3  # rad; in a larger turn, a range can change in any way
FEWEST_ECHOES = 4  # that must agree in such a turn, so that it is no coincidence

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
    """Odometry and ranges, with a row for each moment. Times are in seconds."""

    time: NDArray[np.float64]
    odometry_time: NDArray[np.float64]
    distance: NDArray[np.float64]  # m driven forwards
    turn: NDArray[np.float64]  # rad turned to the left
    place: NDArray[np.complex128]  # x + iy (m), where the heading is `turn`
    ranges: NDArray[np.float64]  # a column for each sensor
    range_times: NDArray[np.float64]

    def distance_at(self, times: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.interp(times, self.odometry_time, self.distance)

    def turn_at(self, times: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.interp(times, self.odometry_time, self.turn)


class RangeChecks:
    """Finds slipping wheels, and motors whose encoders are reversed or swapped with them."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        x, y, self._axes = robot.mounts.T
        self._mounts = x + 1j * y
        self._half_cone = math.radians(robot.sonar.cone_deg / 2)
        self._has_advanced = False  # whether the ranges have shown forward motion
        self._has_turned = False  # whether they have shown a turn as the odometry did

    def travel_fault(self, track: Track, window: float) -> str:
        """Compare the distance driven with the change of the ranges over a window's thirds (s)."""
        sonar = self._robot.sonar
        edges = track.time[-1] + np.linspace(-window, 0.0, 4)
        thirds = [(track.time > start) & (track.time <= end) for start, end in pairwise(edges)]
        driven = np.diff(track.distance_at(edges))
        is_steady = driven.min() > 0.15 * driven.sum() and driven.sum() > self._robot.radius / 4
        if not (is_steady and all(map(np.any, thirds))):
            return ""
        ranges = np.array([np.median(track.ranges[third], axis=0) for third in thirds])
        times = np.array([np.median(track.range_times[third], axis=0) for third in thirds])
        distances = track.distance_at(times)
        approach = (distances - distances[0]) * np.cos(self._axes)
        change = ranges - ranges[0]
        pings = np.count_nonzero(np.diff(track.range_times[thirds[-1]], axis=0), axis=0).clip(1)
        tolerance = sonar.resolution + 3 * max(sonar.noise, 0.01) * ranges[0] / np.sqrt(pings)
        curvature = np.diff(track.turn_at(edges)).sum() / driven.sum()
        is_telling = self._hears_ahead_or_behind(ranges, curvature)
        is_telling &= abs(approach[-1]) > 3 * tolerance
        if not is_telling.any():
            return ""
        is_straight = np.ptp(track.turn[track.time > edges[0]]) < SLIGHT_TURN
        slack = np.where(is_telling, abs(approach[-1]) / 3, math.inf)
        if (abs(change) <= np.minimum(slack, 2 * tolerance)).all():
            echoes = self._is_echo(ranges[0]).sum()
            return SLIPPING if is_straight or echoes >= FEWEST_ECHOES else ""
        slack = tolerance + 0.15 * abs(approach)
        self._has_advanced |= (abs(change + approach) <= slack).all(axis=0)[is_telling].any()
        is_reversed = (abs(change - approach) <= slack)[:, is_telling].all()
        # Someone who walks away ahead looks like reversing, but not to a sensor at the back.
        is_sure = np.ptp(np.sign(approach[-1, is_telling])) > 0 or not self._has_advanced
        return REVERSED if is_reversed and is_straight and is_sure else ""

    def turn_fault(self, track: Track, window: float) -> str:
        """Whether the latest echoes fit those of `window` seconds ago only with the turn mirrored.

        Wiring doesn't change on the way, so the check ends once a turn has been borne out.
        """
        if self._has_turned:
            return ""
        rows = [np.searchsorted(track.time, track.time[-1] - window), -1]
        ranges = track.ranges[rows]
        headings = track.turn_at(track.range_times[rows])
        places = np.interp(track.range_times[rows], track.odometry_time, track.place)
        places -= track.place[-1]
        sound = self._count_refound(ranges, places, headings)
        mirrored = self._count_refound(ranges, places.conj(), -headings)
        enough = max(FEWEST_ECHOES, 0.7 * self._is_echo(ranges[-1]).sum())
        self._has_turned = sound >= max(enough, 2 * mirrored)
        return MIRRORED if mirrored >= max(enough, 3 * sound) else ""

    def _count_refound(
        self,
        ranges: NDArray[np.float64],
        places: NDArray[np.complex128],
        headings: NDArray[np.float64],
    ) -> int:
        """How many echoes in the second row repeat one in the first, as walls facing the sensor."""
        normals = np.exp(1j * (headings + self._axes))
        offsets = ((places + self._mounts * np.exp(1j * headings)) / normals).real + ranges
        before, after = np.where(self._is_echo(ranges), offsets, math.nan)
        is_parallel = abs(np.angle(normals[0] / normals[1, :, None])) < SAME_DIRECTION
        is_near = abs(before - after[:, None]) < 0.15 * after[:, None]
        return int((is_parallel & is_near).any(axis=1).sum())

    def _hears_ahead_or_behind(
        self,
        ranges: NDArray[np.float64],
        curvature: float,
    ) -> NDArray[np.bool_]:
        """Which sensors have an echo that must move as the robot does: not of a wall alongside.

        Args:
            ranges: A row of each sensor's range (m) for each of several moments.
            curvature: That of the path by odometry, rad/m; the true path may be straight.
        """
        off_axis = np.arcsin(abs(np.sin(self._axes))) + self._half_cone
        is_grazing = self._robot.sonar.specular & (off_axis < GRAZING)
        is_telling = self._is_echo(ranges).all(axis=0) & (abs(np.cos(self._axes)) > 0.9)
        for bend in (0.0, curvature):
            for reach in self._reaches_aside(np.median(ranges, axis=0), bend):
                is_telling &= (reach < ALONGSIDE[0]) | is_grazing & (reach > ALONGSIDE[1])
        return is_telling

    def _reaches_aside(
        self,
        ranges: NDArray[np.float64],
        curvature: float,
    ) -> Iterator[NDArray[np.float64]]:
        """For each side wall, how far each cone reaches from the path, as a share of the way to it.

        On a side without a sensor, a wall may be right beside the hull.
        """
        directions = self._axes + self._half_cone * np.array([[-1], [0], [1]])
        points = self._mounts + ranges * np.exp(1j * directions)
        aside = points.imag - curvature * abs(points) ** 2 / 2  # constant along a parallel arc
        for side in (1, -1):
            facing = np.flatnonzero(side * np.sin(self._axes) > 0.95)
            heard = facing[ranges[facing] < self._robot.sonar.max_range]
            walls = aside[1, heard] if facing.size else [side * self._robot.radius / ALONGSIDE[0]]
            for wall in walls:
                yield (aside / (wall or 1e-9)).max(axis=0)

    def _is_echo(self, ranges: NDArray[np.float64]) -> NDArray[np.bool_]:
        sonar = self._robot.sonar
        return (ranges > sonar.min_range + sonar.resolution) & (ranges < sonar.max_range)
