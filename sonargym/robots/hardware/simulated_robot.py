"""A simulated robot that runs by the clock, for a server to put behind a protocol."""

import math
import time

from sonargym.robots.backend import Start
from sonargym.robots.description import Robot
from sonargym.robots.simulators.kinematic import KinematicBackend

RATE = 50.0  # steps of the simulation in a second, at least
PRESS_TIME = 0.5  # s that the bumper stays pressed after a contact


class SimulatedRobot:
    """The kinematic simulator, kept in step with real time.

    Args:
        robot: The robot to simulate.
        start: Its world, its pose and the seed of its noise.

    Attributes:
        reading: What the robot knows after the latest step.
        timeout: How long a command holds, s.
        turn_rate: The present turn rate, rad/s.
        steering_acceleration: The limit on the turn rate's change, rad/s².
        bumps: The number of collisions so far.
        track: The true t, x, y, heading and speed of each control period, from the first move on.
    """

    def __init__(self, robot: Robot, start: Start) -> None:
        self.robot = robot
        self._substeps = math.ceil(RATE * robot.period - 1e-9)  # in a control period
        rate = min(self._substeps * robot.control_rate, 100)
        self._simulator = KinematicBackend(robot.but(control_rate=rate))
        # A trial step gives the step's length, and compiles the kernels before the clock starts.
        self._simulator.reset(start)
        self._step_time = self._simulator.step(0.0, 0.0).time
        self.reading = self._simulator.reset(start)
        self.timeout = 0.5
        self.turn_rate = 0.0
        self.steering_acceleration = math.inf
        self.bumps = 0
        self.track: list[tuple[float, ...]] = []
        self._command = (0.0, 0.0)
        self._commanded_at = 0.0
        self._bumped_at = -math.inf
        self._tracked_steps = 0
        self._started_at = time.monotonic()

    @property
    def bumper(self) -> bool:
        """Whether the bumper is pressed."""
        return self.reading.time < self._bumped_at + PRESS_TIME

    @property
    def lag(self) -> float:
        """The age of `reading`, in seconds."""
        return time.monotonic() - self._started_at - self.reading.time

    def set_ring_time(self, seconds: float) -> None:
        """Have the sensors fire in turn.

        Args:
            seconds: The time in which each fires once.
        """
        self._simulator.simulation.ring.spec["ring_time"] = seconds

    def command(self, speed: float, turn_rate: float) -> None:
        """Drive from now until the next command or the time-out. A NaN or an infinity is a stop.

        Args:
            speed: Forwards, m/s.
            turn_rate: To the left, rad/s.
        """
        self.catch_up()
        self._command = (speed, turn_rate) if math.isfinite(speed + turn_rate) else (0.0, 0.0)
        self._commanded_at = self.reading.time

    def catch_up(self) -> None:
        """Simulate up to the present."""
        while self.lag > self._step_time / 2:
            if self.reading.time > self._commanded_at + self.timeout:
                self._command = (0.0, 0.0)
            if self._tracked_steps or any(self._command):
                self._extend_track()
            self._step()

    def _extend_track(self) -> None:
        if self._tracked_steps % self._substeps == 0:
            seconds = self._tracked_steps * self._step_time
            self.track.append((seconds, *self._simulator.pose, self.reading.speed))
        self._tracked_steps += 1

    def _step(self) -> None:
        speed, turn_rate = self._command
        change = self.steering_acceleration * self._step_time
        self.turn_rate = min(max(turn_rate, self.turn_rate - change), self.turn_rate + change)
        self.reading = self._simulator.step(speed, self.turn_rate)
        if self.reading.bumper:
            if not self.bumper:
                self.bumps += 1
            self._bumped_at = self.reading.time
