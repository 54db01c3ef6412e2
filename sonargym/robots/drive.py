"""How the motors follow a command."""

import math

from sonargym.compiled import Record, kernel
from sonargym.plane import clip


@kernel
def follow_command(
    drive: Record,
    speed: float,
    turn_rate: float,
    wanted_speed: float,
    wanted_turn_rate: float,
    seconds: float,
) -> tuple[float, float, float, float]:
    """The distance and the turn in that time, and the speed and turn rate at its end.

    The speed changes evenly, within the drive's `max_acceleration`. The turn rate changes at once,
    unless the drive has a `steering_lag`.
    """
    change = drive.max_acceleration * seconds
    new_speed = clip(wanted_speed, speed - change, speed + change)
    distance = 0.5 * (speed + new_speed) * seconds
    turn = wanted_turn_rate * seconds
    if drive.steering_lag == 0.0:
        return distance, turn, new_speed, wanted_turn_rate
    settled = (wanted_turn_rate - turn_rate) * -math.expm1(-seconds / drive.steering_lag)
    return distance, turn - settled * drive.steering_lag, new_speed, turn_rate + settled
