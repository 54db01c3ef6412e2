"""The one seam between tasks and whatever moves the robot."""

import math
from typing import Annotated, NamedTuple, Protocol, runtime_checkable

from sonargym.arguments import OneOf, Seed, check, checked
from sonargym.compiled import Floats
from sonargym.errors import InputError, choose
from sonargym.plane import Pose
from sonargym.robots.description import Robot, RobotLike
from sonargym.robots.hardware.address import Address, is_address
from sonargym.worlds.world import World

SIMULATORS = ("bullet", "bullet-wheels", "kinematic")
ROBOT_NEEDED = "any robot may answer on ROS 2, and the brake needs its true size and sensors"

Simulator = Annotated[str, OneOf("backend", SIMULATORS)]


class Reading(NamedTuple):
    """What the robot knows after a control period. The arrays are the caller's to keep."""

    ranges: Floats  # m from each sensor; the sensor's max_range if there was no echo
    ages: Floats  # s since each range was measured
    odometry: Pose  # in the frame that the robot started in
    speed: float  # m/s
    bumper: bool
    time: float  # s since the reset


@checked
class Start(NamedTuple):
    """Where a simulator puts the robot, and the seed of its noise."""

    world: World
    pose: Pose
    seed: Seed


@runtime_checkable
class Backend(Protocol):
    @property
    def pose(self) -> Pose | None:
        """The true pose, which only simulators know."""

    def reset(self, start: Start) -> Reading:
        """Begin an episode at rest. A real robot stays where it is."""

    def step(self, speed: float, turn_rate: float) -> Reading:
        """Drive for one control period, in m/s and rad/s, within the robot's limits."""

    def close(self) -> None:
        """Stop the motors and let go of the robot. Safe to call twice."""


def checked_command(speed: float, turn_rate: float) -> tuple[float, float]:
    """The arguments of `step`. Finite floats take a short cut, since this runs every period."""
    if type(speed) is type(turn_rate) is float and math.isfinite(speed + turn_rate):
        return speed, turn_rate
    return check("speed", speed, float), check("turn_rate", turn_rate, float)


def robot_or_default(backend: str | Backend, robot: RobotLike | None, default: str) -> RobotLike:
    """The robot that was given, or else the default, unless any robot may answer at `backend`."""
    if robot is not None:
        return robot
    if isinstance(backend, str) and is_address(backend) and Address.parse(backend).needs_robot:
        raise InputError(f"{ROBOT_NEEDED}: pass robot=, a shipped name or your robot's file")
    return default


@checked
def make_backend(name: str | Backend, robot: Robot) -> Backend:
    """The simulator of that name, the real robot at that address, or a backend that is already made."""
    if isinstance(name, Backend):
        return name
    if is_address(name):
        from sonargym.robots.hardware.backend import HardwareBackend

        return HardwareBackend(Address.parse(name), robot)
    name = choose("backend", name, (*SIMULATORS, "ros2", "nomad://HOST"))
    if name == "kinematic":
        from sonargym.robots.simulators.kinematic import KinematicBackend

        return KinematicBackend(robot)
    from sonargym.robots.simulators.bullet import BulletBackend, WheeledBackend

    return BulletBackend(robot) if name == "bullet" else WheeledBackend(robot)
