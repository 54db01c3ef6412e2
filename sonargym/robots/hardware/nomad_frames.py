"""The Nomad 200's wire format.

A frame is 01, a length (of the next three parts), an opcode, a payload, a checksum and 5C.
"""

import math
import struct
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple, Self, TypeVar

from sonargym.robots.hardware.address import NOMAD_SENSORS

BEGIN = 0x01  # the first byte of a frame
END = 0x5C  # the last byte of a frame
MAX_LENGTH = 4096  # bytes in a frame
MAX_WORD = 0x7FFF  # the largest magnitude of a 16-bit number
INCH = 0.0254  # m, the unit of sonar ranges
LENGTH_UNIT = INCH / 10  # m, the unit of positions; per second, of speeds
ANGLE_UNIT = math.radians(0.1)  # rad, the unit of angles; per second, of turn rates
FIRING_UNIT = 0.004  # s, the unit of the interval between two sonars
NO_ECHO = 255  # the range of a sonar that heard nothing
END_OF_ORDER = 255  # fills the firing order after its last sonar
GREETING_BYTES = 11  # sent unframed on a TCP connection: the mask, and the laser's settings
# A mask says what the robot's replies hold.
MASK = bytes.fromhex("0000 ffff ff 0000")  # every sonar, the bumper, the pose and the velocities
DATED_MASK = bytes.fromhex("0000 ffff ff 0004")  # MASK, and an `Attachment` for each sonar
_STATE = struct.Struct("<16s3s14sxI2x")
_ATTACHMENT = struct.Struct("<9I")

Item = TypeVar("Item")


class Opcode(IntEnum):
    """What a frame asks for or answers. The comments give the maker's names."""

    ACCELERATIONS = 1  # ac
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
    """A whole frame, with its length and checksum.

    Args:
        opcode: An `Opcode`.
        payload: The request's arguments, or the reply's state.
    """
    head = struct.pack("<BHB", BEGIN, len(payload) + 2, opcode) + payload
    return head + bytes([sum(head) % 256, END])


def words(*values: int) -> bytes:
    """A payload of 16-bit numbers in sign and magnitude.

    Args:
        values: In the robot's own units. A magnitude beyond MAX_WORD wraps round.
    """
    return b"".join(_to_sign_magnitude(value, 16).to_bytes(2, "little") for value in values)


def numbers(payload: bytes) -> list[int]:
    """The values in a payload: the inverse of `words`.

    Args:
        payload: 16-bit numbers in sign and magnitude.
    """
    return [_from_sign_magnitude(word, 16) for (word,) in struct.iter_unpack("<H", payload)]


def _to_sign_magnitude(value: int, bits: int) -> int:
    sign_bit = 1 << (bits - 1)
    magnitude = abs(value) % sign_bit
    return magnitude | sign_bit if value < 0 else magnitude


def _from_sign_magnitude(word: int, bits: int) -> int:
    sign_bit = 1 << (bits - 1)
    return -(word - sign_bit) if word & sign_bit else word


class FrameReader:
    """Finds frames in a stream, however it is cut up. Add what arrives to `pending`."""

    def __init__(self) -> None:
        self.pending = bytearray()

    @property
    def wanted(self) -> int:
        """How many bytes can be read without going past the end of the frame."""
        if len(self.pending) < 3:  # the start byte and the length
            return 3 - len(self.pending)
        size = 4 + int.from_bytes(self.pending[1:3], "little")
        return size - len(self.pending)

    def take(self) -> tuple[int, bytes] | None:
        """The next opcode and payload, or None until all of the frame is `pending`.

        For a corrupt frame, it skips to where the next may begin, and raises `BadFrame`.
        """
        pending = self.pending
        size = len(pending) + self.wanted
        if pending and pending[0] != BEGIN:
            raise self._skip("it has no start byte")
        if len(pending) >= 3 and not 6 <= size <= MAX_LENGTH:
            raise self._skip("its length is impossible")
        if len(pending) < size:
            return None
        opcode = pending[3]
        payload = bytes(pending[4 : size - 2])
        if pending[:size] != frame(opcode, payload):
            raise self._skip("its checksum or its end byte is wrong")
        del pending[:size]
        return opcode, payload

    def _skip(self, cause: str) -> BadFrame:
        start = self.pending.find(BEGIN, 1)
        del self.pending[: start if start > 0 else None]
        return BadFrame(f"a corrupt frame: {cause}")


class Attachment(NamedTuple):
    """The odometry when a sensor fired, in the robot's own units."""

    x: int  # 0.1 inch
    y: int  # 0.1 inch
    steering: int  # 0.1°
    turret: int  # 0.1°
    speed: int  # 0.1 inch/s
    steering_rate: int  # 0.1°/s
    turret_rate: int  # 0.1°/s
    integrated_at: int  # ms; the time of the odometry
    fired_at: int  # ms

    @classmethod
    def unpack(cls, fields: tuple[int, ...]) -> Self:
        """The attachment in a reply.

        Args:
            fields: Nine 32-bit words, of which the first seven are in sign and magnitude.
        """
        motion = [_from_sign_magnitude(word, 32) for word in fields[:7]]
        return cls._make([*motion, *fields[7:]])

    def pack(self) -> bytes:
        """The bytes that a reply holds it as."""
        motion = [_to_sign_magnitude(value, 32) for value in self[:7]]
        return _ATTACHMENT.pack(*motion, self.integrated_at % 2**32, self.fired_at % 2**32)


class State(NamedTuple):
    """The payload of every reply under `MASK` or `DATED_MASK`, in the robot's own units."""

    sonar: bytes  # inches from each sonar, or NO_ECHO
    bumper: int  # a bit for each switch
    x: int  # 0.1 inch
    y: int  # 0.1 inch
    steering: int  # 0.1°
    turret: int  # 0.1°
    speed: int  # 0.1 inch/s
    steering_rate: int  # 0.1°/s
    turret_rate: int  # 0.1°/s
    milliseconds: int  # the robot's clock
    attachments: tuple[Attachment, ...] = ()  # for each sonar, under `DATED_MASK`

    @classmethod
    def unpack(cls, payload: bytes) -> Self:
        """The state in a reply. Raises `BadFrame` if its length fits neither mask.

        Args:
            payload: The reply's payload.
        """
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
        """A reply's payload. Infrared, the compass and the laser read nothing.

        Args:
            mask: The parts to include, as the client set it.
        """
        infrared_bits, sonar_bits, field_bits, compass, laser = struct.unpack("<HHBBB", mask)
        payload = b"\xff" * math.ceil(infrared_bits.bit_count() / 2)
        payload += bytes(_selected(self.sonar, sonar_bits))
        if laser & DATED_MASK[-1]:
            payload += b"".join(each.pack() for each in _selected(self.attachments, sonar_bits))
        fields = [self.bumper.to_bytes(3, "big"), *map(words, self[2:9])]  # x to turret_rate
        payload += b"".join(_selected(fields, field_bits))
        payload += bytes(2 * (compass & 1) + 2 * (laser & 1))
        return payload + struct.pack("<xI2x", self.milliseconds % 2**32)


def _selected(items: Iterable[Item], bits: int) -> list[Item]:
    """The items whose bit is set. The first item has the lowest bit."""
    return [item for index, item in enumerate(items) if (bits >> index) & 1]
