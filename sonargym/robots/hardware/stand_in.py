"""A simulated robot that runs by the clock, for a server to put behind a protocol."""

import math
import time

from sonargym.robots.backend import Start
from sonargym.robots.description import Robot
from sonargym.robots.simulators.kinematic import KinematicBackend

RATE = 50.0  # Hz at least; the steps of the simulation
PRESS_TIME = 0.5  # s that the bumper stays pressed after a contact


class StandIn:
    def __init__(self, robot: Robot, start: Start) -> None:
        self.robot = robot
        self._substeps = math.ceil(RATE * robot.period - 1e-9)
        self._simulator = KinematicBackend(
            robot.but(control_rate=min(self._substeps * robot.control_rate, 100))
        )
        self._simulator.reset(start)
        self._period = self._simulator.step(
            0.0, 0.0
        ).time  # which also compiles the kernels before the clock starts
        self.reading = self._simulator.reset(start)
        self.timeout = 0.5  # s that a command holds
        self.turn_rate, self.steering_acceleration = 0.0, math.inf  # rad/s and rad/s²
        self.bumps = 0
        self.track: list[
            tuple[float, ...]
        ] = []  # t, x, y, heading and speed, each control period once it moves
        self._command, self._commanded_at, self._bumped_at = (0.0, 0.0), 0.0, -math.inf
        self._steps, self._started_at = 0, time.monotonic()

    @property
    def bumper(self) -> bool:
        return self.reading.time < self._bumped_at + PRESS_TIME

    @property
    def lag(self) -> float:
        """The age of `reading`, in seconds."""
        return time.monotonic() - self._started_at - self.reading.time

    def set_ring_time(self, seconds: float) -> None:
        self._simulator.simulation.ring.spec["ring_time"] = seconds

    def command(self, speed: float, turn_rate: float) -> None:
        self.catch_up()
        self._command = (speed, turn_rate) if math.isfinite(speed + turn_rate) else (0.0, 0.0)
        self._commanded_at = self.reading.time

    def catch_up(self) -> None:
        while self.lag > self._period / 2:
            if self.reading.time > self._commanded_at + self.timeout:
                self._command = (0.0, 0.0)
            if self._steps or any(self._command):
                if self._steps % self._substeps == 0:
                    self.track.append(
                        (self._steps * self._period, *self._simulator.pose, self.reading.speed)
                    )
                self._steps += 1
            (speed, turn_rate), change = self._command, self.steering_acceleration * self._period
            self.turn_rate = min(max(turn_rate, self.turn_rate - change), self.turn_rate + change)
            self.reading = self._simulator.step(speed, self.turn_rate)
            if self.reading.bumper:
                self.bumps += not self.bumper
                self._bumped_at = self.reading.time
