"""A simulated robot behind the ROS 2 topics of its robot file."""

import math
import time

import numpy as np
from cyclonedds.pub import DataWriter

from sonargym.compiled import Points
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
from sonargym.robots.hardware.simulated_robot import SimulatedRobot

SCAN_BEAMS = 720
PUBLISHING_PERIOD = 0.05  # s between messages, or half a control period if that is less


class Ros2Server:
    """Obeys `cmd_vel`, and publishes every topic that the robot file names.

    Args:
        address: It keeps to loopback unless the host is 0.0.0.0.
        simulated: The simulated robot, whose description has the address's topics in it.

    Attributes:
        address: The address for a client to connect to.
    """

    def __init__(self, address: Address, simulated: SimulatedRobot) -> None:
        self.simulated = simulated
        self._robot = simulated.robot
        topics = self._robot.topics
        on_loopback = address.host != EVERYWHERE
        node = Node(topics, on_loopback)
        self._node = node

        options = address.topics | {"domain": node.domain}
        query = "&".join(f"{name}={value}" for name, value in options.items())
        self.address = f"ros2://{LOOPBACK}?{query}" if on_loopback else f"ros2?{query}"

        command_kind = TwistStamped if topics.stamped else Twist
        self._commands = node.subscribe(topics.absolute(topics.cmd_vel), command_kind)
        self._odometry = [node.advertise(topics.absolute(name), Odometry) for name in topics.odom]
        self._bumper: DataWriter | None = None
        if topics.bumper:
            self._bumper = node.advertise(topics.absolute(topics.bumper), Bool)
        self._scan: DataWriter | None = None
        if topics.scan:
            self._scan = node.advertise(topics.absolute(topics.scan), LaserScan, reliable=False)
        self._clouds: list[tuple[DataWriter, type[PointCloud | PointCloud2]]] = []
        for name in topics.cloud or ():
            kind = PointCloud2 if name.endswith("2") else PointCloud  # as Pioneer drivers name them
            self._clouds.append((node.advertise(topics.absolute(name), kind), kind))
        names = topics.range_topics(len(simulated.reading.ranges))
        self._sonars = [node.advertise(name, RangeWithVariance, reliable=False) for name in names]

        self._published_at = -math.inf  # s, on the simulation's clock
        self._published_heading = 0.0  # rad

    def spin(self) -> None:
        """Wait a moment, obey the latest command, and publish what is due."""
        time.sleep(0.01)
        for message in messages(self._commands):
            twist = getattr(message, "twist", message)
            self.simulated.command(twist.linear.x, twist.angular.z)
        self.simulated.catch_up()
        reading = self.simulated.reading
        elapsed = reading.time - self._published_at
        if elapsed < min(PUBLISHING_PERIOD, self._robot.period / 2):
            return
        stamp = time.time() - self.simulated.lag
        self.publish_odometry(stamp, (reading.odometry.heading - self._published_heading) / elapsed)
        has_fired = reading.ages[: len(self._sonars)] < elapsed
        for sensor in np.flatnonzero(has_fired).tolist():
            self.publish_range(stamp - reading.ages[sensor], sensor)
        for writer, kind in self._clouds:
            writer.write(kind.of(Header.at(stamp, "base_link"), self._echoes()))
        if self._scan:
            self._scan.write(self._laser_scan(stamp))
        if self._bumper:
            self._bumper.write(Bool(self.simulated.bumper))
        self._published_at = reading.time
        self._published_heading = reading.odometry.heading

    def publish_odometry(self, stamp: float, turn_rate: float) -> None:
        """Publish the latest odometry on each of its topics.

        Args:
            stamp: When it was measured, in seconds since the epoch.
            turn_rate: The rate to state, rad/s.
        """
        reading = self.simulated.reading
        x, y, heading = reading.odometry
        unknown_covariance = [0.0] * 36
        message = Odometry(
            header=Header.at(stamp, "odom"),
            child_frame_id="base_link",
            position=Vector3(x, y),
            orientation=Quaternion(0.0, 0.0, math.sin(heading / 2), math.cos(heading / 2)),
            pose_covariance=unknown_covariance,
            twist=Twist.of(reading.speed, turn_rate),
            twist_covariance=unknown_covariance,
        )
        for writer in self._odometry:
            writer.write(message)

    def publish_range(self, stamp: float, sensor: int) -> None:
        """Publish one sensor's latest range.

        Args:
            stamp: When it was measured, in seconds since the epoch.
            sensor: The sensor's number.
        """
        sonar = self._robot.sonar
        value = self.simulated.reading.ranges[sensor]
        message = RangeWithVariance(
            header=Header.at(stamp, f"sonar_{sensor}"),
            radiation_type=0,  # ultrasound
            field_of_view=math.radians(sonar.cone_deg),
            min_range=sonar.min_range,
            max_range=sonar.max_range,
            range=math.inf if value >= sonar.max_range else value,
        )
        self._sonars[sensor].write(message)

    def close(self) -> None:
        """Leave the ROS graph."""
        self._node.close()

    def _laser_scan(self, stamp: float) -> LaserScan:
        """The echoes as the scanner would see them; its other beams meet nothing."""
        topics = self._robot.topics
        is_echo = self.simulated.reading.ranges < self._robot.sonar.max_range
        points = self._echoes()[is_echo] - complex(topics.scan_x, topics.scan_y)
        points = points * np.exp(-1j * math.radians(topics.scan_angle_deg))
        increment = math.tau / SCAN_BEAMS
        beams = np.rint(np.angle(points) / increment).astype(int)
        lengths = np.full(SCAN_BEAMS, math.inf)
        np.minimum.at(lengths, beams, abs(points))
        return LaserScan(
            header=Header.at(stamp, "laser"),
            angle_min=0.0,
            angle_max=math.tau - increment,
            angle_increment=increment,
            time_increment=0.0,
            scan_time=PUBLISHING_PERIOD,
            range_min=0.0,
            range_max=200.0,
            ranges=lengths.tolist(),
        )

    def _echoes(self) -> Points:
        """For each sensor, the point on its axis at its range, in the robot's frame."""
        x, y, axis = self._robot.mounts.T
        return x + 1j * y + self.simulated.reading.ranges * np.exp(1j * axis)
