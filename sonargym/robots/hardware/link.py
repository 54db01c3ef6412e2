"""What every protocol gives the guard.

Times are seconds of `time.monotonic()`. A position is the complex number x + iy, in metres.
"""

import cmath
import math
from abc import ABC, abstractmethod
from typing import NamedTuple, TypeAlias

import numpy as np

from sonargym.compiled import Points
from sonargym.errors import SonargymError
from sonargym.robots.description import Robot

Command: TypeAlias = tuple[float, float] | None  # a speed (m/s) and a turn rate (rad/s), or a stop


class RobotFault(SonargymError):
    """Something went wrong with a real robot, and it was stopped if it could be reached."""


class Motion(NamedTuple):
    """The odometry at one moment."""

    time: float = -math.inf  # s
    position: complex = 0j  # m
    heading: float = 0.0  # rad
    speed: float = 0.0  # m/s
    turn_rate: float = 0.0  # rad/s

    def at(self, time: float) -> "Motion":
        """The odometry extrapolated to another time, at the same speed and turn rate.

        Args:
            time: Earlier or later, s.
        """
        seconds = time - self.time
        turn = self.turn_rate * seconds
        position = self.position + cmath.rect(self.speed * seconds, self.heading + turn / 2)
        return self._replace(time=time, position=position, heading=self.heading + turn)


class LaserHits(NamedTuple):
    """Where the beams of a laser scan hit. What is too close to measure is placed on the hull."""

    time: float  # s
    points: Points  # m, in the robot's frame at that time


class Link(ABC):
    """A connection to a robot. It holds the latest of each input, and when it was measured.

    Args:
        robot: The robot's description.
        dry_run: Whether to listen only, and send no command.
    """

    def __init__(self, robot: Robot, dry_run: bool = False) -> None:
        sensors = len(robot.sonar.sensors)
        self.dry_run = dry_run
        self.motion = Motion()
        self.ranges = np.full(sensors, robot.sonar.max_range)  # m
        self.range_times = np.full(sensors, -math.inf)  # s; when each range was measured
        self.ring_time = robot.sonar.ring_time  # s that a range may age while all is well
        self.scan = LaserHits(-math.inf, np.empty(0, complex))
        self.steering_acceleration = math.inf  # rad/s², if the link has set one
        self.bumper = False
        self.ambiguity = ""  # a message, if readings that count as an obstacle may be none
        self.trouble = ""  # a message, while something is wrong with the link itself

    @abstractmethod
    def exchange(self, command: Command) -> None:
        """Send a command and take in what has arrived. Raises `RobotFault` if the link is lost.

        Args:
            command: A speed (m/s) and a turn rate (rad/s), or None for a stop.
        """

    @abstractmethod
    def why_stale(self, sensor: int | None) -> str:
        """A message about an input that has no fresh value.

        Args:
            sensor: The sensor's number, or None for the odometry.
        """

    @abstractmethod
    def close(self) -> None:
        """Stop the robot if it can be reached, and disconnect."""
