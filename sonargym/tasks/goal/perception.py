"""The inputs of goal seeking: the ranges in eight directions, as in the paper, and the goal."""

from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Ints, inline_kernel, kernel, kernel_methods
from sonargym.errors import InputError
from sonargym.records import Record
from sonargym.robots.description import Robot
from sonargym.tasks.goal.episode import GOAL_BEARING, GOAL_DISTANCE
from sonargym.tasks.task import Input

DIRECTIONS = 8
ANGLES_DEG = np.linspace(-90, 90, DIRECTIONS)
RANGE_NAMES = tuple(f"s{direction}" for direction in range(DIRECTIONS))
BEARING, DISTANCE, SPEED = range(DIRECTIONS, DIRECTIONS + 3)  # among the inputs

SECTOR_DEG = 13.0  # a direction takes the shortest range of the sensors within this angle of it
MAX_STAND_IN_DEG = 46.0  # for a direction with no such sensor, the nearest one stands in


def goal_inputs(reach: float) -> tuple[Input, ...]:
    """The inputs, for ranges that count up to `reach` metres."""
    ranges = (
        Input(name, f"the range towards {angle:.1f} degrees, over {reach:g} m")
        for name, angle in zip(RANGE_NAMES, ANGLES_DEG, strict=True)
    )
    return (
        *ranges,
        Input("bearing", "the angle to the goal in radians. Left is positive"),
        Input("distance", "the distance to the goal in m"),
        Input("speed", "the speed in m per second"),
    )


class _Constants(Record):
    per_reach: float  # 1/m
    sensors: int


@kernel_methods
class GoalPerception(NamedTuple):
    """See `Perception`. It has no memory."""

    state: _Constants
    sources: Ints  # pairs of a direction and a sensor that looks that way, shape (n, 2)
    inputs: Floats

    @kernel
    def reset(self) -> None:
        """There is nothing to forget."""

    @inline_kernel
    def update(self, observation: Floats) -> None:
        inputs = self.inputs
        for direction in range(DIRECTIONS):
            inputs[direction] = 1.0
        for pair in range(len(self.sources)):
            direction = self.sources[pair, 0]
            share = observation[self.sources[pair, 1]] * self.state.per_reach
            inputs[direction] = min(inputs[direction], share)
        inputs[BEARING] = observation[GOAL_BEARING]
        inputs[DISTANCE] = observation[GOAL_DISTANCE]
        inputs[SPEED] = observation[self.state.sensors]

    def local_map(self) -> Floats:
        return np.zeros((0, 2, 2))


def build_perception(robot: Robot, reach: float) -> GoalPerception:
    """For ranges that count up to `reach` metres."""
    turns = np.degrees(robot.mounts[:, 2]) - ANGLES_DEG[:, None]
    apart = np.abs((turns + 180) % 360 - 180)
    least = apart.min(axis=1, keepdims=True)
    if least.max() > MAX_STAND_IN_DEG:
        raise InputError(
            f"robot {robot.name!r} has no sensor within 45° of the direction "
            f"{ANGLES_DEG[least.argmax()]:.0f}°, "
            "and a goal seeker has to see ahead and to both sides"
        )
    sources = np.ascontiguousarray(np.argwhere(apart <= np.maximum(least + 1e-6, SECTOR_DEG)))
    constants = _Constants.new(per_reach=1.0 / reach, sensors=len(robot.sonar.sensors))
    return GoalPerception(constants, sources, np.zeros(SPEED + 1))
