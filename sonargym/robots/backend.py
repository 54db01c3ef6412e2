"""The one seam between tasks and whatever moves the robot."""

import math
from pkgutil import resolve_name
from typing import Annotated, Any, NamedTuple, Protocol, runtime_checkable

from sonargym.arguments import OneOf, Seed, check, checked
from sonargym.compiled import Floats
from sonargym.errors import InputError, choose
from sonargym.plane import Pose
from sonargym.robots.description import Robot, RobotLike
from sonargym.worlds.world import World

# The backends import this module, so it knows them only by name, as Gymnasium's registry does.
_SIMULATOR_CLASSES = {
    "bullet": "sonargym.robots.simulators.bullet:BulletBackend",
    "bullet-wheels": "sonargym.robots.simulators.bullet:WheeledBackend",
    "kinematic": "sonargym.robots.simulators.kinematic:KinematicBackend",
}
_HARDWARE_CLASS = "sonargym.robots.hardware.backend:HardwareBackend"
_ADDRESS_MODULE = "sonargym.robots.hardware.address"

SIMULATORS = tuple(_SIMULATOR_CLASSES)
ROBOT_NEEDED = "any robot may answer on ROS 2, and the brake needs its true size and sensors"

Simulator = Annotated[str, OneOf("backend", SIMULATORS)]


class Reading(NamedTuple):
    """What the robot knows after a control period. The arrays are the caller's to keep."""

    ranges: Floats  # m from each sensor; the sensor's max_range if there was no echo
    ages: Floats  # s since each range was measured
    odometry: Pose  # in the frame that the robot started in
    speed: float  # m/s
    bumper: bool  # it touched something in the period
    time: float  # s since the reset


@checked
class Start(NamedTuple):
    """Where a simulator puts the robot, and the seed of its noise."""

    world: World
    pose: Pose  # m and rad, in the world's frame
    seed: Seed


@runtime_checkable
class Backend(Protocol):
    """A simulated or a real robot."""

    @property
    def pose(self) -> Pose | None:
        """The true pose, which only simulators know."""

    def reset(self, start: Start) -> Reading:
        """Begin an episode at rest; returns the first reading.

        Args:
            start: For a simulator. A real robot stays where it is.
        """

    def step(self, speed: float, turn_rate: float) -> Reading:
        """Drive for one control period, within the robot's limits; returns the next reading.

        Args:
            speed: Forwards (m/s).
            turn_rate: To the left (rad/s).
        """

    def close(self) -> None:
        """Stop the motors and let go of the robot. Safe to call twice."""


def checked_command(speed: float, turn_rate: float) -> tuple[float, float]:
    """The arguments of `Backend.step` as floats, or an error if either is no finite number.

    Args:
        speed: Forwards (m/s).
        turn_rate: To the left (rad/s).
    """
    # Finite floats take a short cut, since this runs every period.
    if type(speed) is type(turn_rate) is float and math.isfinite(speed + turn_rate):
        return speed, turn_rate
    return check("speed", speed, float), check("turn_rate", turn_rate, float)


def robot_or_default(backend: str | Backend, robot: RobotLike | None, default: str) -> RobotLike:
    """The robot that was given, or else the default.

    Args:
        backend: As for `make_backend`. One where any robot may answer has no default.
        robot: The user's choice, if any.
        default: The name of a shipped robot.
    """
    if robot is not None:
        return robot
    address = _parse_address(backend) if isinstance(backend, str) else None
    if address and address.needs_robot:
        raise InputError(f"{ROBOT_NEEDED}: pass robot=, a shipped name or your robot's file")
    return default


@checked
def make_backend(name: str | Backend, robot: Robot) -> Backend:
    """A backend that is ready to be reset.

    Args:
        name: One of `SIMULATORS`, a real robot's address, or a backend, which is returned as it is.
        robot: What it simulates or drives.
    """
    if isinstance(name, Backend):
        return name
    address = _parse_address(name)
    if address:
        return resolve_name(_HARDWARE_CLASS)(address, robot)
    name = choose("backend", name, (*SIMULATORS, "ros2", "nomad://HOST"))
    return resolve_name(_SIMULATOR_CLASSES[name])(robot)


def _parse_address(name: str) -> Any:
    """A real robot's `Address`; None if the name is not meant as one."""
    module = resolve_name(_ADDRESS_MODULE)
    return module.Address.parse(name) if module.is_address(name) else None
