"""A simulated robot behind the Nomad's protocol: on a TCP port, a serial port or a new pseudo-terminal."""

import math
import os
import select
import socket
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from sonargym.robots.hardware.address import LOOPBACK, NOMAD_SENSORS, Address
from sonargym.robots.hardware.link import Motion, RobotFault
from sonargym.robots.hardware.nomad import open_port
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
from sonargym.robots.hardware.stand_in import StandIn

PAYLOAD_BYTES = {
    **dict.fromkeys((Opcode.GET_STATE, Opcode.STOP, Opcode.ZERO), 0),
    **dict.fromkeys((Opcode.ACCELERATIONS, Opcode.SPEEDS, Opcode.VELOCITIES), len(words(0, 0, 0))),
    Opcode.SET_MASK: len(MASK),
    Opcode.SET_SONAR: 1 + NOMAD_SENSORS,
    Opcode.SET_TIMEOUT: 1,
}
FRAME_TIME = 0.5  # s of silence, after which half a frame is given up


class NomadServer:
    """Serves one client at a time. Of the accelerations it obeys the steering's, and the turret follows the wheels."""

    def __init__(self, address: Address, stand_in: StandIn) -> None:
        self.stand_in, self._mask = stand_in, MASK
        stand_in.timeout = math.inf  # until the client sets one
        self._reader, self._heard_at = FrameReader(), 0.0
        self._resources = ExitStack()
        self._listener: Any = None
        self._line: Any = None
        if address.device:
            self._line = self._open_line(address)
            self.address = f"nomad://{address.device}"
        else:
            host = address.host or LOOPBACK
            try:
                self._listener = self._resources.enter_context(
                    socket.create_server((host, address.port))
                )
            except OSError as error:
                raise RobotFault(
                    f"can't listen on {host}:{address.port}: {error.strerror}"
                ) from None
            self.address = f"nomad://{host}:{self._listener.getsockname()[1]}"

    def spin(self) -> None:
        """Wait a moment for a client or its requests, and answer them."""
        is_ready = select.select([self._line or self._listener], [], [], 0.05)[0]
        self.stand_in.catch_up()
        try:
            if is_ready and self._line:
                self._hear(self._line.read(4096))
            elif is_ready and self._listener:
                with self._listener.accept()[0] as client:
                    self._line = client.makefile("rwb", 0)
                self._line.write(self._mask.ljust(GREETING_BYTES, b"\0"))
        except ConnectionError:
            self._hang_up()

    def answer(self, opcode: int, payload: bytes) -> bytes:
        stand_in = self.stand_in
        if PAYLOAD_BYTES.get(opcode) != len(payload):  # type: ignore[call-overload]
            return frame(Opcode.REFUSAL)
        if opcode in (Opcode.VELOCITIES, Opcode.STOP, Opcode.ZERO):
            speed, turn_rate, _ = numbers(payload or words(0, 0, 0))
            stand_in.command(speed * LENGTH_UNIT, turn_rate * ANGLE_UNIT)
        elif opcode == Opcode.ACCELERATIONS:
            stand_in.steering_acceleration = abs(numbers(payload)[1]) * ANGLE_UNIT
        elif opcode == Opcode.SET_MASK:
            self._mask = payload
        elif opcode == Opcode.SET_SONAR:
            stand_in.set_ring_time(payload[0] * FIRING_UNIT * len(stand_in.reading.ranges))
        elif opcode == Opcode.SET_TIMEOUT:
            stand_in.timeout = payload[0]
        return frame(opcode, self.state().pack(self._mask))

    def state(self) -> State:
        reading, longest = self.stand_in.reading, self.stand_in.robot.sonar.max_range
        inches = bytes(
            NO_ECHO if each >= longest else min(round(each / INCH), NO_ECHO)
            for each in reading.ranges
        )
        sonar = inches.ljust(NOMAD_SENSORS, bytes([NO_ECHO]))
        x, y, heading = reading.odometry
        now = Motion(reading.time, complex(x, y), heading, reading.speed, self.stand_in.turn_rate)
        ages = np.resize(reading.ages, NOMAD_SENSORS)
        attachments = tuple(_attachment(now.at(now.time - age)) for age in ages.tolist())
        return State._make([sonar, self.stand_in.bumper, *_attachment(now)[:-1], attachments])

    def close(self) -> None:
        self._hang_up()
        self._resources.close()

    def _hear(self, data: bytes) -> None:
        if not data:
            self._hang_up()
        if not data or time.monotonic() > self._heard_at + FRAME_TIME:
            self._reader.pending.clear()
        self._reader.pending += data
        self._heard_at = time.monotonic()
        try:
            while request := self._reader.take():
                self._line.write(self.answer(*request))
        except BadFrame:
            self._reader.pending.clear()
            self._line.write(frame(Opcode.REFUSAL))

    def _hang_up(self) -> None:
        if self._listener and self._line:
            with suppress(OSError):
                self._line.close()
            self._line = None

    def _open_line(self, address: Address) -> Any:
        path = Path(address.device)
        if path.exists():
            return self._resources.enter_context(open_port(address))
        near, far = (
            self._resources.enter_context(os.fdopen(end, "r+b", 0)) for end in os.openpty()
        )
        path.symlink_to(os.ttyname(far.fileno()))
        self._resources.callback(path.unlink)
        return near


def _attachment(motion: Motion) -> Attachment:
    """The odometry in the robot's own units."""
    x = round(motion.place.real / LENGTH_UNIT)
    y = round(motion.place.imag / LENGTH_UNIT)
    heading = round(motion.heading / ANGLE_UNIT) % 3600
    speed = round(motion.speed / LENGTH_UNIT)
    rate = round(motion.turn_rate / ANGLE_UNIT)
    milliseconds = round(1000 * motion.time)
    return Attachment(x, y, heading, heading, speed, rate, rate, milliseconds, milliseconds)
