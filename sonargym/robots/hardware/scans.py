"""What a `LaserScan` means for a robot's sensors and for its safety filter."""

import math
from typing import TYPE_CHECKING

import numpy as np

from sonargym.compiled import Flags, Floats, Points
from sonargym.robots.description import Robot
from sonargym.robots.hardware.link import Motion
from sonargym.robots.hardware.ranges import (
    UNITS,
    BadReading,
    Contradiction,
    check_limits,
    means_no_echo,
    no_echo_advice,
)

if TYPE_CHECKING:
    from sonargym.robots.hardware.ros2_messages import LaserScan

LONGEST_LIMIT = 300.0  # m that a scanner may state as its range_max
LONGEST_MEDIAN = 30.0  # m that half of a scan's hits may lie beyond
LONGEST_SWEEP = 0.5  # s that a scan may claim to take
THINNEST_OBSTACLE = 0.03  # m; invalid beams that span less at range_min are dropouts
MIN_BLIND_DEPTH = 0.2  # of the radius: a blind zone that ends nearer to the hull hides nothing
APPROACH = 0.6  # of the radius: how much nearer an obstacle may come by itself between two scans


def sweep_time(scan: "LaserScan") -> float:
    """Seconds from one scan to the next, or 0 if the scan doesn't say.

    Args:
        scan: As it arrived.
    """
    stated = np.nanmax([0.0, scan.scan_time, abs(scan.time_increment) * len(scan.ranges)])
    return min(float(stated), LONGEST_SWEEP)


class ScanReader:
    """Turns laser scans into sensors' ranges, and into points for the safety filter.

    Drivers give 0, NaN or at most `range_min` both for no echo and for what is too close. Such an
    invalid beam is too close if earlier scans saw something about to enter the blind zone there,
    or if it is in an invalid sector that the robot file doesn't declare to be no echo.

    Args:
        robot: The robot's description, with the scanner's mounting.

    Attributes:
        points: The latest scan's hits in the robot's frame, m. What is too close is on the hull.
        ambiguity: A message about the latest scan's invalid sectors, if it has any.
    """

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._scanner = complex(robot.topics.scan_x, robot.topics.scan_y)  # m, on the robot
        self._remembered = np.empty(0, complex)  # hits, in the odometry's frame
        self.points = np.empty(0, complex)
        self.ambiguity = ""

    def read(self, scan: "LaserScan", motion: Motion) -> Floats:
        """For each sensor, the nearest point in its cone (m).

        Raises `BadReading` or `Contradiction` for a scan that can't be used.

        Args:
            scan: As it arrived.
            motion: The odometry at the time of the scan.
        """
        robot = self._robot
        lengths = np.array(scan.ranges, float)
        _check(scan, lengths, robot)
        first = math.radians(robot.topics.scan_angle_deg) + scan.angle_min
        beams = np.exp(1j * (first + scan.angle_increment * np.arange(len(lengths))))
        hull = self._distances_to_hull(beams)

        is_hit = (lengths > max(scan.range_min, 0)) & (lengths < scan.range_max)
        is_invalid = ~is_hit & ~(lengths >= scan.range_max)
        is_close = (lengths == -math.inf) | (is_invalid & (lengths > hull))
        is_clear = means_no_echo(np.where(lengths <= hull, 0, lengths), robot.topics)
        is_unknown = is_invalid & ~is_close & ~is_clear
        if is_unknown.all():
            raise BadReading(f"reads nothing but {no_echo_advice(lengths)}")
        can_hide = scan.range_min > hull + MIN_BLIND_DEPTH * robot.radius
        is_suspect = _in_sectors(is_unknown & can_hide, scan)
        self.ambiguity = _ambiguity(lengths[is_suspect], beams[is_suspect], scan)

        is_outside = is_hit & (lengths > hull)  # the other hits are of the robot's own parts
        hits = self._scanner + lengths[is_outside] * beams[is_outside]
        # How far along each beam an obstacle could be without showing in this scan.
        reach = np.maximum(scan.range_min, hull) + APPROACH * robot.radius
        reach[lengths >= scan.range_max] = scan.range_min  # some drivers send +inf for too close
        reach[is_outside] = 0.0
        is_close |= is_suspect | self._recall(hits, reach, beams, scan.angle_increment, motion)
        self.points = np.concatenate([hits, self._scanner + hull[is_close] * beams[is_close]])
        return self._cone_ranges(lengths, beams, abs(scan.angle_increment), is_hit, is_close)

    def _distances_to_hull(self, beams: Points) -> Floats:
        """The metres along each beam, given as a unit vector, to where it leaves the robot."""
        along = (self._scanner / beams).real
        discriminant = along**2 + self._robot.radius**2 - abs(self._scanner) ** 2
        return np.maximum(np.sqrt(np.maximum(discriminant, 0)) - along, 0)

    def _recall(
        self, hits: Points, reach: Floats, beams: Points, increment: float, motion: Motion
    ) -> Flags:
        """Which beams have an earlier hit within their `reach` (m). Remembers those, and `hits`."""
        facing = np.exp(1j * motion.heading)
        seen = (self._remembered - motion.position) / facing - self._scanner
        middle = len(beams) // 2
        beam = middle + np.rint(np.angle(seen / beams[middle]) / increment).astype(int)
        is_kept = (beam >= -1) & (beam <= len(beams))
        beam = beam.clip(0, len(beams) - 1)
        is_kept &= abs(seen) < reach[beam]
        new = motion.position + hits * facing
        self._remembered = np.concatenate([self._remembered[is_kept], new])
        return np.isin(np.arange(len(beams)), beam[is_kept])

    def _cone_ranges(
        self, lengths: Floats, beams: Points, spacing: float, is_hit: Flags, is_close: Flags
    ) -> Floats:
        """Each sensor's range (m): its cone's nearest hit, or the least if a beam is too close."""
        sonar = self._robot.sonar
        x, y, axis = self._robot.mounts.T[:, :, None]
        turn_back = np.exp(-1j * axis)
        half_cone = math.radians(sonar.cone_deg / 2)
        is_aligned = abs(np.angle(beams * turn_back)) <= max(half_cone, spacing / 2) + 1e-4
        faces_forwards = np.cos(axis[:, 0]) > 0.1
        blind = np.flatnonzero(faces_forwards & ~is_aligned.any(axis=1))
        if blind.size:
            cause = f"doesn't cover sensor {blind[0]}, which faces forwards"
            raise Contradiction(f"{cause}; check scan_angle_deg")
        points = (self._scanner + lengths[is_hit] * beams[is_hit] - (x + 1j * y)) * turn_back
        width = np.maximum(points.real * math.tan(half_cone), lengths[is_hit] * spacing / 2)
        is_in_cone = (points.real > 0) & (abs(points.imag) <= width)
        nearest = np.where(is_in_cone, abs(points), math.inf).min(axis=1, initial=math.inf)
        nearest[(is_aligned & is_close).any(axis=1)] = 0.0
        return nearest.clip(sonar.min_range, sonar.max_range)


