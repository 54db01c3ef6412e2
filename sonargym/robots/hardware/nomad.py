"""The link to a Nomad 200, over TCP or a serial line."""

import math
import time
from contextlib import suppress

import numpy as np
import serial

from sonargym.robots.description import Robot
from sonargym.robots.hardware.address import NOMAD_SENSORS, Address
from sonargym.robots.hardware.link import Command, Link, Motion, RobotFault
from sonargym.robots.hardware.nomad_frames import (
    ANGLE_UNIT,
    DATED_MASK,
    END_OF_ORDER,
    GREETING_BYTES,
    INCH,
    LENGTH_UNIT,
    MASK,
    MAX_LENGTH,
    NO_ECHO,
    BadFrame,
    FrameReader,
    Opcode,
    State,
    frame,
    words,
)
from sonargym.robots.hardware.nomad_ring import SLACK, RingClock

MOTOR_TIMEOUT = 1  # s without a command, after which the robot stops by itself
TURRET_TOLERANCE = 100  # 0.1° between the ring and the wheels
SETTING_TIME, ZEROING_TIME = 1.5, 120.0  # s for a reply
SETTING_TRIES = 3
STEERING_TIME = 0.75  # s to reach the top turn rate, at most; at twice this, `wall` weaves


def open_port(address: Address) -> serial.SerialBase:
    host = f"[{address.host}]" if ":" in address.host else address.host
    try:
        if address.device:
            return serial.Serial(
                address.device, address.baud, timeout=0.02, write_timeout=1, exclusive=True
            )
        return serial.serial_for_url(
            f"socket://{host}:{address.port}", timeout=0.02, write_timeout=1
        )
    except (OSError, ValueError) as error:
        raise RobotFault(
            f"can't connect to {address.device or f'{host}:{address.port}'}: {error}"
        ) from None


class NomadLink(Link):
    def __init__(self, address: Address, robot: Robot) -> None:
        super().__init__(robot, address.dry_run)
        self._robot = robot
        self._ring = RingClock(robot)
        self.range_times, self.ring_time = self._ring.times, self._ring.ring_time + SLACK
        self._state: State | None = None
        self._port = open_port(address)
        try:
            self._set_up(address)
        except BaseException:
            self.close()
            raise

    def exchange(self, command: Command) -> None:
        request = frame(Opcode.GET_STATE if self.dry_run else Opcode.STOP)
        if command and not self.dry_run:
            speed = min(round(command[0] / LENGTH_UNIT), int(self._robot.speed_cap / LENGTH_UNIT))
            turn_rate = round(command[1] / ANGLE_UNIT)
            request = frame(
                Opcode.VELOCITIES, words(speed, turn_rate, turn_rate)
            )  # the ring is on the turret
        asked_at = time.monotonic()
        try:
            self._take_in(State.unpack(self._ask(request, max(self._robot.period, 0.15))), asked_at)
        except BadFrame as error:
            self.trouble = f"the robot sent {error}"

    def silence(self, sensor: int | None) -> str:
        if sensor is None:
            return "the odometry is stale: the robot's clock stands still"
        if self._state and self._state.attachments:
            return f"sonar {sensor} is stale: it last fired {self._state.ages[sensor]:.1f} s ago"
        return f"sonar {sensor} is stale: no range changes as the robot moves"

    def close(self) -> None:
        if not self.dry_run:
            with suppress(BadFrame, RobotFault):
                self._ask(frame(Opcode.STOP), 0.5)
        self._port.close()

    def _set_up(self, address: Address) -> None:
        if (
            not address.device
        ):  # pyserial may have dropped the greeting already, and the mask is set anew anyway
            deadline, greeting = time.monotonic() + 0.2, b""
            with suppress(OSError):
                while len(greeting) < GREETING_BYTES and time.monotonic() < deadline:
                    greeting += self._port.read(GREETING_BYTES)
        robot = self._robot
        acceleration = min(math.ceil(robot.max_acceleration / LENGTH_UNIT), 0x7FFF)
        seconds = min(STEERING_TIME, robot.max_speed / robot.max_acceleration)
        steering = min(
            round(10 * (address.steering_acceleration_deg or robot.max_turn_rate_deg / seconds)),
            0x7FFF,
        )
        self.steering_acceleration = steering * ANGLE_UNIT
        order = bytes(range(len(self.ranges))).ljust(NOMAD_SENSORS, bytes([END_OF_ORDER]))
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
        self._set(Opcode.SET_SONAR, bytes([self._ring.rate]) + order)

    def _set(self, opcode: Opcode, payload: bytes = b"", seconds: float = SETTING_TIME) -> None:
        for _ in range(SETTING_TRIES):
            try:
                self._ask(frame(opcode, payload), seconds)
                return
            except BadFrame as error:
                cause = str(error)
        raise RobotFault(f"the robot can't be set up: to {opcode.name} it sent {cause}")

    def _ask(self, request: bytes, seconds: float) -> bytes:
        """The payload of the reply. One that belongs to an earlier request is passed over."""
        reader, deadline = FrameReader(), time.monotonic() + seconds
        try:
            while (
                self._port.in_waiting and time.monotonic() < deadline
            ):  # what is left of a late reply
                self._port.read(self._port.in_waiting)
            self._port.write(request)
            while (news := self._port.read(reader.wanted)) or time.monotonic() < deadline:
                reader.pending += news
                try:
                    opcode, payload = reader.take() or (None, b"")
                except BadFrame:
                    self._port.read(MAX_LENGTH)  # let the rest of it go by
                    raise
                if opcode == request[3]:
                    return payload
                if opcode == Opcode.REFUSAL:
                    raise BadFrame("a refusal (NAK)")
                if time.monotonic() > deadline + seconds:
                    break
        except OSError as error:
            raise RobotFault(f"the link to the robot is lost: {error}") from None
        raise BadFrame("an incomplete frame" if reader.pending else "no reply in time")

    def _take_in(self, state: State, measured_at: float) -> None:
        askew = abs((state.turret - state.steering + 1800) % 3600 - 1800)
        advice = f"the turret is {askew / 10:g}° off the wheels; add ?zero=yes to the address to align them"
        self.trouble = advice if askew > TURRET_TOLERANCE else ""
        self.bumper = bool(state.bumper)
        last, self._state = self._state, state
        if last is None or state == last:
            return
        place = complex(state.x, state.y) * LENGTH_UNIT
        heading, turn_rate = state.steering * ANGLE_UNIT, state.steering_rate * ANGLE_UNIT
        self.motion = Motion(measured_at, place, heading, state.speed * LENGTH_UNIT, turn_rate)
        inches, sonar = np.frombuffer(state.sonar, np.uint8, len(self.ranges)), self._robot.sonar
        self.ranges = np.where(inches == NO_ECHO, math.inf, inches * INCH).clip(
            sonar.min_range, sonar.max_range
        )
        if state.attachments:
            self.range_times = measured_at - np.array(state.ages[: len(inches)])
        else:
            self._ring.update(inches, measured_at, place)
            self.range_times = self._ring.times
