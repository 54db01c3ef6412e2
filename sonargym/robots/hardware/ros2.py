"""The link to a ROS 2 robot."""

import cmath
import math
import time
from itertools import product
from typing import NamedTuple, TypeAlias

from cyclonedds.core import DDSException
from cyclonedds.sub import DataReader

from sonargym.robots.description import Robot
from sonargym.robots.hardware.address import LOOPBACK, Address
from sonargym.robots.hardware.link import Command, LaserHits, Link, Motion, RobotFault
from sonargym.robots.hardware.ranges import BadReading, Contradiction, cloud_ranges, sonar_range
from sonargym.robots.hardware.ros2_clock import RobotClock
from sonargym.robots.hardware.ros2_commands import CommandPublisher
from sonargym.robots.hardware.ros2_messages import (
    Bool,
    LaserScan,
    Odometry,
    PointCloud,
    PointCloud2,
    Range,
)
from sonargym.robots.hardware.ros2_node import Node, messages
from sonargym.robots.hardware.scans import ScanReader, sweep_time
from sonargym.robots.hardware.velocity import VelocityEstimator

Stamped: TypeAlias = Odometry | Range | LaserScan | PointCloud | PointCloud2

USUAL_SWEEP = 0.2  # s that a sweep is taken to last at most, if the scan doesn't say
SILENT = "has gone silent, or is slower than the robot file's control_rate and ring_time allow"


class Subscription(NamedTuple):
    """A topic that odometry or ranges may come from."""

    name: str  # the absolute name
    kind: type  # the message's class
    reader: DataReader
    sensor: int | None  # the sensor's number, for a `Range` topic


