"""Publishing velocity commands to a ROS 2 robot, in the message type that it subscribes to."""

import time
from contextlib import suppress

from cyclonedds.core import DDSException
from cyclonedds.pub import DataWriter
from cyclonedds.util import duration

from sonargym.robots.hardware.link import Command
from sonargym.robots.hardware.ros2_clock import RobotClock
from sonargym.robots.hardware.ros2_messages import Header, Twist, TwistStamped
from sonargym.robots.hardware.ros2_node import Node
from sonargym.robots.topics import Topics


class CommandPublisher:
    """Advertises `cmd_vel` once its type is known, from the robot file or from a subscriber.

    Args:
        node: Our place in the ROS graph.
        topics: The robot's topics.
        clock: The robot's clock, to stamp commands by.
    """

    def __init__(self, node: Node, topics: Topics, clock: RobotClock) -> None:
        self._node = node
        self._topic = topics.absolute(topics.cmd_vel)
        self._is_stamped = topics.stamped  # None until a subscriber shows which type it reads
        self._clock = clock
        self._writer: DataWriter | None = None

    def send(self, command: Command) -> str:
        """Publish a command. Returns why the robot can't hear it, or "" if it can.

        Args:
            command: A speed (m/s) and a turn rate (rad/s), or None for a stop.
        """
        if self._is_stamped is None:
            kinds = {kind for name, kind in self._node.subscribed() if name == self._topic}
            if kinds >= {"Twist", "TwistStamped"}:
                return f"{self._topic} is read both as Twist and as TwistStamped; set ros2.stamped"
            if not kinds:
                return self._no_subscriber()
            self._is_stamped = "TwistStamped" in kinds
        kind = TwistStamped if self._is_stamped else Twist
        if self._writer is None:
            self._writer = self._node.advertise(self._topic, kind)
        twist = Twist.of(*(command or (0.0, 0.0)))
        header = Header.at(time.monotonic() - self._clock.offset, "base_link")
        self._writer.write(TwistStamped(header, twist) if self._is_stamped else twist)
        if self._writer.get_publication_matched_status().current_count:
            return ""
        return f"{self._no_subscriber()} as {kind.__name__}"

    def close(self) -> None:
        """Stop the robot, if it has ever been sent a command."""
        if self._writer is not None:
            with suppress(DDSException):
                self.send(None)
                self._writer.wait_for_acks(duration(milliseconds=300))
                self.send(None)

    def _no_subscriber(self) -> str:
        return f"no link: nothing in domain {self._node.domain} subscribes to {self._topic}"
