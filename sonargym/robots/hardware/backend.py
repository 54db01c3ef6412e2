"""The backend of a real robot. All that it does is talk to the guard's process."""

import json
import logging
import os
import subprocess
import sys
import weakref
from contextlib import suppress

import numpy as np

from sonargym.errors import InputError
from sonargym.plane import Pose, step_between
from sonargym.robots.backend import Reading, Start, checked_command
from sonargym.robots.description import Robot
from sonargym.robots.hardware.address import FORMS, NOMAD_SENSORS, Address
from sonargym.robots.hardware.guard_replies import ReadingReply
from sonargym.robots.hardware.link import RobotFault

CLOSING_TIME = 3.0  # s for the guard to stop the robot and end
RING_TOLERANCE_DEG = 10.0  # between a described sensor and the Nomad's sonar of that number


class HardwareBackend:
    """A real robot. After a `RobotFault`, only another `reset` lets it move.

    Args:
        address: Where the robot is. Nothing connects to it before the first `reset`.
        robot: Its description.

    Attributes:
        note: Why the guard slowed or stopped the robot in the last period, if it did.
    """

    pose = None

    def __init__(self, address: Address, robot: Robot) -> None:
        if address.protocol == "nomad" and not (address.host or address.device):
            raise InputError(f"say where the Nomad is: {FORMS}")
        if address.protocol == "nomad" and not address.is_rehearsal:
            _require_nomad_ring(robot)
        self._settings = address.model_dump(), address.fitted(robot).model_dump()
        verb = "listening to" if address.dry_run else "driving"
        self._announcement = (
            f"sonargym: {verb} the robot {robot.name!r} "
            f"(radius {robot.radius:g} m, {len(robot.sonar.sensors)} sensors), "
            f"whose speed cap is {robot.speed_cap:g} m/s"
        )
        self._guard: subprocess.Popen[bytes] | None = None
        self.note = ""

    def reset(self, start: Start) -> Reading:
        """Connect if need be, come to rest, and return the first reading once it is fresh.

        Args:
            start: Unused, since a real robot stays where it is.
        """
        if self._guard:
            reply = self._ask(None)
        else:
            self._launch_guard()
            reply = self._ask(self._settings)
        self._origin = Pose(*reply["odometry"])
        return self._reading(reply)

    def step(self, speed: float, turn_rate: float) -> Reading:
        """Drive for one control period, and return the reading at its end.

        Args:
            speed: Forwards, m/s.
            turn_rate: To the left, rad/s.
        """
        return self._reading(self._ask(checked_command(speed, turn_rate)))

    def close(self) -> None:
        """Stop the robot and disconnect. Safe to call twice."""
        if self._guard:
            self._guard = None
            self._finalizer()

    def _launch_guard(self) -> None:
        """Start the guard's process, out of reach of the terminal's Ctrl-C and Ctrl-Z."""
        logging.getLogger("sonargym").warning(self._announcement)
        self._guard = subprocess.Popen(
            [sys.executable, "-P", "-m", __package__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,
        )
        self._finalizer = weakref.finalize(self, _end_guard, self._guard)

    def _ask(self, request: object) -> ReadingReply:
        """Send the guard a request, and wait for its reading. Any failure stops the robot."""
        guard = self._guard
        if not (guard and guard.stdin and guard.stdout):
            raise RobotFault("the robot was stopped; call reset() to drive again")
        try:
            with suppress(BrokenPipeError):  # a guard that has ended may have left a fault to read
                guard.stdin.write(json.dumps(request).encode() + b"\n")
                guard.stdin.flush()
            line = guard.stdout.readline()
            if not line:
                raise RobotFault("the process that guards the robot has ended")
            reply = json.loads(line)
            if "fault" in reply:
                raise RobotFault(reply["fault"])
        except BaseException:
            self.close()
            raise
        return reply

    def _reading(self, reply: ReadingReply) -> Reading:
        self.note = reply["note"]
        return Reading(
            ranges=np.array(reply["ranges"]),
            ages=np.array(reply["ages"]),
            odometry=step_between(self._origin, Pose(*reply["odometry"])),
            speed=reply["speed"],
            bumper=reply["bumper"],
            time=reply["time"],
        )


def _require_nomad_ring(robot: Robot) -> None:
    """Refuse a description whose sensors don't face as a Nomad's do.

    Ranges come by number, so the safety filter would place the echoes in the wrong directions.
    """
    for number, sensor in enumerate(robot.sonar.sensors):
        facing = 360 * number / NOMAD_SENSORS
        if abs((sensor.angle_deg - facing + 180) % 360 - 180) > RING_TOLERANCE_DEG:
            raise InputError(
                f"a Nomad's sonar {number} faces {facing:g}°, "
                f"but that of the robot {robot.name!r} faces {sensor.angle_deg:g}°; "
                "pass --robot nomad200, or your Nomad's own file"
            )


def _end_guard(guard: subprocess.Popen[bytes]) -> None:
    """Have the guard stop the robot and end."""
    with suppress(BrokenPipeError), guard:
        try:
            guard.communicate(b"\n", CLOSING_TIME)
        except subprocess.TimeoutExpired:
            guard.kill()