class Ros2Link(Link):
    """Joins the robot's ROS 2 domain, and subscribes to the topics in its description.

    Args:
        address: Whether to keep to loopback, and whether it is a dry run.
        robot: The robot's description, with the address's topics already in it.
    """

    def __init__(self, address: Address, robot: Robot) -> None:
        super().__init__(robot, address.dry_run)
        topics = robot.topics
        self._robot = robot
        self._node = Node(topics, on_loopback=address.host == LOOPBACK)
        self._clock = RobotClock()
        self._commands = CommandPublisher(self._node, topics, self._clock)
        self._odometry_sources = [self._subscribe(name, Odometry) for name in topics.odom]
        clouds = product(topics.cloud or (), (PointCloud, PointCloud2))
        self._range_sources = [self._subscribe(name, kind) for name, kind in clouds]
        for sensor, name in enumerate(topics.range_topics(len(self.ranges))):
            self._range_sources.append(self._subscribe(name, Range, sensor))
        if topics.scan:
            self._range_sources.append(self._subscribe(topics.scan, LaserScan))
        self._bumper_reader: DataReader | None = None
        if topics.bumper:
            name = topics.absolute(topics.bumper)
            self._bumper_reader = self._node.subscribe(name, Bool, depth=16)
        self._is_pressed = False  # by the bumper's latest message
        self._scans = ScanReader(robot)
        self._velocity = VelocityEstimator()
        self._flaws: dict[str, str] = {}  # what was wrong with each topic's latest message

    def exchange(self, command: Command) -> None:
        try:
            self.trouble = "" if self.dry_run else self._commands.send(command)
            self._receive(time.monotonic())
        except DDSException as error:
            raise RobotFault(f"the link to the robot is lost: {error}") from None

    def why_stale(self, sensor: int | None) -> str:
        if sensor is None:
            return f"the odometry is stale: {self._why_silent(self._odometry_sources)}"
        sources = [each for each in self._range_sources if each.sensor in (sensor, None)]
        return f"sensor {sensor} is stale: {self._why_silent(sources)}"

    def close(self) -> None:
        self._commands.close()
        self._node.close()

    def _subscribe(self, name: str, kind: type, sensor: int | None = None) -> Subscription:
        name = self._robot.topics.absolute(name)
        return Subscription(name, kind, self._node.subscribe(name, kind), sensor)

    def _why_silent(self, sources: list[Subscription]) -> str:
        """Why none of these alternatives gives a fresh value."""
        published = self._node.published()
        heard = [each.name for each in sources if (each.name, each.kind.__name__) in published]
        if heard:
            name = max(heard, key=lambda name: name in self._flaws)  # prefer one that has sent
            return f"{name} {self._flaws.get(name) or SILENT}"
        names = dict.fromkeys(each.name for each in sources)
        kinds = dict.fromkeys(each.kind.__name__ for each in sources)
        known = {each.name for each in self._range_sources}
        others = sorted(name for name, kind in published if kind in kinds and name not in known)
        hint = f" (there is {', '.join(others[:4])})" if others else ""
        return f"{' or '.join(names)} has no publisher of {' or '.join(kinds)}{hint}"

    def _receive(self, now: float) -> None:
        for source in self._odometry_sources:
            arrived = messages(source.reader)
            if arrived:
                self._odometry_sources = [source]  # keep to one, since their origins may differ
                self._take_message(source, arrived[-1], now)
                break
        for source in self._range_sources:
            for message in messages(source.reader):
                self._take_message(source, message, now)
        if self._bumper_reader:
            self._read_bumper(self._bumper_reader)

    def _read_bumper(self, reader: DataReader) -> None:
        """A press counts even if the bumper was released again since the last exchange."""
        presses = [message.data for message in messages(reader)]
        if presses:
            self._is_pressed = presses[-1]
        self.bumper = any(presses) or self._is_pressed
        if not reader.get_subscription_matched_status().current_count and not self.trouble:
            self.trouble = f"the bumper's {self._robot.topics.bumper} has no publisher of Bool"

    def _take_message(self, source: Subscription, message: Stamped, now: float) -> None:
        if isinstance(message, Odometry):
            self._clock.update(message.header.seconds, now)
        stamp = self._clock.local_time(message.header.seconds, now)
        age = now - stamp
        is_late = age > self._robot.period
        self._flaws[source.name] = f"is stamped {age:.1f} s in the past" if is_late else ""
        try:
            if isinstance(message, Odometry):
                self._take_odometry(message, stamp)
            elif isinstance(message, LaserScan):
                self._take_scan(message, stamp, now)
            elif isinstance(message, Range):
                self.ranges[source.sensor] = sonar_range(message, self._robot)
                self.range_times[source.sensor] = stamp
            else:
                self.ranges[:] = cloud_ranges(message.planar_points(), self._robot)
                self.range_times[:] = stamp
        except BadReading as flaw:
            self._flaws[source.name] = str(flaw)
        except Contradiction as error:
            raise RobotFault(f"{source.name} {error}") from None

    def _take_odometry(self, message: Odometry, stamp: float) -> None:
        position = complex(message.position.x, message.position.y)
        heading = message.orientation.yaw
        if not cmath.isfinite(position + heading):
            raise BadReading("holds a NaN or no rotation")
        twist = message.twist
        speed, turn_rate = self._velocity.update(
            time=message.header.seconds or stamp,
            position=position,
            heading=heading,
            velocity=complex(twist.linear.x, twist.linear.y),
            turn_rate=twist.angular.z,
        )
        self.motion = Motion(stamp, position, heading, speed, turn_rate)

    def _take_scan(self, scan: LaserScan, stamp: float, now: float) -> None:
        """The stamp is the first ray's, so it is two sweeps old when the next scan arrives."""
        sweep = sweep_time(scan)
        middle = stamp + sweep / 2 if scan.time_increment else stamp
        measured_at = min(middle, now)
        motion = self.motion.at(measured_at) if math.isfinite(self.motion.time) else self.motion
        self.ranges[:] = self._scans.read(scan, motion)
        self.range_times[:] = measured_at
        interval = sweep or min(measured_at - self.scan.time, USUAL_SWEEP)
        self.ring_time = max(self._robot.sonar.ring_time, 2 * interval)
        self.scan = LaserHits(measured_at, self._scans.points)
        self.ambiguity = self._scans.ambiguity
