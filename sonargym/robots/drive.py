"""How the motors follow a command."""

import math

from sonargym.compiled import kernel
from sonargym.plane import clip
from sonargym.records import Record
from sonargym.robots.description import Robot


class Motors(Record):
    """The limits and delays of a robot's motors."""

    max_speed: float  # m/s
    max_acceleration: float  # m/s²
    max_turn_rate: float  # rad/s
    latency: float  # s until a command takes effect
    steering_lag: float  # s; the time constant of the turn rate


def motor_settings(robot: Robot) -> dict[str, float]:
    """The fields of `Motors`, by name.

    Args:
        robot: The description to take them from.
    """
    return {name: getattr(robot, name) for name in Motors.__annotations__}


@kernel
def follow_command(
    motors: Motors,
    speed: float,
    turn_rate: float,
    wanted_speed: float,
    wanted_turn_rate: float,
    seconds: float,
) -> tuple[float, float, float, float]:
    """Hold a command for a while.

    The speed changes evenly, within `max_acceleration`. The turn rate changes at once, unless there
    is a `steering_lag`.

    Args:
        motors: The limits.
        speed: At the start (m/s).
        turn_rate: At the start (rad/s).
        wanted_speed: The command (m/s).
        wanted_turn_rate: The command (rad/s).
        seconds: How long it is held.

    Returns:
        The distance (m) and the turn (rad) in that time, and the speed and turn rate at its end.
    """
    change = motors.max_acceleration * seconds
    new_speed = clip(wanted_speed, speed - change, speed + change)
    distance = 0.5 * (speed + new_speed) * seconds
    turn = wanted_turn_rate * seconds
    if motors.steering_lag == 0.0:
        return distance, turn, new_speed, wanted_turn_rate
    settled = (wanted_turn_rate - turn_rate) * -math.expm1(-seconds / motors.steering_lag)
    return distance, turn - settled * motors.steering_lag, new_speed, turn_rate + settled
