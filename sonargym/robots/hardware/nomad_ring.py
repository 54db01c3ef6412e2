"""When each of a Nomad's ranges was measured, worked out from changes in undated replies."""

import math

import numpy as np

from sonargym.compiled import Floats, Ints
from sonargym.robots.description import Robot
from sonargym.robots.hardware.nomad_frames import FIRING_UNIT, NO_ECHO

SPEED_OF_SOUND = 343.0  # m/s
SLACK = 0.15  # s past its turn, after which a sensor is taken to have read the same again
FROZEN = 0.3  # m that can't be driven towards or away from an echo without any range changing


class RingClock:
    """Sensors fire in order, at a known interval, so one that changes also dates those before it.

    Args:
        robot: The robot's description.

    Attributes:
        firing_interval: The time between two sensors to set the robot to, in FIRING_UNITs.
        ring_time: The time in which every sensor then fires once, s.
        times: When each sensor last fired, s.
    """

    def __init__(self, robot: Robot) -> None:
        sonar = robot.sonar
        sensors = len(sonar.sensors)
        interval = max(sonar.ring_time / sensors, 2 * sonar.max_range / SPEED_OF_SOUND)
        self.firing_interval = min(math.ceil(interval / FIRING_UNIT - 1e-9), 255)
        self.ring_time = sensors * self.firing_interval * FIRING_UNIT
        self.times: Floats = np.full(sensors, -math.inf)
        self._is_lengthways = abs(np.cos(robot.mounts[:, 2])) > 0.95  # facing ahead or behind
        self._last_inches: Ints | None = None
        self._last_time = 0.0
        self._started_at = 0.0
        self._live_position = 0j  # where the ring was last taken to be firing

    def update(self, inches: Ints, time: float, position: complex) -> None:
        """Bring `times` up to date with a reply.

        Args:
            inches: Each sensor's range as the robot sent it.
            time: When the reply was asked for, s.
            position: The odometry's x + iy, m.
        """
        if self._last_inches is None:
            self._last_inches = inches
            self._last_time = time
            self._started_at = time
            self._live_position = position
        changed = np.flatnonzero(inches != self._last_inches)
        self._date_changed(changed, max((self._last_time + time) / 2, time - self.ring_time))
        if len(changed) or (inches[self._is_lengthways] == NO_ECHO).all():
            self._live_position = position
        is_firing = abs(position - self._live_position) < FROZEN
        if is_firing and time > self._started_at + self.ring_time + SLACK:
            self._date_unchanged(time)
        self._last_inches = inches
        self._last_time = time

    def _date_changed(self, changed: Ints, fired_at: float) -> None:
        """Date the sensors whose ranges changed, and the others by their turn before those."""
        sensors = len(self.times)
        self.times[changed] = fired_at
        for sensor in changed:
            turns_before = (sensor - np.arange(sensors)) % sensors
            in_turn = fired_at - turns_before * self.ring_time / sensors
            is_newer = (in_turn > self.times + self.ring_time / 2) & (in_turn > self._started_at)
            self.times[is_newer] = in_turn[is_newer]

    def _date_unchanged(self, time: float) -> None:
        """Take each sensor that is past its turn to have fired, and read the same again."""
        is_overdue = self.times < time - self.ring_time - SLACK
        next_turns = self.times[is_overdue] + self.ring_time
        self.times[is_overdue] = np.maximum(next_turns, time - self.ring_time)
