"""Joining a ROS 2 graph through Cyclone DDS, with no ROS installation."""

import os
from typing import Any

from cyclonedds.builtin import (
    BuiltinDataReader,
    BuiltinTopicDcpsPublication,
    BuiltinTopicDcpsSubscription,
)
from cyclonedds.core import DDSException, Policy, Qos
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from cyclonedds.util import duration

from sonargym.errors import InputError
from sonargym.robots.hardware.link import RobotFault
from sonargym.robots.topics import Topics

MAX_DOMAIN = 232

# Match topics by type name alone, with Fast DDS (vendor 1.15) and Cyclone (vendor 1.16).
# Without this, data from ROS 2 Kilted never arrives.
BY_NAME = "<Compatibility><IgnoreTypeInformation>1.15,1.16</IgnoreTypeInformation></Compatibility>"
ON_LOOPBACK = (
    '<General><Interfaces><NetworkInterface address="127.0.0.1" multicast="false"/></Interfaces>'
    "<AllowMulticast>false</AllowMulticast></General>"
    "<Discovery><ParticipantIndex>auto</ParticipantIndex>"
    "<MaxAutoParticipantIndex>32</MaxAutoParticipantIndex>"
    '<Peers><Peer Address="127.0.0.1"/></Peers></Discovery>'
)


def configuration(on_loopback: bool) -> str:
    """Cyclone's settings: the user's own with ours on top, or ours alone on loopback.

    Args:
        on_loopback: Whether to keep to this machine. ROS's own variables can also demand that.
    """
    discovery_range = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").upper()
    is_localhost_only = os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    if on_loopback or is_localhost_only or discovery_range in ("LOCALHOST", "OFF"):
        return _for_any_domain(ON_LOOPBACK + BY_NAME)
    ours = _for_any_domain(BY_NAME)
    theirs = os.environ.get("CYCLONEDDS_URI", "").strip()
    return f"{theirs},{ours}" if theirs else ours


def _for_any_domain(settings: str) -> str:
    return f'<CycloneDDS><Domain Id="any">{settings}</Domain></CycloneDDS>'


def _domain_id(topics: Topics) -> int:
    """The robot file's domain, or else that of ROS_DOMAIN_ID, or else 0."""
    if topics.domain is None:
        given = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0"
    else:
        given = str(topics.domain)
    if not given.isdecimal() or int(given) > MAX_DOMAIN:
        raise InputError(f"ROS_DOMAIN_ID must be a number from 0 to {MAX_DOMAIN}, not {given!r}")
    return int(given)


class Node:
    """A participant in a ROS 2 graph.

    Args:
        topics: The robot file's settings for ROS 2, which may name the domain.
        on_loopback: Whether to keep to this machine.
    """

    def __init__(self, topics: Topics, on_loopback: bool) -> None:
        self.domain = _domain_id(topics)
        try:
            self._domain = Domain(self.domain, configuration(on_loopback))
            self._participant = DomainParticipant(self.domain)
        except (DDSException, UnicodeError) as error:
            raise RobotFault(
                f"can't join ROS 2 domain {self.domain}; check CYCLONEDDS_URI: {error}"
            ) from None
        self._publications = BuiltinDataReader(self._participant, BuiltinTopicDcpsPublication)
        self._subscriptions = BuiltinDataReader(self._participant, BuiltinTopicDcpsSubscription)

    def subscribe(self, name: str, kind: type, depth: int = 1) -> DataReader:
        """A best-effort reader, which every publisher can serve.

        Args:
            name: The topic's absolute ROS name.
            kind: The message's class.
            depth: How many unread messages to keep.
        """
        quality = Qos(Policy.Reliability.BestEffort, Policy.History.KeepLast(depth))
        return DataReader(self._participant, Topic(self._participant, "rt" + name, kind), quality)

    def advertise(self, name: str, kind: type, reliable: bool = True) -> DataWriter:
        """A writer that keeps only its latest message.

        Args:
            name: The topic's absolute ROS name.
            kind: The message's class.
            reliable: Whether a lost message is sent again.
        """
        if reliable:
            reliability = Policy.Reliability.Reliable(duration(milliseconds=20))
        else:
            reliability = Policy.Reliability.BestEffort
        quality = Qos(reliability, Policy.History.KeepLast(1))
        return DataWriter(self._participant, Topic(self._participant, "rt" + name, kind), quality)

    def published(self) -> set[tuple[str, str]]:
        """The topics that others publish, each with the short name of its type."""
        return self._others(self._publications)

    def subscribed(self) -> set[tuple[str, str]]:
        """The topics that others subscribe to, each with the short name of its type."""
        return self._others(self._subscriptions)

    def close(self) -> None:
        """Leave the graph now, and not when the garbage is next collected."""
        self._domain.__del__()

    def _others(self, reader: BuiltinDataReader) -> set[tuple[str, str]]:
        topics = set()
        for endpoint in reader.read(4096):
            is_ros_topic = (endpoint.topic_name or "").startswith("rt/")
            if is_ros_topic and endpoint.participant_key != self._participant.guid:
                short_type = endpoint.type_name.rpartition("::")[2].rstrip("_")
                topics.add((endpoint.topic_name.removeprefix("rt"), short_type))
        return topics


def messages(reader: DataReader) -> list[Any]:
    """The messages that have arrived since the last call, oldest first.

    Args:
        reader: From `Node.subscribe`.
    """
    return [message for message in reader.take(16) if message.sample_info.valid_data]
