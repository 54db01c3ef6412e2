"""The Nomad 200's wire format.

A frame is 01, a length (of the next three parts), an opcode, a payload, a checksum and 5C.
"""

import math
import struct
from enum import IntEnum
from typing import NamedTuple, Self

from sonargym.robots.hardware.address import NOMAD_SENSORS

BEGIN, END = 0x01, 0x5C
MAX_LENGTH = 4096
INCH = 0.0254  # m, the unit of sonar ranges
LENGTH_UNIT, ANGLE_UNIT = INCH / 10, math.radians(0.1)
FIRING_UNIT = 0.004  # s
NO_ECHO = END_OF_ORDER = 255
GREETING_BYTES = 11  # sent unframed on a TCP connection: the mask, and the laser's settings
MASK = bytes.fromhex("0000 ffff ff 0000")  # every sonar, the bumper, the pose and the velocities
DATED_MASK = bytes.fromhex("0000 ffff ff 0004")  # and the pose and time of each sonar's reading
_STATE = struct.Struct("<16s3s14sxI2x")
_ATTACHMENT = struct.Struct("<9I")


class Opcode(IntEnum):
    ACCELERATIONS = 1  # the maker's ac
    SPEEDS = 2  # sp
    VELOCITIES = 5  # vm
    SET_MASK = 6  # ct
    GET_STATE = 7  # gs
    REFUSAL = 8  # NAK
    STOP = 9  # st
    ZERO = 13  # zr
    SET_SONAR = 15  # conf_sn
    SET_TIMEOUT = 18  # conf_tm


class BadFrame(ValueError):
    """Bytes that are no frame, or a frame that holds the wrong thing."""


def frame(opcode: int, payload: bytes = b"") -> bytes:
    head = struct.pack("<BHB", BEGIN, len(payload) + 2, opcode) + payload
    return head + bytes([sum(head) % 256, END])


def words(*values: int) -> bytes:
    """16-bit numbers in sign and magnitude. A magnitude that doesn't fit wraps round."""
    return b"".join(
        (abs(value) % 0x8000 | 0x8000 * (value < 0)).to_bytes(2, "little") for value in values
    )


def numbers(payload: bytes) -> list[int]:
    return [
        -(word - 0x8000) if word & 0x8000 else word for (word,) in struct.iter_unpack("<H", payload)
    ]


class FrameReader:
    """Finds frames in a stream, however it is cut up."""

    def __init__(self) -> None:
        self.pending = bytearray()

    @property
    def wanted(self) -> int:
        """How many bytes can be read without going past the end of the frame."""
        size = 4 + int.from_bytes(self.pending[1:3], "little") if len(self.pending) >= 3 else 3
        return size - len(self.pending)

    def take(self) -> tuple[int, bytes] | None:
        """The next opcode and payload, once all of it is `pending`. `BadFrame` skips to where one may begin."""
        pending = self.pending
        size = len(pending) + self.wanted
        if pending and pending[0] != BEGIN:
            raise self._skip("it has no start byte")
        if len(pending) >= 3 and not 6 <= size <= MAX_LENGTH:
            raise self._skip("its length is impossible")
        if len(pending) < size:
            return None
        opcode, payload = pending[3], bytes(pending[4 : size - 2])
        if pending[:size] != frame(opcode, payload):
            raise self._skip("its checksum or its end byte is wrong")
        del pending[:size]
        return opcode, payload

    def _skip(self, cause: str) -> BadFrame:
        start = self.pending.find(BEGIN, 1)
        del self.pending[: start if start > 0 else None]
        return BadFrame(f"a corrupt frame: {cause}")


class Attachment(NamedTuple):
    """The odometry when a sensor fired, in the robot's own units. Its times are in ms."""

    x: int
    y: int
    steering: int
    turret: int
    speed: int
    steering_rate: int
    turret_rate: int
    integrated_at: int
    fired_at: int

    @classmethod
    def unpack(cls, fields: tuple[int, ...]) -> Self:
        """From nine 32-bit words, of which the first seven are in sign and magnitude."""
        motion = [-(word - 2**31) if word >= 2**31 else word for word in fields[:7]]
        return cls._make([*motion, *fields[7:]])

    def pack(self) -> bytes:
        motion = [abs(value) % 2**31 | 2**31 * (value < 0) for value in self[:7]]
        return _ATTACHMENT.pack(*motion, self.integrated_at % 2**32, self.fired_at % 2**32)


class State(NamedTuple):
    """The payload of every reply under `MASK` or `DATED_MASK`, in the robot's own units."""

    sonar: bytes
    bumper: int  # a bit for each switch
    x: int
    y: int
    steering: int
    turret: int
    speed: int
    steering_rate: int
    turret_rate: int
    milliseconds: int
    attachments: tuple[Attachment, ...] = ()  # for each sonar, under `DATED_MASK`

    @classmethod
    def unpack(cls, payload: bytes) -> Self:
        extra = len(payload) - _STATE.size
        if extra not in (0, NOMAD_SENSORS * _ATTACHMENT.size):
            raise BadFrame(f"a frame with {len(payload)} bytes of state, which no mask asked for")
        end = NOMAD_SENSORS + extra  # the attachments follow the ranges
        plain = payload[:NOMAD_SENSORS] + payload[end:]
        sonar, bumper, motion, milliseconds = _STATE.unpack(plain)
        attached = _ATTACHMENT.iter_unpack(payload[NOMAD_SENSORS:end])
        attachments = tuple(map(Attachment.unpack, attached))
        switches = int.from_bytes(bumper, "big")
        return cls._make([sonar, switches, *numbers(motion), milliseconds, attachments])

    @property
    def ages(self) -> list[float]:
        """Seconds since each sonar fired, by the attachments. The robot's clock wraps round."""
        elapsed = (self.milliseconds - each.fired_at for each in self.attachments)
        return [max(math.remainder(milliseconds, 2**32), 0) / 1000 for milliseconds in elapsed]

    def pack(self, mask: bytes = MASK) -> bytes:
        """The parts that a mask asks for. Infrared, the compass and the laser read nothing."""
        infrared, sonar, parts, compass, laser = struct.unpack("<HHBBB", mask)
        fields = [self.bumper.to_bytes(3, "big"), *map(words, self[2:9])]
        attachments = enumerate(self.attachments if laser & DATED_MASK[-1] else ())
        return b"".join(
            [
                b"\xff" * math.ceil(infrared.bit_count() / 2),
                bytes(inches for bit, inches in enumerate(self.sonar) if sonar >> bit & 1),
                *(each.pack() for bit, each in attachments if sonar >> bit & 1),
                *(field for bit, field in enumerate(fields) if parts >> bit & 1),
                bytes(2 * (compass & 1) + 2 * (laser & 1)),
                struct.pack("<xI2x", self.milliseconds % 2**32),
            ]
        )