def _check(scan: "LaserScan", lengths: Floats, robot: Robot) -> None:
    """Refuse a scan without beams, or one whose limits or values are not in metres."""
    has_angles = scan.angle_increment and math.isfinite(scan.angle_min + scan.angle_increment)
    if not (len(lengths) and has_angles):
        raise BadReading("has no beams, or no angles for them")
    check_limits(scan.range_min, scan.range_max, robot.sonar, LONGEST_LIMIT)
    values = np.unique(lengths[np.isfinite(lengths) & (lengths > 0) & (lengths != scan.range_max)])
    # A driver that uses neither +inf nor range_max may mark no echo with one or two large values.
    is_marker = len(values) <= 2 and not np.isin([math.inf, scan.range_max], lengths).any()
    limit = min(scan.range_max, LONGEST_MEDIAN)
    if len(values) and not is_marker:
        median = np.median(values)
        if median > 1.5 * limit:
            raise Contradiction(f"reads about {median:.0f}, far beyond {limit:g} m. {UNITS}")
    if (np.isfinite(lengths) & (lengths > scan.range_max)).all():
        raise BadReading(f"reads nothing within its limit of {scan.range_max:g} m. {UNITS}")


def _in_sectors(is_invalid: Flags, scan: "LaserScan") -> Flags:
    """Which invalid beams are in a run that is wide enough to be an obstacle in the blind zone."""
    if not is_invalid.any():
        return is_invalid
    beams_across = THINNEST_OBSTACLE / scan.range_min / abs(scan.angle_increment)
    width = min(math.ceil(beams_across), len(is_invalid))
    begins_run = np.convolve(is_invalid, np.ones(width), "valid") == width
    return np.convolve(begins_run, np.ones(width)) > 0


def _ambiguity(lengths: Floats, beams: Points, scan: "LaserScan") -> str:
    """A message about these beams, which may hide an obstacle; empty if there are none."""
    if not len(beams):
        return ""
    bearing = min(np.angle(beams, deg=True), key=abs)
    cause = f"something may be within the scanner's range_min of {scan.range_min:g} m"
    return f"{cause}, so give it more room. At {bearing:.0f}° it reads {no_echo_advice(lengths)}"
