"""Requests to a Nomad 200 and their replies, over TCP or a serial line."""

import time
from contextlib import suppress

import serial

from sonargym.robots.hardware.address import Address
from sonargym.robots.hardware.link import RobotFault
from sonargym.robots.hardware.nomad_frames import (
    GREETING_BYTES,
    MAX_LENGTH,
    BadFrame,
    FrameReader,
    Opcode,
    frame,
)

READ_TIMEOUT = 0.02  # s
WRITE_TIMEOUT = 1  # s
GREETING_TIME = 0.2  # s to wait for the greeting on a TCP connection


def open_port(address: Address) -> serial.SerialBase:
    """An open serial port or TCP connection. Raises `RobotFault` if there is none to be had.

    Args:
        address: Where the Nomad is.
    """
    host = f"[{address.host}]" if ":" in address.host else address.host
    name = address.device or f"{host}:{address.port}"
    timeouts = {"timeout": READ_TIMEOUT, "write_timeout": WRITE_TIMEOUT}
    try:
        if address.device:
            return serial.Serial(address.device, address.baud, exclusive=True, **timeouts)
        return serial.serial_for_url(f"socket://{name}", **timeouts)
    except (OSError, ValueError) as error:
        raise RobotFault(f"can't connect to {name}: {error}") from None


def skip_greeting(port: serial.SerialBase) -> None:
    """Read past what a Nomad sends first, unless pyserial has dropped it already.

    Args:
        port: A new TCP connection.
    """
    deadline = time.monotonic() + GREETING_TIME
    greeting = b""
    with suppress(OSError):
        while len(greeting) < GREETING_BYTES and time.monotonic() < deadline:
            greeting += port.read(GREETING_BYTES)


def ask(port: serial.SerialBase, opcode: Opcode, payload: bytes, seconds: float) -> bytes:
    """Send a request, and return its reply's payload. Replies to earlier requests are skipped.

    Raises `BadFrame` for a reply that is corrupt, refused or late; `RobotFault` for a lost link.

    Args:
        port: The open connection.
        opcode: What is requested.
        payload: The request's arguments.
        seconds: How long to wait. While bytes keep arriving, the wait may be twice as long.
    """
    reader = FrameReader()
    deadline = time.monotonic() + seconds
    try:
        while port.in_waiting and time.monotonic() < deadline:
            port.read(port.in_waiting)  # what is left of a late reply
        port.write(frame(opcode, payload))
        while True:
            arrived = port.read(reader.wanted)
            if not arrived and time.monotonic() >= deadline:
                break
            reader.pending += arrived
            try:
                reply_opcode, reply_payload = reader.take() or (None, b"")
            except BadFrame:
                port.read(MAX_LENGTH)  # discard the rest of the bad frame
                raise
            if reply_opcode == opcode:
                return reply_payload
            if reply_opcode == Opcode.REFUSAL:
                raise BadFrame("a refusal (NAK)")
            if time.monotonic() > deadline + seconds:
                break
    except OSError as error:
        raise RobotFault(f"the link to the robot is lost: {error}") from None
    raise BadFrame("an incomplete frame" if reader.pending else "no reply in time")
