"""A simulated robot behind the Nomad's protocol, on TCP, a serial port or a pseudo-terminal."""

import math
import os
import select
import socket
import time
from contextlib import ExitStack, suppress
from io import RawIOBase
from pathlib import Path

import numpy as np

from sonargym.robots.hardware.address import LOOPBACK, NOMAD_SENSORS, Address
from sonargym.robots.hardware.link import Motion, RobotFault
from sonargym.robots.hardware.nomad_frames import (
    ANGLE_UNIT,
    FIRING_UNIT,
    GREETING_BYTES,
    INCH,
    LENGTH_UNIT,
    MASK,
    NO_ECHO,
    Attachment,
    BadFrame,
    FrameReader,
    Opcode,
    State,
    frame,
    numbers,
    words,
)
from sonargym.robots.hardware.nomad_port import open_port
from sonargym.robots.hardware.simulated_robot import SimulatedRobot

# The size of the payload of each request that is served.
PAYLOAD_BYTES: dict[int, int] = {
    Opcode.GET_STATE: 0,
    Opcode.STOP: 0,
    Opcode.ZERO: 0,
    Opcode.ACCELERATIONS: 6,
    Opcode.SPEEDS: 6,
    Opcode.VELOCITIES: 6,
    Opcode.SET_MASK: len(MASK),
    Opcode.SET_SONAR: 1 + NOMAD_SENSORS,
    Opcode.SET_TIMEOUT: 1,
}
FRAME_TIME = 0.5  # s of silence, after which half a frame is given up


class NomadServer:
    """Serves one client at a time.

    Of the accelerations that it is sent, it obeys the steering's. The turret follows the wheels.

    Args:
        address: Where to listen. A device that doesn't exist becomes a link to a pseudo-terminal.
        simulated: The simulated robot.

    Attributes:
        address: The address for a client to connect to.
    """

    def __init__(self, address: Address, simulated: SimulatedRobot) -> None:
        self.simulated = simulated
        simulated.timeout = math.inf  # until the client sets one
        self._mask = MASK
        self._reader = FrameReader()
        self._heard_at = 0.0
        self._resources = ExitStack()
        self._listener: socket.socket | None = None
        self._line: RawIOBase | None = None  # the serial line, or the client's connection
        if address.device:
            self._line = self._open_line(address)
            self.address = f"nomad://{address.device}"
        else:
            host = address.host or LOOPBACK
            self._listener = self._listen(host, address.port)
            self.address = f"nomad://{host}:{self._listener.getsockname()[1]}"

    def spin(self) -> None:
        """Wait a moment for a client or its requests, and answer them."""
        source = self._line or self._listener
        assert source is not None
        ready, _, _ = select.select([source], [], [], 0.05)
        self.simulated.catch_up()
        try:
            if ready and self._line:
                self._serve_requests(self._line)
            elif ready and self._listener:
                client, _ = self._listener.accept()
                with client:
                    self._line = client.makefile("rwb", 0)
                self._line.write(self._mask.ljust(GREETING_BYTES, b"\0"))
        except ConnectionError:
            self._hang_up()

    def answer(self, opcode: int, payload: bytes) -> bytes:
        """Obey a request, and return the whole frame of its reply.

        Args:
            opcode: What is requested.
            payload: The request's arguments.
        """
        simulated = self.simulated
        if PAYLOAD_BYTES.get(opcode) != len(payload):
            return frame(Opcode.REFUSAL)
        if opcode in (Opcode.VELOCITIES, Opcode.STOP, Opcode.ZERO):
            speed, turn_rate, _ = numbers(payload or words(0, 0, 0))
            simulated.command(speed * LENGTH_UNIT, turn_rate * ANGLE_UNIT)
        elif opcode == Opcode.ACCELERATIONS:
            simulated.steering_acceleration = abs(numbers(payload)[1]) * ANGLE_UNIT
        elif opcode == Opcode.SET_MASK:
            self._mask = payload
        elif opcode == Opcode.SET_SONAR:
            simulated.set_ring_time(payload[0] * FIRING_UNIT * len(simulated.reading.ranges))
        elif opcode == Opcode.SET_TIMEOUT:
            simulated.timeout = payload[0]
        return frame(opcode, self.state().pack(self._mask))

    def state(self) -> State:
        """The robot's state, as a reply gives it."""
        reading = self.simulated.reading
        max_range = self.simulated.robot.sonar.max_range
        inches = bytes(_inches(metres, max_range) for metres in reading.ranges)
        sonar = inches.ljust(NOMAD_SENSORS, bytes([NO_ECHO]))
        x, y, heading = reading.odometry
        now = Motion(reading.time, complex(x, y), heading, reading.speed, self.simulated.turn_rate)
        ages = np.resize(reading.ages, NOMAD_SENSORS)
        attachments = tuple(_attachment(now.at(now.time - age)) for age in ages.tolist())
        odometry_and_time = _attachment(now)[:-1]
        return State._make([sonar, self.simulated.bumper, *odometry_and_time, attachments])

    def close(self) -> None:
        """Drop the client, and stop listening."""
        self._hang_up()
        self._resources.close()

    def _serve_requests(self, line: RawIOBase) -> None:
        data = line.read(4096)
        if not data:
            self._hang_up()
        if not data or time.monotonic() > self._heard_at + FRAME_TIME:
            self._reader.pending.clear()
        self._reader.pending += data
        self._heard_at = time.monotonic()
        try:
            while request := self._reader.take():
                line.write(self.answer(*request))
        except BadFrame:
            self._reader.pending.clear()
            line.write(frame(Opcode.REFUSAL))

    def _hang_up(self) -> None:
        if self._listener and self._line:
            with suppress(OSError):
                self._line.close()
            self._line = None

    def _listen(self, host: str, port: int) -> socket.socket:
        try:
            return self._resources.enter_context(socket.create_server((host, port)))
        except OSError as error:
            raise RobotFault(f"can't listen on {host}:{port}: {error.strerror}") from None

    def _open_line(self, address: Address) -> RawIOBase:
        """The serial port, or our end of a new pseudo-terminal whose other end is linked there."""
        path = Path(address.device)
        if path.exists():
            return self._resources.enter_context(open_port(address))
        server_descriptor, client_descriptor = os.openpty()
        server_end = self._resources.enter_context(os.fdopen(server_descriptor, "r+b", 0))
        self._resources.callback(os.close, client_descriptor)
        path.symlink_to(os.ttyname(client_descriptor))
        self._resources.callback(path.unlink)
        return server_end


def _inches(metres: float, max_range: float) -> int:
    """A range as the robot sends it."""
    return NO_ECHO if metres >= max_range else min(round(metres / INCH), NO_ECHO)


def _attachment(motion: Motion) -> Attachment:
    """The odometry in the robot's own units."""
    x = round(motion.position.real / LENGTH_UNIT)
    y = round(motion.position.imag / LENGTH_UNIT)
    heading = round(motion.heading / ANGLE_UNIT) % 3600
    speed = round(motion.speed / LENGTH_UNIT)
    rate = round(motion.turn_rate / ANGLE_UNIT)
    milliseconds = round(1000 * motion.time)
    return Attachment(x, y, heading, heading, speed, rate, rate, milliseconds, milliseconds)
