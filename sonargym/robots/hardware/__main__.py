"""The guard's process. It stops the robot even if the agent's process freezes or is killed.

It reads lines of JSON: the robot and its address, which begins the first episode; then a command for
each period, or null to begin again. It answers each with a line, and ends at an empty line or
when its input does.
"""

import json
import os
import signal
import sys
import threading
import time
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import Any

from sonargym.errors import SonargymError
from sonargym.robots.description import Robot
from sonargym.robots.hardware.address import Address
from sonargym.robots.hardware.guard import Guard
from sonargym.robots.hardware.link import Link
from sonargym.robots.hardware.link_filter import TICK


def connect(address: Address, robot: Robot) -> Link:
    if address.protocol == "ros2":
        from sonargym.robots.hardware.ros2 import Ros2Link

        return Ros2Link(address, robot)
    from sonargym.robots.hardware.nomad import NomadLink

    return NomadLink(address, robot)


def answer(message: dict[str, Any]) -> None:
    with suppress(BrokenPipeError):  # then the input has ended too
        os.write(sys.stdout.fileno(), json.dumps(message).encode() + b"\n")


def keep_guard(guard: Guard, requests: SimpleQueue[bytes], tick: float) -> None:
    while True:
        next_tick = time.monotonic() + tick
        if message := guard.tick():
            answer(message)
        try:
            request = requests.get(timeout=max(min(next_tick, guard.due) - time.monotonic(), 0.0))
        except Empty:
            continue
        if not request.strip():
            return
        if command := json.loads(request):
            guard.drive(*command)
        else:
            guard.begin()


def main() -> None:
    requests: SimpleQueue[bytes] = SimpleQueue()

    def read() -> None:
        with open(sys.stdin.fileno(), "rb", closefd=False) as lines:
            for line in lines:
                requests.put(line)
        requests.put(b"")

    threading.Thread(target=read, daemon=True).start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: requests.put(b""))
    if settings := requests.get().strip():
        address, described = json.loads(settings)
        robot = Robot.model_validate(described)
        try:
            with closing(connect(Address.model_validate(address), robot)) as link:
                keep_guard(Guard(robot, link), requests, min(TICK, robot.period / 5))
        except SonargymError as fault:
            answer({"fault": str(fault)})


if __name__ == "__main__":
    main()
