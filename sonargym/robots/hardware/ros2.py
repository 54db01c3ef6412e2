"""The link to a ROS 2 robot."""

import cmath
import math
import time
from collections import deque
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from cyclonedds.core import DDSException
from cyclonedds.sub import DataReader
from cyclonedds.util import duration

from sonargym.robots.description import Robot
from sonargym.robots.hardware.address import LOOPBACK, Address
from sonargym.robots.hardware.link import Command, Link, Motion, RobotFault, Scan
from sonargym.robots.hardware.ranges import BadReading, Contradiction, cloud_ranges, sonar_range
from sonargym.robots.hardware.ros2_messages import (
    Bool,
    Header,
    LaserScan,
    Odometry,
    PointCloud,
    PointCloud2,
    Range,
    Twist,
    TwistStamped,
)
from sonargym.robots.hardware.ros2_node import Node, messages
from sonargym.robots.hardware.scans import ScanReader, sweep_time
from sonargym.robots.hardware.velocity import VelocityEstimator

Stamped: TypeAlias = Odometry | Range | LaserScan | PointCloud | PointCloud2

CLOCK_MEMORY = 3.0  # s
USUAL_SWEEP = 0.2  # s, at most, for a scan that states none
SILENT = "has gone silent, or is slower than the robot file's control_rate and ring_time allow"


class RobotClock:
    """The robot's clock need not agree with ours. The quickest of its recent odometry gives the difference."""

    def __init__(self) -> None:
        self.behind = time.monotonic() - time.time()
        self._differences: deque[tuple[float, float]] = deque()

    def compare(self, stamp: float, now: float) -> None:
        if stamp:
            self._differences.append((now, now - stamp))
            while self._differences[0][0] < now - CLOCK_MEMORY:
                self._differences.popleft()
            self.behind = min(difference for _, difference in self._differences)

    def ours(self, stamp: float, now: float) -> float:
        """When a message that arrived `now` was measured. Without a stamp, that is now."""
        return min(stamp + self.behind, now) if stamp and self._differences else now


class Subscription(NamedTuple):
    name: str
    kind: type
    reader: DataReader
    sensor: int | None  # the one that a `Range` is of


