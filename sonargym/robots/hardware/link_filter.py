"""The safety filter, fed from a link at every tick of the guard."""

import cmath
import math

import numpy as np

from sonargym.plane import Pose, wrap
from sonargym.robots.description import Robot
from sonargym.robots.hardware.link import Link, Motion
from sonargym.robots.safety import build_safety_filter, filter_command, reset_safety_filter
from sonargym.robots.scan import place_readings

TICK = 0.025  # s between exchanges with the robot, at most
REACTION_TIME = 0.15  # s from an echo to the motors, besides the robot's latency
BRAKING_SHARE = 0.7  # the share of the top acceleration that braking counts on
MAX_LASER_POINTS = 2048  # the filter takes so many of the nearest laser hits ahead


class LinkFilter:
    """Only lowers the speed: on a real robot, nothing turns unless the agent asks for it.

    Args:
        robot: The robot's description.
        link: The source of the odometry, the ranges and any laser hits.
    """

    def __init__(self, robot: Robot, link: Link) -> None:
        braking = BRAKING_SHARE * robot.max_acceleration
        changes = {"control_rate": 1 / TICK, "max_acceleration": braking}
        self._link = link
        self._safety = build_safety_filter(
            robot.model_copy(update=changes),
            may_steer=False,
            reaction=REACTION_TIME,
            extra_points=MAX_LASER_POINTS,
        )
        self._range_times = np.full(len(link.ranges), -math.inf)
        self._motion: Motion | None = None
        # Compile now, while the robot stands.
        place_readings(self._safety.memory.scan, link.ranges, Pose(0.0, 0.0, 0.0), 0.0, 0.0)
        filter_command(self._safety, 0.0, 0.0, 0)
        reset_safety_filter(self._safety)

    def safe_speed(self, now: float, speed: float, turn_rate: float) -> float:
        """The speed (m/s) to send for a command. Call it at every tick, with zeros for a stop.

        Args:
            now: The time, s.
            speed: The commanded speed, m/s.
            turn_rate: The commanded turn rate, rad/s.
        """
        link = self._link
        if not math.isfinite(link.motion.time + link.range_times.min()):
            return 0.0
        motion = link.motion.at(now)
        before = self._motion or motion
        moved = (motion.position - before.position) * cmath.rect(1.0, -before.heading)
        step = Pose(moved.real, moved.imag, wrap(motion.heading - before.heading))
        scan = self._safety.memory.scan
        scan.readings["age"] = now - link.range_times
        scan.readings["is_fresh"] = link.range_times != self._range_times
        place_readings(scan, link.ranges, step, float(motion.speed), float(motion.turn_rate))
        self._motion = motion
        self._range_times = link.range_times.copy()
        laser_points = self._add_laser_points(motion)
        safe_speed, _ = filter_command(self._safety, speed, turn_rate, laser_points)
        return safe_speed

    def _add_laser_points(self, motion: Motion) -> int:
        """Give the filter the laser's hits in the robot's present frame. Returns their number."""
        measured_at, points = self._link.scan
        if not len(points):
            return 0
        then = self._link.motion.at(measured_at)
        points = then.position + points * cmath.rect(1.0, then.heading)
        points = (points - motion.position) * cmath.rect(1.0, -motion.heading)
        points = points[points.real > 0]
        points = points[np.argsort(abs(points))[:MAX_LASER_POINTS]]
        self._safety.points[: len(points)] = points
        return len(points)
