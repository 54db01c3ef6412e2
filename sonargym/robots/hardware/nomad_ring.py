"""When each of a Nomad's ranges was measured, worked out from what changes in undated replies."""

import math

import numpy as np

from sonargym.robots.description import Robot
from sonargym.robots.hardware.nomad_frames import FIRING_UNIT, NO_ECHO

SPEED_OF_SOUND = 343.0  # m/s
SLACK = 0.15  # s past its turn, after which a sensor is taken to have read the same again
FROZEN = 0.3  # m that can't be driven towards or away from an echo without any range changing


class RingClock:
    """Sensors fire in order, at a known interval, so one that changes also dates those before it."""

    def __init__(self, robot: Robot) -> None:
        sonar, sensors = robot.sonar, len(robot.sonar.sensors)
        interval = max(sonar.ring_time / sensors, 2 * sonar.max_range / SPEED_OF_SOUND)
        self.rate = min(math.ceil(interval / FIRING_UNIT - 1e-9), 255)
        self.ring_time = sensors * self.rate * FIRING_UNIT
        self.times: np.ndarray = np.full(sensors, -math.inf)
        self._lengthways = abs(np.cos(robot.mounts[:, 2])) > 0.95
        self._inches: np.ndarray | None = None

    def update(self, inches: np.ndarray, time: float, place: complex) -> None:
        if self._inches is None:
            self._inches, self._started_at, self._time, self._place = inches, time, time, place
        times, sensors = self.times, len(inches)
        changed = np.flatnonzero(inches != self._inches)
        fired_at = max((self._time + time) / 2, time - self.ring_time)
        times[changed] = fired_at
        for sensor in changed:
            in_turn = fired_at - (sensor - np.arange(sensors)) % sensors * self.ring_time / sensors
            is_news = (in_turn > times + self.ring_time / 2) & (in_turn > self._started_at)
            times[is_news] = in_turn[is_news]
        if len(changed) or (inches[self._lengthways] == NO_ECHO).all():
            self._place = place
        if abs(place - self._place) < FROZEN and time > self._started_at + self.ring_time + SLACK:
            overdue = times < time - self.ring_time - SLACK
            times[overdue] = np.maximum(times[overdue] + self.ring_time, time - self.ring_time)
        self._inches, self._time = inches, time
