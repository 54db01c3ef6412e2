"""What every protocol gives the guard. Times are `time.monotonic()`; a place is the complex number x + iy."""

import cmath
import math
from abc import ABC, abstractmethod
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sonargym.errors import SonargymError
from sonargym.robots.description import Robot

Command: TypeAlias = tuple[float, float] | None  # a speed (m/s) and a turn rate (rad/s), or a stop


class RobotFault(SonargymError):
    """Something went wrong with a real robot, and it was stopped if it could be reached."""


class Motion(NamedTuple):
    """The odometry at one moment."""

    time: float = -math.inf
    place: complex = 0j
    heading: float = 0.0
    speed: float = 0.0
    turn_rate: float = 0.0

    def at(self, time: float) -> "Motion":
        """The same motion, carried on or back to another time."""
        seconds = time - self.time
        turn = self.turn_rate * seconds
        place = self.place + cmath.rect(self.speed * seconds, self.heading + turn / 2)
        return self._replace(time=time, place=place, heading=self.heading + turn)


class Scan(NamedTuple):
    """Where the beams of a laser scan hit. What is too close to measure is placed on the hull."""

    time: float
    points: NDArray[np.complex128]  # x + iy in the robot's frame at that time, m


class Link(ABC):
    """The latest of each input, and when it was measured."""

    def __init__(self, robot: Robot, dry_run: bool = False) -> None:
        self.dry_run = dry_run  # if so, no command is sent
        sensors = len(robot.sonar.sensors)
        self.motion = Motion()
        self.ranges = np.full(sensors, robot.sonar.max_range)
        self.range_times = np.full(sensors, -math.inf)
        self.ring_time = robot.sonar.ring_time  # s that a range may age while all is well
        self.scan = Scan(-math.inf, np.empty(0, complex))
        self.steering_acceleration = math.inf  # rad/s², if the link has set one
        self.bumper = False
        self.ambiguity = ""  # why readings that count as an obstacle may be none
        self.trouble = ""  # what is wrong with the link itself, for now

    @abstractmethod
    def exchange(self, command: Command) -> None:
        """Send a command and take in what has arrived. Raises `RobotFault` if the link is lost."""

    @abstractmethod
    def silence(self, sensor: int | None) -> str:
        """Words for a sensor, or for the odometry, that has no fresh value."""

    @abstractmethod
    def close(self) -> None:
        """Stop the robot if it can be reached, and let go of it."""
