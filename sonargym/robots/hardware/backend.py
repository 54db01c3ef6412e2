"""The backend of a real robot. All that it does is talk to the guard's process."""

import json
import logging
import os
import subprocess
import sys
import weakref
from contextlib import suppress
from typing import Any

import numpy as np

from sonargym.errors import InputError
from sonargym.plane import Pose, step_between
from sonargym.robots.backend import Reading, Start, checked_command
from sonargym.robots.description import Robot
from sonargym.robots.hardware.address import FORMS, NOMAD_SENSORS, Address
from sonargym.robots.hardware.link import RobotFault

CLOSING_TIME = 3.0  # s for the guard to stop the robot and end
RING_TOLERANCE_DEG = 10.0


class HardwareBackend:
    """`reset` connects, and waits for fresh data. After a `RobotFault`, only another `reset` lets the robot move."""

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
        self.note = ""  # why the guard slowed or stopped the robot in the last period, if it did

    def reset(self, start: Start) -> Reading:
        message = self._ask(None if self._guard else self._launch())
        self._origin = Pose(*message["odometry"])
        return self._reading(message)

    def step(self, speed: float, turn_rate: float) -> Reading:
        return self._reading(self._ask(checked_command(speed, turn_rate)))

    def close(self) -> None:
        if self._guard:
            self._guard = None
            self._dismiss()

    def _launch(self) -> object:
        """Start the guard, out of reach of the terminal's Ctrl-C and Ctrl-Z; returns its first request."""
        logging.getLogger("sonargym").warning(self._announcement)
        self._guard = subprocess.Popen(
            [sys.executable, "-P", "-m", __package__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,
        )
        self._dismiss = weakref.finalize(self, _dismiss, self._guard)
        return self._settings

    def _ask(self, request: object) -> dict[str, Any]:
        guard = self._guard
        if not (guard and guard.stdin and guard.stdout):
            raise RobotFault("the robot was stopped; call reset() to drive again")
        try:
            with suppress(BrokenPipeError):  # its last words are still to be read
                guard.stdin.write(json.dumps(request).encode() + b"\n")
                guard.stdin.flush()
            message = json.loads(
                guard.stdout.readline()
                or '{"fault": "the process that guards the robot has ended"}'
            )
            if "fault" in message:
                raise RobotFault(message["fault"])
        except BaseException:
            self.close()
            raise
        return message

    def _reading(self, message: dict[str, Any]) -> Reading:
        self.note = message["note"]
        odometry = step_between(self._origin, Pose(*message["odometry"]))
        ranges, ages = np.array(message["ranges"]), np.array(message["ages"])
        return Reading(ranges, ages, odometry, message["speed"], message["bumper"], message["time"])


def _require_nomad_ring(robot: Robot) -> None:
    """Ranges come by number, so with another robot's description the brake would listen the wrong way."""
    for number, sensor in enumerate(robot.sonar.sensors):
        facing = 360 * number / NOMAD_SENSORS
        if abs((sensor.angle_deg - facing + 180) % 360 - 180) > RING_TOLERANCE_DEG:
            raise InputError(
                f"a Nomad's sonar {number} faces {facing:g}°, but that of the robot {robot.name!r} faces "
                f"{sensor.angle_deg:g}°; pass --robot nomad200, or your Nomad's own file"
            )


def _dismiss(guard: subprocess.Popen[bytes]) -> None:
    """Have the guard stop the robot and end."""
    with suppress(BrokenPipeError), guard:
        try:
            guard.communicate(b"\n", CLOSING_TIME)
        except subprocess.TimeoutExpired:
            guard.kill()
