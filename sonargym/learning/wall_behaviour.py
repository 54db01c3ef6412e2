"""Wall following as a behaviour: the paper's Table I and eqs. 8 to 11."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Annotated

import numpy as np
from numpy import float32

from sonargym.arguments import Within, checked
from sonargym.compiled import Floats, simd_kernel
from sonargym.controllers.fuzzy import Variable
from sonargym.errors import InputError
from sonargym.learning.behaviour import Behaviour
from sonargym.records import Record
from sonargym.tasks.wall.perception.inputs import DQ, INPUT_BOUNDS, LV, OR, RD
from sonargym.tasks.wall.task import WallSetup

INPUTS = (
    Variable("RD", *INPUT_BOUNDS[RD], ("L", "M", "H", "VH")),
    Variable("DQ", *INPUT_BOUNDS[DQ], ("L", "H")),
    Variable("OR", *INPUT_BOUNDS[OR], ("HL", "LL", "Z", "LR", "HR")),
    Variable("LV", *INPUT_BOUNDS[LV], ("L", "H")),
)
OUTPUTS = (
    Variable("LA", -1.0, 1.0, ("VHB", "HB", "MB", "SB", "Z", "SA", "MA", "HA", "VHA")),
    Variable("AV", -1.0, 1.0, ("VHR", "HR", "MR", "SR", "Z", "SL", "ML", "HL", "VHL")),
)

# For RD, DQ, OR (degrees), LV, LA and AV.
PRECISIONS = (0.25, 0.5, 7.5, 0.2, 0.125, 0.05)  # Table I: 5,070 examples
FINE_PRECISIONS = (0.2, 0.25, 5.0, 0.125, 0.125, 0.05)  # Table IV: 24,624 examples
GRANULARITIES = tuple(len(variable.labels) for variable in INPUTS + OUTPUTS)  # Table I
FINE_GRANULARITIES = (7, 2, 7, 3, 9, 9)  # Table VI
FINE_LABELS = {("RD", 7): "VL L M H VH EH UH", ("OR", 7): "HL ML LL Z LR MR HR", ("LV", 3): "L M H"}

HORIZON_PERIODS = 2.4  # the shortest horizon; the Nomad takes this long to reach top speed


class ModelConstants(Record):
    """What the one-step model and the score need to know of the task."""

    turn: float32  # rad that the robot can turn over the horizon
    gain: float32  # top speeds that it can gain over the horizon
    travel: float32  # wall distances that it can drive over the horizon
    distance_weight: float32  # score per wall distance off the reference
    speed_weight: float32  # score per top speed not reached
    angle_weight: float32  # score per rad off the wall's direction


@checked
def wall_behaviour(
    setup: WallSetup,
    precisions: Sequence[float] = PRECISIONS,
    granularities: Sequence[Annotated[int, Within(2, 99)]] = GRANULARITIES,
) -> Behaviour:
    """The behaviour. An action is scored by the state after the time it takes to reach top speed.

    Args:
        setup: The task, with its robot, wall distance and top speed.
        precisions: The steps between the examples' values, for RD, DQ, OR (degrees), LV, LA and AV.
        granularities: The number of labels of each of those.
    """
    if len(granularities) != len(GRANULARITIES):
        raise InputError(
            "give a number of labels for each of RD, DQ, OR, LV, LA, AV; "
            f"there are {len(granularities)}"
        )
    variables = tuple(map(_with_labels, INPUTS + OUTPUTS, granularities))
    robot = setup.robot
    horizon = max(setup.top_speed / robot.max_acceleration, HORIZON_PERIODS * robot.period)
    constants = ModelConstants.new(
        turn=min(robot.max_turn_rate * horizon, math.pi / 2),
        gain=robot.max_acceleration * horizon / setup.top_speed,
        travel=setup.top_speed * horizon / setup.wall_distance,
    )
    behaviour = Behaviour(
        variables[: len(INPUTS)],
        variables[len(INPUTS) :],
        tuple(precisions),
        model=np.vectorize(partial(_model, constants)),
        score=np.vectorize(partial(_score, constants)),
        kernel=partial(_fill_scores, constants),
    )
    constants["distance_weight"] = 100 / precisions[RD]  # now that the precisions are checked
    constants["speed_weight"] = 10 / precisions[LV]
    constants["angle_weight"] = 1 / math.radians(precisions[OR])
    return behaviour


def _with_labels(variable: Variable, count: int) -> Variable:
    """The variable with that many labels: the paper's, or else numbered from the lowest."""
    if count == len(variable.labels):
        return variable
    names = FINE_LABELS.get((variable.name, count), "").split()
    if not names:
        names = [f"L{k + 1}" for k in range(count)]
    return variable._replace(labels=tuple(names))


@simd_kernel
def _model(
    constants: ModelConstants,
    distance: float32,
    quotient: float32,
    degrees: float32,
    speed: float32,
    acceleration: float32,
    turn: float32,
) -> tuple[float32, float32, float32]:
    """After the horizon: RD less its reference, OR in radians, and LV."""
    zero = float32(0.0)
    half = float32(0.5)
    one = float32(1.0)
    reference = min(one, half * distance * (one + quotient))
    angle = degrees * float32(np.pi / 180)
    new_speed = min(max(speed + constants.gain * acceleration, zero), one)
    new_angle = angle - constants.turn * turn
    mean_angle = half * (angle + new_angle)
    offset = distance - reference - new_speed * constants.travel * _sine(mean_angle)
    return offset, new_angle, new_speed


@simd_kernel
def _score(constants: ModelConstants, offset: float32, angle: float32, speed: float32) -> float32:
    """Eqs. 8 to 11."""
    return (
        constants.distance_weight * abs(offset)
        + constants.speed_weight * (float32(1.0) - speed)
        + constants.angle_weight * abs(angle)
    )


@simd_kernel
def _fill_scores(
    constants: ModelConstants, states: Floats, actions: Floats, scores: Floats
) -> None:
    for row in range(len(states)):
        state = states[row, RD], states[row, DQ], states[row, OR], states[row, LV]
        accelerations = actions[0, row]
        turns = actions[1, row]
        row_scores = scores[row]
        for column in range(len(row_scores)):
            after = _model(constants, *state, accelerations[column], turns[column])
            row_scores[column] = _score(constants, *after)


@simd_kernel
def _sine(angle: float32) -> float32:
    """A Taylor series, which unlike `math.sin` vectorises. It is within 4e-6 up to π/2."""
    square = angle * angle
    series = float32(-1 / 5040) + square * float32(1 / 362880)
    series = float32(-1 / 6) + square * (float32(1 / 120) + square * series)
    return angle + angle * square * series
