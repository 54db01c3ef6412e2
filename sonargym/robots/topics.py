"""The `ros2` part of a robot file: where the robot's data is found."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_serializer, field_validator, model_validator

from sonargym.storage import Schema


def _checked(name: str) -> str:
    if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name.replace("{}", "0"), re.ASCII):
        raise ValueError(
            f"{name!r} is no ROS 2 name: "
            "use letters, digits and _, in parts that start with no digit"
        )
    return name


Name = Annotated[str, Field(max_length=200), AfterValidator(_checked)]
Names = Annotated[tuple[Name, ...], Field(min_length=1)]
SOURCES = ("ranges", "cloud", "scan")  # the keys that say where ranges come from


class Topics(Schema):
    """A robot's topics. A name that doesn't start with / lies in the `namespace`."""

    domain: int | None = Field(default=None, ge=0, le=232)  # by default ROS_DOMAIN_ID, or else 0
    namespace: Name | None = None
    cmd_vel: Name = "cmd_vel"
    stamped: bool | None = None  # TwistStamped or Twist; by default, what the robot subscribes to
    odom: Names = ("odom",)  # of several, the first to deliver is used
    ranges: tuple[Name, ...] | None = None  # Range topics: one a sensor, or one with {} in it
    cloud: Names | None = None  # PointCloud or PointCloud2 topics, with a point for each sensor
    scan: Name | None = None  # a LaserScan, in place of `ranges` and `cloud`
    scan_x: float = Field(default=0.0, ge=-2, le=2)  # m from the robot's centre to the scanner
    scan_y: float = Field(default=0.0, ge=-2, le=2)
    scan_angle_deg: float = Field(default=0.0, ge=-360, le=360)  # where the scan's angle 0 faces
    no_echo: tuple[Literal["0", "nan"], ...] | None = None  # readings that mean what +inf does
    bumper: Name | None = None  # a std_msgs/Bool

    @field_validator("odom", "ranges", "cloud", mode="before")
    @classmethod
    def _from_one_name(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names

    @field_validator("no_echo", mode="before")
    @classmethod
    def _from_numbers(cls, given: object) -> list[str] | None:
        """Takes 0, 0.0, nan, NaN and .nan, alone, in a list or joined by commas."""
        if given is None:
            return None
        values = given if isinstance(given, list | tuple) else str(given).split(",")
        return [str(value).strip().lower().removeprefix(".").removesuffix(".0") for value in values]

    @field_serializer("odom")
    def _as_one_name(self, names: tuple[str, ...]) -> str | tuple[str, ...]:
        return names[0] if len(names) == 1 else names

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.scan and (self.ranges or self.cloud):
            other = "ranges" if self.ranges else "cloud"
            raise ValueError(f"give {other} or scan, not both")
        single = self.namespace, self.cmd_vel, self.scan, self.bumper
        for name in (*single, *self.odom, *(self.cloud or ())):
            if name and "{}" in name:
                raise ValueError(f"{name!r}: only ranges may hold {{}}")
        return self

    def absolute(self, name: str) -> str:
        """A topic's full name.

        Args:
            name: One that doesn't start with / is put in the `namespace`.
        """
        if name.startswith("/"):
            return name
        return "/" + f"{self.namespace or ''}/{name}".lstrip("/")

    def range_topics(self, sensors: int) -> list[str]:
        """Each sensor's `Range` topic; none if the ranges come from a scan or a cloud alone.

        Args:
            sensors: How many the robot has.
        """
        if not self.ranges and (self.scan or self.cloud):
            return []
        names = self.ranges or ("sonar_{}",)
        if len(names) == 1:
            names *= sensors
        topics = [
            self.absolute(name.replace("{}", str(number))) for number, name in enumerate(names)
        ]
        if not len(set(topics)) == len(topics) == sensors:
            raise ValueError(
                f"ros2.ranges must name {sensors} different topics, or one with {{}} for the number"
            )
        return topics
