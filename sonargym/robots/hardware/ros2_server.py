"""A simulated robot behind the ROS 2 topics of its robot file."""

import math
import time
from typing import Any

import numpy as np
from cyclonedds.pub import DataWriter
from numpy.typing import NDArray

from sonargym.robots.hardware.address import EVERYWHERE, LOOPBACK, Address
from sonargym.robots.hardware.ros2_messages import (
    Bool,
    Header,
    LaserScan,
    Odometry,
    PointCloud,
    PointCloud2,
    Quaternion,
    RangeWithVariance,
    Twist,
    TwistStamped,
    Vector3,
)
from sonargym.robots.hardware.ros2_node import Node, messages
from sonargym.robots.hardware.stand_in import StandIn

SCAN_BEAMS = 720
PUBLISHING_PERIOD = 0.05  # s, at most


class Ros2Server:
    def __init__(self, address: Address, stand_in: StandIn) -> None:
        self.stand_in, self._robot = stand_in, stand_in.robot
        topics, sensors = self._robot.topics, len(stand_in.reading.ranges)
        self._node = node = Node(topics, on_loopback=address.host != EVERYWHERE)
        options = "&".join(
            f"{name}={value}" for name, value in (address.topics | {"domain": node.domain}).items()
        )
        self.address = f"ros2{'' if address.host == EVERYWHERE else f'://{LOOPBACK}'}?{options}"
        self._commands = node.subscribe(
            topics.absolute(topics.cmd_vel), TwistStamped if topics.stamped else Twist
        )
        self._odometry = [node.advertise(topics.absolute(name), Odometry) for name in topics.odom]
        self._bumper = topics.bumper and node.advertise(topics.absolute(topics.bumper), Bool)
        self._scan: Any = topics.scan and node.advertise(
            topics.absolute(topics.scan), LaserScan, reliable=False
        )
        self._clouds: list[tuple[DataWriter, type[PointCloud | PointCloud2]]] = []
        for name in topics.cloud or ():
            kind = PointCloud2 if name.endswith("2") else PointCloud  # as Pioneer drivers name them
            self._clouds.append((node.advertise(topics.absolute(name), kind), kind))
        names = topics.range_topics(sensors)
        self._sonars = [node.advertise(name, RangeWithVariance, reliable=False) for name in names]
        self._published_at, self._heading = -math.inf, 0.0

    def spin(self) -> None:
        """Wait a moment, obey the latest command, and publish what is due."""
        time.sleep(0.01)
        for message in messages(self._commands):
            twist = getattr(message, "twist", message)
            self.stand_in.command(twist.linear.x, twist.angular.z)
        self.stand_in.catch_up()
        reading = self.stand_in.reading
        elapsed = reading.time - self._published_at
        if elapsed >= min(PUBLISHING_PERIOD, self._robot.period / 2):
            stamp = time.time() - self.stand_in.lag
            self.publish_odometry(stamp, (reading.odometry.heading - self._heading) / elapsed)
            for sensor in np.flatnonzero(reading.ages[: len(self._sonars)] < elapsed).tolist():
                self.publish_range(stamp - reading.ages[sensor], sensor)
            for writer, kind in self._clouds:
                writer.write(kind.of(Header.at(stamp, "base_link"), self._echoes()))
            if self._scan:
                self.publish_scan(stamp)
            if self._bumper:
                self._bumper.write(Bool(self.stand_in.bumper))
            self._published_at, self._heading = reading.time, reading.odometry.heading

    def publish_odometry(self, stamp: float, turn_rate: float) -> None:
        reading, unknown = self.stand_in.reading, [0.0] * 36
        x, y, heading = reading.odometry
        pose = Vector3(x, y), Quaternion(0.0, 0.0, math.sin(heading / 2), math.cos(heading / 2))
        twist = Twist.of(reading.speed, turn_rate)
        message = Odometry(Header.at(stamp, "odom"), "base_link", *pose, unknown, twist, unknown)
        for writer in self._odometry:
            writer.write(message)

    def publish_range(self, stamp: float, sensor: int) -> None:
        sonar, value = self._robot.sonar, self.stand_in.reading.ranges[sensor]
        limits = math.radians(sonar.cone_deg), sonar.min_range, sonar.max_range
        value = math.inf if value >= sonar.max_range else value
        self._sonars[sensor].write(
            RangeWithVariance(Header.at(stamp, f"sonar_{sensor}"), 0, *limits, value)
        )

    def publish_scan(self, stamp: float) -> None:
        """The echoes as the scanner would see them; its other beams meet nothing."""
        topics, ranges, step = (
            self._robot.topics,
            self.stand_in.reading.ranges,
            math.tau / SCAN_BEAMS,
        )
        points = self._echoes() - complex(topics.scan_x, topics.scan_y)
        points = points[ranges < self._robot.sonar.max_range] * np.exp(
            -1j * math.radians(topics.scan_angle_deg)
        )
        beams = np.full(SCAN_BEAMS, math.inf)
        np.minimum.at(beams, np.rint(np.angle(points) / step).astype(int), abs(points))
        sweep = 0.0, math.tau - step, step, 0.0, PUBLISHING_PERIOD
        self._scan.write(LaserScan(Header.at(stamp, "laser"), *sweep, 0.0, 200.0, beams.tolist()))

    def close(self) -> None:
        self._node.close()

    def _echoes(self) -> NDArray[np.complex128]:
        """For each sensor, the point on its axis at its range, in the robot's frame."""
        x, y, axis = self._robot.mounts.T
        return x + 1j * y + self.stand_in.reading.ranges * np.exp(1j * axis)
