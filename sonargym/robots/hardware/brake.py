"""Braking before an obstacle, from the raw echoes alone, whatever the agent makes of them."""

import math
from collections import deque

import numpy as np

from sonargym.robots.description import Robot
from sonargym.robots.hardware.link import Link

MEMORY = 1.0  # s that an echo counts after its sensor's next one is due, since a wall can fall silent
REACTION = 0.15  # s from an echo to the motors, besides the robot's latency
GRIP = 0.7  # the share of the top acceleration that braking counts on
MARGIN = 0.2  # of the radius: what is left when the robot has stopped
ABEAM = 0.2  # an echo whose bearing has a smaller cosine is being passed


class Brake:
    """Takes each echo for a wall that faces the robot, from anywhere in its sensor's cone."""

    def __init__(self, robot: Robot, link: Link) -> None:
        self._robot, self._link = robot, link
        x, y, angle = robot.mounts.T
        self._mounts = x + 1j * y
        self._cones = np.exp(1j * (angle[:, None] + math.radians(robot.sonar.cone_deg) * np.array([-0.5, 0, 0.5])))
        self._heard = link.range_times.copy()
        self._scanned_at = link.scan.time
        self._echoes: deque[tuple[float, np.ndarray]] = deque()

    def listen(self, now: float) -> None:
        """Place the link's new echoes where they were heard, and forget old ones."""
        link, sonar = self._link, self._robot.sonar
        if not math.isfinite(link.motion.time):
            return
        for sensor in np.flatnonzero((link.range_times > self._heard) & (link.ranges < sonar.max_range)):
            is_too_close = link.ranges[sensor] <= sonar.min_range + sonar.resolution / 2  # so it may be touching
            points = self._mounts[sensor] + (0.0 if is_too_close else link.ranges[sensor]) * self._cones[sensor]
            self._remember(now, link.range_times[sensor], points)
        self._heard = link.range_times.copy()
        if link.scan.time > self._scanned_at:
            self._scanned_at = link.scan.time
            self._remember(now, *link.scan)
        while self._echoes and self._echoes[0][0] < now - link.ring_time - self._robot.period - MEMORY:
            self._echoes.popleft()

    def limit(self, now: float) -> float:
        """The highest speed from which the robot can still stop in time."""
        if not self._echoes:
            return math.inf
        robot, motion = self._robot, self._link.motion.at(now)
        points = (np.concatenate([points for _, points in self._echoes]) - motion.place) * np.exp(-1j * motion.heading)
        closing = np.cos(np.angle(points))
        ahead = closing > ABEAM
        free = ((abs(points[ahead]) - robot.radius) / closing[ahead]).min(initial=math.inf) - MARGIN * robot.radius
        deceleration, delay = GRIP * robot.max_acceleration, REACTION + robot.latency
        return deceleration * (math.sqrt(delay**2 + 2 * max(free, 0.0) / deceleration) - delay)

    def _remember(self, now: float, measured_at: float, points: np.ndarray) -> None:
        then = self._link.motion.at(measured_at)
        self._echoes.append((now, then.place + points * np.exp(1j * then.heading)))
