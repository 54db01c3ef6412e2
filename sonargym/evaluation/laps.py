"""The referee of a lap."""

import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Record, kernel, layout, new_record
from sonargym.controllers.setup import WallSetup
from sonargym.envs.wall_following import lap_step_limit
from sonargym.plane import Pose, length
from sonargym.worlds.circuit import Circuit

OUTCOMES = ("running", "completed", "collision", "stall", "timeout", "error")
RUNNING, COMPLETED, COLLISION, STALL, TIMEOUT, ERROR = range(len(OUTCOMES))

# Metres, at the Nomad's scale:
START_LINE_REACH = 1.0
CIRCUIT_REACH = 1.5
STALL_DISTANCE = 0.5
STALL_SECONDS = 15.0

LAP = layout("scale period x y cos sin driven", "steps")


class Referee(NamedTuple):
    circuit: Circuit
    lap: Record  # the start line, and how far the run has come
    path: Floats  # a row of x and y for each step that the time limit allows


def build_referee(circuit: Circuit, setup: WallSetup) -> Referee:
    lap = new_record(LAP, scale=setup.scale.reach, period=setup.robot.period)
    return Referee(circuit, lap, np.zeros((lap_step_limit(circuit, setup) + 1, 2)))


@kernel
def begin_lap(referee: Referee, start: Pose) -> None:
    """The start line goes through `start`, square to its heading."""
    lap = referee.lap
    lap.x, lap.y, lap.cos, lap.sin = (
        start.x,
        start.y,
        math.cos(start.heading),
        math.sin(start.heading),
    )
    lap.driven, lap.steps = 0.0, 0
    referee.path[0, 0], referee.path[0, 1] = start.x, start.y


@kernel
def judge(referee: Referee, pose: Pose, bumped: bool) -> int:
    """The run's outcome after one more step."""
    lap, path = referee.lap, referee.path
    x, y = path[lap.steps, 0], path[lap.steps, 1]
    lap.steps += 1
    path[lap.steps, 0], path[lap.steps, 1] = pose.x, pose.y
    lap.driven += length(pose.x - x, pose.y - y)
    if bumped:
        return COLLISION
    if (
        lap.driven >= 0.5 * referee.circuit.length
        and _crosses_line(lap, x, y, pose)
        and _has_covered(referee)
    ):
        return COMPLETED
    if has_stalled(path, lap.steps, lap.period, lap.scale):
        return STALL
    return TIMEOUT if lap.steps + 1 == len(path) else RUNNING


@kernel
def has_stalled(path: Floats, step: int, period: float, scale: float) -> bool:
    """Whether the robot has stayed near where it was STALL_SECONDS before that step.

    A row of `path` starts with x and y.
    """
    then = step - round(STALL_SECONDS / period)
    if then < 0:
        return False
    for row in range(step, then, -1):
        if (
            length(path[row, 0] - path[then, 0], path[row, 1] - path[then, 1])
            > STALL_DISTANCE * scale
        ):
            return False
    return True


@kernel
def _crosses_line(lap: Record, x: float, y: float, pose: Pose) -> bool:
    before = (x - lap.x) * lap.cos + (y - lap.y) * lap.sin
    after = (pose.x - lap.x) * lap.cos + (pose.y - lap.y) * lap.sin
    if not before < 0.0 <= after:
        return False
    share = before / (before - after)
    return (
        length(x + share * (pose.x - x) - lap.x, y + share * (pose.y - y) - lap.y)
        <= START_LINE_REACH * lap.scale
    )


@kernel
def _has_covered(referee: Referee) -> bool:
    """Whether the path came within reach of every point of the circuit."""
    points, path, steps = referee.circuit.points, referee.path, referee.lap.steps + 1
    step = 0
    for index in range(len(points)):
        tried = 0
        while (
            length(path[step, 0] - points[index, 0], path[step, 1] - points[index, 1])
            > CIRCUIT_REACH * referee.lap.scale
        ):
            step, tried = (step + 1) % steps, tried + 1
            if tried == steps:
                return False
    return True