class Ros2Link(Link):
    def __init__(self, address: Address, robot: Robot) -> None:
        super().__init__(robot, address.dry_run)
        self._robot = robot
        topics = robot.topics
        self._node = node = Node(topics, on_loopback=address.host == LOOPBACK)
        self._cmd_vel = topics.absolute(topics.cmd_vel)
        self._odometry = [self._subscribe(name, Odometry) for name in topics.odom]
        clouds = product(topics.cloud or (), (PointCloud, PointCloud2))
        self._sources = [self._subscribe(name, kind) for name, kind in clouds]
        for sensor, name in enumerate(topics.range_topics(len(self.ranges))):
            self._sources.append(self._subscribe(name, Range, sensor))
        if topics.scan:
            self._sources.append(self._subscribe(topics.scan, LaserScan))
        self._scans = ScanReader(robot)
        self._velocity = VelocityEstimator()
        self._switch = topics.bumper and node.subscribe(
            topics.absolute(topics.bumper), Bool, depth=16
        )
        self._is_pressed = False
        self._writer: Any = None
        self._clock = RobotClock()
        self._flaws: dict[str, str] = {}  # what was wrong with a topic's latest message

    def exchange(self, command: Command) -> None:
        try:
            self.trouble = "" if self.dry_run else self._send(command)
            self._receive(time.monotonic())
        except DDSException as error:
            raise RobotFault(f"the link to the robot is lost: {error}") from None

    def silence(self, sensor: int | None) -> str:
        sources = [each for each in self._sources if each.sensor in (sensor, None)]
        cause = self._why_silent(self._odometry if sensor is None else sources)
        return f"{'the odometry' if sensor is None else f'sensor {sensor}'} is stale: {cause}"

    def close(self) -> None:
        if self._writer is not None:
            with suppress(DDSException):
                self._send(None)
                self._writer.wait_for_acks(duration(milliseconds=300))
                self._send(None)
        self._node.close()

    def _send(self, command: Command) -> str:
        """Returns the trouble, if there is any."""
        if self._writer is None:
            stamped = self._robot.topics.stamped
            kinds = {kind for name, kind in self._node.subscribed() if name == self._cmd_vel}
            if stamped is None and kinds >= {"Twist", "TwistStamped"}:
                return (
                    f"{self._cmd_vel} is read both as Twist and as TwistStamped; set ros2.stamped"
                )
            if stamped is not None or kinds:
                self._kind = (
                    TwistStamped
                    if stamped or (stamped is None and "TwistStamped" in kinds)
                    else Twist
                )
                self._writer = self._node.advertise(self._cmd_vel, self._kind)
        if self._writer is not None:
            twist = Twist.of(*command or (0.0, 0.0))
            header = Header.at(time.monotonic() - self._clock.behind, "base_link")
            self._writer.write(twist if self._kind is Twist else TwistStamped(header, twist))
            if self._writer.get_publication_matched_status().current_count:
                return ""
        wanted = "" if self._writer is None else f" as {self._kind.__name__}"
        return (
            f"no link: nothing in domain {self._node.domain} subscribes to {self._cmd_vel}{wanted}"
        )

    def _subscribe(self, name: str, kind: type, sensor: int | None = None) -> Subscription:
        name = self._robot.topics.absolute(name)
        return Subscription(name, kind, self._node.subscribe(name, kind), sensor)

    def _why_silent(self, sources: list[Subscription]) -> str:
        """Words for why none of these alternatives gives a fresh value."""
        published = self._node.published()
        heard = [each.name for each in sources if (each.name, each.kind.__name__) in published]
        if heard:
            name = max(heard, key=self._flaws.__contains__)
            return f"{name} {self._flaws.get(name) or SILENT}"
        names = dict.fromkeys(each.name for each in sources)
        kinds = dict.fromkeys(each.kind.__name__ for each in sources)
        known = {each.name for each in self._sources}
        others = sorted(name for name, kind in published if kind in kinds and name not in known)
        hint = f" (there is {', '.join(others[:4])})" * bool(others)
        return f"{' or '.join(names)} has no publisher of {' or '.join(kinds)}{hint}"

    def _receive(self, now: float) -> None:
        for source in self._odometry:
            if arrived := messages(source.reader):
                self._odometry = [source]  # two would differ in their origins
                self._take_in(source, arrived[-1], now)
                break
        for source in self._sources:
            for message in messages(source.reader):
                self._take_in(source, message, now)
        if self._switch:
            presses = [message.data for message in messages(self._switch)]
            self.bumper = any(presses or [self._is_pressed])
            self._is_pressed = [self._is_pressed, *presses][-1]
            if not self._switch.get_subscription_matched_status().current_count:
                self.trouble = (
                    self.trouble
                    or f"the bumper's {self._robot.topics.bumper} has no publisher of Bool"
                )

    def _take_in(self, source: Subscription, message: Stamped, now: float) -> None:
        if isinstance(message, Odometry):
            self._clock.compare(message.header.seconds, now)
        stamp = self._clock.ours(message.header.seconds, now)
        is_late = now - stamp > self._robot.period
        self._flaws[source.name] = f"is stamped {now - stamp:.1f} s in the past" * is_late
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
        place = complex(message.position.x, message.position.y)
        heading = message.orientation.yaw
        if not cmath.isfinite(place + heading):
            raise BadReading("holds a NaN or no rotation")
        twist = complex(message.twist.linear.x, message.twist.linear.y), message.twist.angular.z
        rates = self._velocity.update(message.header.seconds or stamp, place, heading, *twist)
        self.motion = Motion(stamp, place, heading, *rates)

    def _take_scan(self, scan: LaserScan, stamp: float, now: float) -> None:
        """The stamp is the first ray's, so it is two sweeps old when the next scan arrives."""
        sweep = sweep_time(scan)
        measured_at = min(stamp + sweep / 2 * bool(scan.time_increment), now)
        motion = self.motion.at(measured_at) if math.isfinite(self.motion.time) else self.motion
        self.ranges[:] = self._scans.read(scan, motion)
        self.range_times[:] = measured_at
        interval = sweep or min(measured_at - self.scan.time, USUAL_SWEEP)
        self.ring_time = max(self._robot.sonar.ring_time, 2 * interval)
        self.scan = Scan(measured_at, self._scans.points)
        self.ambiguity = self._scans.ambiguity
