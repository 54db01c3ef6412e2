"""What ROS 2's `Range` messages and sonar point clouds mean for a robot's sensors (REP 117)."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from sonargym.compiled import Flags, Floats, Points
from sonargym.robots.description import Robot, Sonar
from sonargym.robots.topics import Topics

if TYPE_CHECKING:
    from sonargym.robots.hardware.ros2_messages import Range

UNITS = "ROS 2 takes metres; does the driver send centimetres or millimetres?"
LIMIT_RATIO = 20.0  # the most that a driver's reach may be off the file's; inches make it 39
BLIND_ZONE = 1.0  # m; a driver whose shortest range is this or more counts in a smaller unit
AIM_TOLERANCE = math.radians(10)  # how far a cloud's point may lie outside its sensor's cone
NO_ECHO_SHARE = 0.99  # of max_range: a cloud's point is there if there was no echo


class BadReading(ValueError):
    """A message that is to be dropped. The text follows the topic's name."""


class Contradiction(ValueError):
    """A message that can't come from the robot described. The text follows the topic's name."""


def means_no_echo(values: ArrayLike, topics: Topics) -> Flags:
    """Which values are a 0 or a NaN that the robot file declares to be no echo.

    Args:
        values: Ranges as the driver sent them.
        topics: The robot file's settings for ROS 2.
    """
    declared = topics.no_echo or ()
    is_declared_zero = np.equal(values, 0) & ("0" in declared)
    is_declared_nan = np.isnan(values) & ("nan" in declared)
    return is_declared_zero | is_declared_nan


def no_echo_advice(values: ArrayLike) -> str:
    """The end of a message that names invalid readings, and the setting that would accept them.

    Args:
        values: The invalid readings. Any that is not NaN is named as 0.
    """
    is_nan = np.isnan(values)
    kinds = []
    if not is_nan.all():
        kinds.append("0")
    if is_nan.any():
        kinds.append("nan")
    advice = f"put `no_echo: [{', '.join(kinds)}]` under ros2 in the robot file"
    return f"{' or '.join(kinds)}; if that means no echo, {advice}"


def check_limits(shortest: float, longest: float, sonar: Sonar, at_most: float) -> None:
    """Raise `Contradiction` if the described sensors can't have the limits that a message states.

    Args:
        shortest: The message's shortest range, m.
        longest: The message's longest range, m.
        sonar: The sensors as the robot file describes them.
        at_most: The longest range that such a driver could plausibly state, m.
    """
    is_near = shortest < min(max(BLIND_ZONE, 3 * sonar.min_range), sonar.max_range)
    is_alike = sonar.max_range / LIMIT_RATIO <= longest <= at_most or longest == math.inf
    if not (is_near and is_alike):
        raise Contradiction(
            f"states limits of {shortest:g} to {longest:g}, but the robot file's sensors reach "
            f"from {sonar.min_range:g} to {sonar.max_range:g} m. {UNITS} "
            "If not, correct the limits in the driver or in the file"
        )


def sonar_range(message: "Range", robot: Robot) -> float:
    """The reading of a `Range`, in metres. +inf is no echo, and -inf too close.

    Raises `BadReading` or `Contradiction` for a message that can't be used.

    Args:
        message: As it arrived.
        robot: The robot's description.
    """
    sonar = robot.sonar
    value = message.range
    check_limits(message.min_range, message.max_range, sonar, LIMIT_RATIO * max(sonar.max_range, 1))
    longest = min(message.max_range, _farthest_echo(sonar))
    if value == -math.inf:
        return sonar.min_range
    is_at_limit = value == message.max_range > message.min_range
    if value == math.inf or is_at_limit or means_no_echo(value, robot.topics):
        return sonar.max_range
    if value == 0 or math.isnan(value):
        raise BadReading(f"reads {no_echo_advice(value)}")
    if value > longest:
        cause = f"reads {value:g}, beyond its limit of {longest:g} m"
        raise BadReading(f"{cause}. {UNITS} For no echo, it should send +inf")
    if value < message.min_range:
        raise BadReading(f"reads {value:g}, below its limit of {message.min_range:g} m")
    return min(max(value, sonar.min_range), sonar.max_range)


def cloud_ranges(points: Points, robot: Robot) -> Floats:
    """Each sensor's range (m), from a cloud whose point i is sensor i's echo in the robot's frame.

    A sensor that has not fired leaves its point at the origin. Raises `BadReading` or
    `Contradiction` for a cloud that can't be used.

    Args:
        points: The cloud, m.
        robot: The robot's description.
    """
    sonar = robot.sonar
    x, y, axis = robot.mounts.T
    if len(points) < len(axis):
        raise BadReading(f"holds {len(points)} points, but the robot has {len(axis)} sensors")
    points = points[: len(axis)]
    lengths = abs(points)
    is_echo = np.isfinite(lengths) & (lengths > 0)
    # Each echo in its own sensor's frame.
    seen = (np.where(is_echo, points, 0) - (x + 1j * y)) * np.exp(-1j * axis)
    farthest = lengths[is_echo].max(initial=0)
    if farthest > _farthest_echo(sonar):
        reach = f"the robot file's sensors reach {sonar.max_range:g} m"
        raise Contradiction(f"holds a point {farthest:g} away, but {reach}. {UNITS}")
    cone_slope = math.tan(math.radians(sonar.cone_deg / 2) + AIM_TOLERANCE)
    is_off_cone = is_echo & (abs(seen.imag) > cone_slope * seen.real + robot.radius / 2)
    if is_off_cone.any():
        sensor = is_off_cone.argmax()
        raise Contradiction(
            f"has point {sensor} at ({points[sensor].real:.2f}, {points[sensor].imag:.2f}), "
            f"where sensor {sensor} of the robot file doesn't look"
        )
    is_missing = ~is_echo & ~np.isinf(lengths) & ~means_no_echo(lengths, robot.topics)
    if is_missing.any():
        cause = f"has no point for sensor {is_missing.argmax()}: are the sonars switched on?"
        raise BadReading(f"{cause} It reads {no_echo_advice(lengths[is_missing])}")
    is_echo &= abs(seen) < NO_ECHO_SHARE * sonar.max_range
    return np.where(is_echo, np.maximum(abs(seen), sonar.min_range), sonar.max_range)


def _farthest_echo(sonar: Sonar) -> float:
    """The most metres that such a sensor could read, even if its file understates its reach."""
    return max(3 * sonar.max_range, 15.0)
