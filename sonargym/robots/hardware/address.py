"""Where a real robot is: `ros2`, `nomad://HOST[:PORT]` or `nomad:///dev/ttyS0`, with `?option=value&…`."""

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
LIBRARIES = {
    "ros2": ("cyclonedds", "cyclonedds"),
    "nomad": ("serial", "pyserial"),
}  # the module and its package
LOOPBACK, EVERYWHERE = "127.0.0.1", "0.0.0.0"
NOMAD_PORT, NOMAD_SENSORS = 65001, 16
NOMAD_OPTIONS = ("baud", "steering_acceleration_deg", "zero")


def is_address(name: object) -> bool:
    return bool(re.match(r"\s*(ros2|nomad)\s*($|[:?])", str(name), re.IGNORECASE))


class Address(Schema):
    protocol: str
    host: str = ""
    port: int = NOMAD_PORT
    device: str = ""  # a serial port
    baud: int = Field(default=9600, ge=9600, le=4_000_000)
    steering_acceleration_deg: float | None = Field(
        default=None, ge=1, le=1000
    )  # per s²; see `STEERING_TIME`
    zero: bool = (
        False  # let a Nomad find the zero of its steering and turret first, which moves both
    )
    dry_run: bool = False  # listen, and command nothing
    topics: dict[str, str] = Field(default_factory=dict)  # in place of the robot file's

    @classmethod
    def parse(cls, text: str) -> Self:
        if not is_address(text):
            raise InputError(f"{text!r} is no robot's address; give {FORMS}")
        with blaming(f"backend {text!r}"):
            try:
                fields = _url_fields(re.sub(r"^(\w+)(?=\?|$)", r"\1:", text.strip()))
            except ValueError as error:
                raise InputError(str(error)) from None
            return cls.model_validate(fields)

    @property
    def is_rehearsal(self) -> bool:
        """Whether it leads to this computer: to loopback, or to a pseudo-terminal."""
        return self.host == LOOPBACK or (
            bool(self.device) and os.path.realpath(self.device).startswith("/dev/pts/")
        )

    @property
    def needs_robot(self) -> bool:
        """Whether it can move a robot of any kind, so that no default description will do."""
        return self.protocol == "ros2" and not self.dry_run

    def fitted(self, robot: Robot) -> Robot:
        """The robot with this address's topics, checked to suit the protocol."""
        require_library(f"the {self.protocol} backend", *LIBRARIES[self.protocol])
        if self.zero and self.dry_run:
            raise InputError("zeroing moves the robot, so it can't be part of a dry run")
        if self.protocol == "nomad" and len(robot.sonar.sensors) > NOMAD_SENSORS:
            raise InputError(
                f"robot {robot.name!r} has more sensors than the {NOMAD_SENSORS} of the Nomad's protocol"
            )
        if not self.topics:
            return robot
        other_source = dict.fromkeys(SOURCES) if self.topics.keys() & SOURCES else {}
        with blaming(f"robot {robot.name!r}: ros2"):  # the values are text, as in a file
            topics = Topics.model_validate(robot.topics.model_dump() | other_source | self.topics)
        return robot.but(ros2=topics)


def _url_fields(text: str) -> dict[str, object]:
    url = urlsplit(text)
    host, path = (
        LOOPBACK if url.hostname == "localhost" else url.hostname or "",
        url.path.rstrip("/"),
    )
    known = ["dry_run", *(Topics.model_fields if url.scheme == "ros2" else NOMAD_OPTIONS)]
    options = {
        choose("option", name, known): value for name, value in parse_qsl(url.query, True, True)
    }
    topics = {name: options.pop(name) for name in Topics.model_fields if name in options}
    if url.scheme == "ros2" and (
        path or url.port is not None or host not in ("", LOOPBACK, EVERYWHERE)
    ):
        raise ValueError(
            f"ROS 2 finds a robot by its domain: give ros2, ros2?domain=N or ros2://{LOOPBACK}"
        )
    if path and (host or not path.startswith("/")):
        raise ValueError(f"give {FORMS}")
    place = {"host": host, "port": NOMAD_PORT if url.port is None else url.port}
    device = re.sub(r"^/(?=COM\d+$)", "", path, flags=re.IGNORECASE)
    return {"protocol": url.scheme, "device": device, "topics": topics, **place, **options}
