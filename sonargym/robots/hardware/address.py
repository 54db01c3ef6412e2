"""Where a real robot is.

An address is `ros2`, `nomad://HOST[:PORT]` or `nomad:///dev/ttyS0`, with any `?option=value&…`.
"""

import os
import re
from typing import Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field

from sonargym.errors import InputError, choose, require_library
from sonargym.robots.description import Robot
from sonargym.robots.topics import SOURCES, Topics
from sonargym.storage import Schema, blaming

FORMS = "ros2, nomad://HOST[:PORT] or nomad:///dev/ttyS0"
# The module that each protocol needs, and the package that has it.
LIBRARIES = {"ros2": ("cyclonedds", "cyclonedds"), "nomad": ("serial", "pyserial")}
LOOPBACK = "127.0.0.1"
EVERYWHERE = "0.0.0.0"  # every network interface
NOMAD_PORT = 65001
NOMAD_SENSORS = 16
NOMAD_OPTIONS = ("baud", "steering_acceleration_deg", "zero")


def is_address(name: object) -> bool:
    """Whether a backend's name is meant as a robot's address, valid or not.

    Args:
        name: What was given as the backend.
    """
    return bool(re.match(r"\s*(ros2|nomad)\s*($|[:?])", str(name), re.IGNORECASE))


class Address(Schema):
    """A robot's address, taken apart."""

    protocol: str  # "ros2" or "nomad"
    host: str = ""
    port: int = NOMAD_PORT  # of TCP
    device: str = ""  # a serial port
    baud: int = Field(default=9600, ge=9600, le=4_000_000)  # bits/s on the serial port
    steering_acceleration_deg: float | None = Field(default=None, ge=1, le=1000)  # a Nomad's, °/s²
    zero: bool = False  # have a Nomad first find the zero of its steering and turret, moving both
    dry_run: bool = False  # listen, and command nothing
    topics: dict[str, str] = Field(default_factory=dict)  # in place of the robot file's

    @classmethod
    def parse(cls, text: str) -> Self:
        """The address in a text. Raises `InputError` if it holds none.

        Args:
            text: Such as `ros2?domain=7` or `nomad://192.0.2.1`.
        """
        if not is_address(text):
            raise InputError(f"{text!r} is no robot's address; give {FORMS}")
        with blaming(f"backend {text!r}"):
            url = re.sub(r"^(\w+)(?=\?|$)", r"\1:", text.strip())  # a bare scheme gets its colon
            try:
                fields = _url_fields(url)
            except ValueError as error:
                raise InputError(str(error)) from None
            return cls.model_validate(fields)

    @property
    def is_rehearsal(self) -> bool:
        """Whether it leads to this computer: to loopback, or to a pseudo-terminal."""
        if self.host == LOOPBACK:
            return True
        return bool(self.device) and os.path.realpath(self.device).startswith("/dev/pts/")

    @property
    def needs_robot(self) -> bool:
        """Whether it can move a robot of any kind, so that no default description will do."""
        return self.protocol == "ros2" and not self.dry_run

    def fitted(self, robot: Robot) -> Robot:
        """The robot with this address's topics, checked to suit the protocol.

        Args:
            robot: The description of the robot at this address.
        """
        require_library(f"the {self.protocol} backend", *LIBRARIES[self.protocol])
        if self.zero and self.dry_run:
            raise InputError("zeroing moves the robot, so it can't be part of a dry run")
        if self.protocol == "nomad" and len(robot.sonar.sensors) > NOMAD_SENSORS:
            raise InputError(
                f"robot {robot.name!r} has more sensors "
                f"than the {NOMAD_SENSORS} of the Nomad's protocol"
            )
        if not self.topics:
            return robot
        settings = robot.topics.model_dump()
        if self.topics.keys() & SOURCES:  # a source of ranges replaces all those of the robot file
            settings |= dict.fromkeys(SOURCES)
        with blaming(f"robot {robot.name!r}: ros2"):  # the values are text, as in a file
            topics = Topics.model_validate(settings | self.topics)
        return robot.but(ros2=topics)


def _url_fields(text: str) -> dict[str, object]:
    """The fields of an `Address`, from its URL."""
    url = urlsplit(text)
    is_ros2 = url.scheme == "ros2"
    host = url.hostname or ""
    if host == "localhost":
        host = LOOPBACK
    path = url.path.rstrip("/")
    known = ["dry_run", *(Topics.model_fields if is_ros2 else NOMAD_OPTIONS)]
    query = parse_qsl(url.query, keep_blank_values=True, strict_parsing=True)
    options = {choose("option", name, known): value for name, value in query}
    topics = {name: options.pop(name) for name in Topics.model_fields if name in options}
    if is_ros2 and (path or url.port is not None or host not in ("", LOOPBACK, EVERYWHERE)):
        raise ValueError(
            f"ROS 2 finds a robot by its domain: give ros2, ros2?domain=N or ros2://{LOOPBACK}"
        )
    if path and (host or not path.startswith("/")):
        raise ValueError(f"give {FORMS}")
    return {
        "protocol": url.scheme,
        "device": re.sub(r"^/(?=COM\d+$)", "", path, flags=re.IGNORECASE),  # /COM1 is COM1
        "topics": topics,
        "host": host,
        "port": NOMAD_PORT if url.port is None else url.port,
        **options,
    }
