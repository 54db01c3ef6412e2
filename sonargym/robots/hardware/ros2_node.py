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

# Match topics by type name alone, with Fast DDS (1.15) and Cyclone (1.16). Without it, Kilted's data never arrives.
BY_NAME = "<Compatibility><IgnoreTypeInformation>1.15,1.16</IgnoreTypeInformation></Compatibility>"
ON_LOOPBACK = (
    '<General><Interfaces><NetworkInterface address="127.0.0.1" multicast="false"/></Interfaces>'
    "<AllowMulticast>false</AllowMulticast></General>"
    "<Discovery><ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>32</MaxAutoParticipantIndex>"
    '<Peers><Peer Address="127.0.0.1"/></Peers></Discovery>'
)


def configuration(on_loopback: bool) -> str:
    """Cyclone's settings: the user's own with ours on top, unless we or ROS's variables keep to this machine."""
    on_loopback |= os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    on_loopback |= os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").upper() in (
        "LOCALHOST",
        "OFF",
    )
    ours = (
        f'<CycloneDDS><Domain Id="any">{ON_LOOPBACK * on_loopback}{BY_NAME}</Domain></CycloneDDS>'
    )
    theirs = "" if on_loopback else os.environ.get("CYCLONEDDS_URI", "").strip()
    return f"{theirs},{ours}" if theirs else ours


def domain_of(topics: Topics) -> int:
    given = (
        str(os.environ.get("ROS_DOMAIN_ID", "").strip() or 0)
        if topics.domain is None
        else str(topics.domain)
    )
    if not given.isdecimal() or int(given) > 232:
        raise InputError(f"ROS_DOMAIN_ID must be a number from 0 to 232, not {given!r}")
    return int(given)


class Node:
    """Topic names are absolute ROS names."""

    def __init__(self, topics: Topics, on_loopback: bool) -> None:
        self.domain = domain_of(topics)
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
        """Best effort, which every publisher can serve."""
        quality = Qos(Policy.Reliability.BestEffort, Policy.History.KeepLast(depth))
        return DataReader(self._participant, Topic(self._participant, "rt" + name, kind), quality)

    def advertise(self, name: str, kind: type, reliable: bool = True) -> DataWriter:
        reliability = (
            Policy.Reliability.Reliable(duration(milliseconds=20))
            if reliable
            else Policy.Reliability.BestEffort
        )
        quality = Qos(reliability, Policy.History.KeepLast(1))
        return DataWriter(self._participant, Topic(self._participant, "rt" + name, kind), quality)

    def published(self) -> set[tuple[str, str]]:
        """The topics that others publish, each with the short name of its type."""
        return self._others(self._publications)

    def subscribed(self) -> set[tuple[str, str]]:
        return self._others(self._subscriptions)

    def close(self) -> None:
        """Leave the graph now, and not when the garbage is next collected."""
        self._domain.__del__()

    def _others(self, reader: BuiltinDataReader) -> set[tuple[str, str]]:
        return {
            (end.topic_name[2:], end.type_name.rpartition("::")[2].rstrip("_"))
            for end in reader.read(4096)
            if (end.topic_name or "").startswith("rt/")
            and end.participant_key != self._participant.guid
        }


def messages(reader: DataReader) -> list[Any]:
    """What has arrived since the last call."""
    return [message for message in reader.take(16) if message.sample_info.valid_data]
