"""The link to a Nomad 200."""

import math
import time
from contextlib import suppress

import numpy as np

from sonargym.robots.description import Robot
from sonargym.robots.hardware.address import NOMAD_SENSORS, Address
from sonargym.robots.hardware.link import Command, Link, Motion, RobotFault
from sonargym.robots.hardware.nomad_frames import (
    ANGLE_UNIT,
    DATED_MASK,
    END_OF_ORDER,
    INCH,
    LENGTH_UNIT,
    MASK,
    MAX_WORD,
    NO_ECHO,
    BadFrame,
    Opcode,
    State,
    words,
)
from sonargym.robots.hardware.nomad_port import ask, open_port, skip_greeting
from sonargym.robots.hardware.nomad_ring import SLACK, RingClock

MOTOR_TIMEOUT = 1  # s without a command, after which the robot stops by itself
TURRET_TOLERANCE = 100  # tenths of a degree that the turret may be off the wheels
REPLY_TIME = 0.15  # s to wait for the reply to a command, or a control period if that is longer
CLOSING_TIME = 0.5  # s to wait for the reply to the last stop
SETTING_TIME = 1.5  # s to wait for the reply to a setting
ZEROING_TIME = 120.0  # s to wait for the steering and the turret to find their zero
SETTING_TRIES = 3
STEERING_TIME = 0.75  # s to reach the top turn rate, at most; at twice this, `wall` weaves


class NomadLink(Link):
    """Connects to a Nomad, and sets up its motors and its sonar ring.

    Args:
        address: Where the Nomad is, with the options for it.
        robot: Its description.
    """

    def __init__(self, address: Address, robot: Robot) -> None:
        super().__init__(robot, address.dry_run)
        self._robot = robot
        self._ring = RingClock(robot)
        self.range_times = self._ring.times
        self.ring_time = self._ring.ring_time + SLACK
        self._state: State | None = None
        self._port = open_port(address)
        try:
            self._set_up(address)
        except BaseException:
            self.close()
            raise

    def exchange(self, command: Command) -> None:
        opcode, payload = self._request(command)
        asked_at = time.monotonic()
        try:
            reply = ask(self._port, opcode, payload, max(self._robot.period, REPLY_TIME))
            self._take_state(State.unpack(reply), asked_at)
        except BadFrame as error:
            self.trouble = f"the robot sent {error}"

    def why_stale(self, sensor: int | None) -> str:
        if sensor is None:
            return "the odometry is stale: the robot's clock stands still"
        if self._state and self._state.attachments:
            return f"sonar {sensor} is stale: it last fired {self._state.ages[sensor]:.1f} s ago"
        return f"sonar {sensor} is stale: no range changes as the robot moves"

    def close(self) -> None:
        if not self.dry_run:
            with suppress(BadFrame, RobotFault):
                ask(self._port, Opcode.STOP, b"", CLOSING_TIME)
        self._port.close()

    def _request(self, command: Command) -> tuple[Opcode, bytes]:
        """The opcode and the payload for a command."""
        if self.dry_run:
            return Opcode.GET_STATE, b""
        if command is None:
            return Opcode.STOP, b""
        speed = min(round(command[0] / LENGTH_UNIT), int(self._robot.speed_cap / LENGTH_UNIT))
        turn_rate = round(command[1] / ANGLE_UNIT)
        # The turret carries the sonar ring, so it turns with the wheels.
        return Opcode.VELOCITIES, words(speed, turn_rate, turn_rate)

    def _set_up(self, address: Address) -> None:
        if not address.device:
            skip_greeting(self._port)
        robot = self._robot
        acceleration = min(math.ceil(robot.max_acceleration / LENGTH_UNIT), MAX_WORD)
        ramp_time = min(STEERING_TIME, robot.max_speed / robot.max_acceleration)
        steering_deg = address.steering_acceleration_deg or robot.max_turn_rate_deg / ramp_time
        steering = min(round(10 * steering_deg), MAX_WORD)
        self.steering_acceleration = steering * ANGLE_UNIT
        firing_order = bytes(range(len(self.ranges))).ljust(NOMAD_SENSORS, bytes([END_OF_ORDER]))
        if not self.dry_run:
            self._set(Opcode.STOP)
        if address.zero:
            self._set(Opcode.SET_TIMEOUT, bytes([round(ZEROING_TIME)]))
            self._set(Opcode.ZERO, seconds=ZEROING_TIME)
        if not self.dry_run:
            self._set(Opcode.SET_TIMEOUT, bytes([MOTOR_TIMEOUT]))
            self._set(Opcode.ACCELERATIONS, words(acceleration, steering, steering))
        # At 9600 baud, the attachments would add 0.6 s to each reply.
        self._set(Opcode.SET_MASK, MASK if address.device else DATED_MASK)
        self._set(Opcode.SET_SONAR, bytes([self._ring.firing_interval]) + firing_order)

    def _set(self, opcode: Opcode, payload: bytes = b"", seconds: float = SETTING_TIME) -> None:
        """Send a setting, and again if its reply is bad."""
        for _ in range(SETTING_TRIES):
            try:
                ask(self._port, opcode, payload, seconds)
                return
            except BadFrame as error:
                cause = str(error)
        raise RobotFault(f"the robot can't be set up: to {opcode.name} it sent {cause}")

    def _take_state(self, state: State, measured_at: float) -> None:
        self.trouble = _turret_trouble(state)
        self.bumper = bool(state.bumper)
        previous = self._state
        self._state = state
        if previous is None or state == previous:  # only a change shows that the state is live
            return
        position = complex(state.x, state.y) * LENGTH_UNIT
        self.motion = Motion(
            time=measured_at,
            position=position,
            heading=state.steering * ANGLE_UNIT,
            speed=state.speed * LENGTH_UNIT,
            turn_rate=state.steering_rate * ANGLE_UNIT,
        )
        sonar = self._robot.sonar
        inches = np.frombuffer(state.sonar, np.uint8, len(self.ranges))
        metres = np.where(inches == NO_ECHO, math.inf, inches * INCH)
        self.ranges = metres.clip(sonar.min_range, sonar.max_range)
        if state.attachments:
            self.range_times = measured_at - np.array(state.ages[: len(inches)])
        else:
            self._ring.update(inches, measured_at, position)
            self.range_times = self._ring.times


def _turret_trouble(state: State) -> str:
    """Advice if the turret doesn't face as the wheels do, and otherwise nothing."""
    offset = abs((state.turret - state.steering + 1800) % 3600 - 1800)  # tenths of a degree
    if offset <= TURRET_TOLERANCE:
        return ""
    return (
        f"the turret is {offset / 10:g}° off the wheels; add ?zero=yes to the address to align them"
    )
