"""How an action, or a policy's outputs, stand for a command: a speed and a turn rate."""

import math
from typing import NamedTuple

from sonargym.compiled import kernel
from sonargym.plane import clip
from sonargym.records import Record
from sonargym.robots.description import Robot


class Output(NamedTuple):
    """A value x of it asks for `carry * present + gain * x`, in m/s or rad/s."""

    meaning: str
    gain: float
    carry: float = 0.0


def speed_outputs(robot: Robot, top_speed: float) -> dict[str, Output]:
    """The ways to ask for a speed, by name, for a task with that top speed (m/s)."""
    acceleration = robot.max_acceleration
    meaning = f"the acceleration, over {acceleration:g} m per second squared"
    return {
        "LA": Output(meaning, acceleration * robot.period, carry=1.0),
        "throttle": Output(f"the speed, over {top_speed:g} m per second", top_speed),
        "speed": Output("the speed in m per second", 1.0),
    }


def turn_outputs(robot: Robot) -> dict[str, Output]:
    """The ways to ask for a turn rate, by name."""
    share = f"the turn rate, over {robot.max_turn_rate_deg:g} degrees per second"
    return {
        "AV": Output(f"{share}. Left is positive", robot.max_turn_rate),
        "turn": Output("the turn rate in degrees per second. Left is positive", math.radians(1)),
    }


class Actuation(Record):
    """What a task's actions mean; see `Output`."""

    carry: float
    gain: float  # m/s
    top_speed: float  # m/s
    max_turn_rate: float  # rad/s


@kernel
def command_for(
    actuation: Actuation, speed: float, forward: float, turn: float
) -> tuple[float, float]:
    """The speed (m/s) and turn rate (rad/s) that an action asks for.

    Args:
        speed: The measured speed, m/s.
        forward: The action's first number, in [-1, 1].
        turn: Its second, in [-1, 1].
    """
    wanted = actuation.carry * speed + actuation.gain * forward
    return clip(wanted, 0.0, actuation.top_speed), turn * actuation.max_turn_rate
