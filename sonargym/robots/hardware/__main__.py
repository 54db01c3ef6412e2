"""The guard's process. It stops the robot even if the agent's process freezes or is killed.

It reads lines of JSON. The first has the robot's address and description, and begins an episode.
Each later line is a command for one period, or null to begin again. It answers each with a line,
and ends at an empty line or when its input does.
"""

import json
import os
import signal
import sys
import threading
import time
from contextlib import closing, suppress
from queue import Empty, SimpleQueue

from sonargym.errors import SonargymError
from sonargym.robots.description import Robot
from sonargym.robots.hardware.address import Address
from sonargym.robots.hardware.guard import Guard
from sonargym.robots.hardware.guard_replies import FaultReply, Reply
from sonargym.robots.hardware.link import Link
from sonargym.robots.hardware.link_filter import TICK


def connect(address: Address, robot: Robot) -> Link:
    """An open link to a robot. Each protocol's library is optional, so it is imported on demand.

    Args:
        address: Where the robot is.
        robot: Its description.
    """
    if address.protocol == "ros2":
        from sonargym.robots.hardware.ros2 import Ros2Link

        return Ros2Link(address, robot)
    from sonargym.robots.hardware.nomad import NomadLink

    return NomadLink(address, robot)


def _send(reply: Reply) -> None:
    with suppress(BrokenPipeError):  # the agent's process is gone, so the input has ended too
        os.write(sys.stdout.fileno(), json.dumps(reply).encode() + b"\n")


def _read_requests(requests: SimpleQueue[bytes]) -> None:
    """Queue each line of the input, and an empty one at its end."""
    with open(sys.stdin.fileno(), "rb", closefd=False) as lines:
        for line in lines:
            requests.put(line)
    requests.put(b"")


def _run_guard(guard: Guard, requests: SimpleQueue[bytes], tick: float) -> None:
    """Tick the guard at least every `tick` seconds, and pass it requests until an empty one."""
    while True:
        next_tick = time.monotonic() + tick
        reply = guard.tick()
        if reply:
            _send(reply)
        wait = min(next_tick, guard.due) - time.monotonic()
        try:
            request = requests.get(timeout=max(wait, 0.0))
        except Empty:
            continue
        if not request.strip():
            return
        command = json.loads(request)
        if command:
            guard.drive(*command)
        else:
            guard.begin()


def main() -> None:
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_read_requests, args=(requests,), daemon=True).start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: requests.put(b""))
    first_request = requests.get().strip()
    if not first_request:
        return
    address, description = json.loads(first_request)
    robot = Robot.model_validate(description)
    try:
        with closing(connect(Address.model_validate(address), robot)) as link:
            _run_guard(Guard(robot, link), requests, min(TICK, robot.period / 5))
    except SonargymError as fault:
        _send(FaultReply(fault=str(fault)))


if __name__ == "__main__":
    main()
