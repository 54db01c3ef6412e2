"""A running controller: readings → inputs → policy → recovery → safety filter → action."""

import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Ints, inline_kernel, kernel
from sonargym.controllers.added_inputs import AddedInputs, compile_inputs
from sonargym.controllers.policy import CompiledPolicy, Policy
from sonargym.controllers.safety import (
    ActionFilter,
    build_action_filter,
    filter_after,
    reset_filter,
)
from sonargym.errors import InputError, choose
from sonargym.records import Record
from sonargym.tasks.actions import Output, speed_outputs, turn_outputs
from sonargym.tasks.observation import MOTION_FIELDS
from sonargym.tasks.protocols import Perception, Recovery
from sonargym.tasks.task import Input, PerceptionSettings, Task


class Wiring(Record):
    """How observations are read, and how a policy's outputs become the task's action."""

    sensors: int
    task_fields: int  # at the end of an observation
    forward_gain: float  # per unit of the first output
    speed_gain: float  # per m/s of the measured speed
    turn_gain: float  # per unit of the second output
    mirror: float  # see `Task.mirror`


class ControllerState(NamedTuple):
    """One thread may use it at a time."""

    wiring: Wiring
    perception: Perception
    added: AddedInputs | None
    values: Floats  # of all the task's inputs, its own first
    selection: Ints  # the place of each of the policy's inputs among the task's
    inputs: Floats  # the policy's, as it last got them
    policy: CompiledPolicy
    recovery: Recovery | None
    safety: ActionFilter | None


def build_state(
    policy: Policy, task: Task, perception: PerceptionSettings, recovery: bool, safety: bool
) -> ControllerState:
    """A new state. `recovery` and `safety` say whether it has those stages.

    Args:
        policy: What decides.
        task: With the settings to run with.
        perception: The settings of the task's perception.
    """
    forward, turn = named_outputs(policy, task)
    actuation = task.actuation()
    wiring = Wiring.new(
        sensors=len(task.robot.sonar.sensors),
        task_fields=len(task.field_bounds),
        forward_gain=forward.gain / actuation["gain"],
        speed_gain=(forward.carry - actuation["carry"]) / actuation["gain"],
        turn_gain=turn.gain / actuation["max_turn_rate"],
        mirror=task.mirror,
    )
    selection = [task.inputs.index(each) for each in named_inputs(policy, task)]
    return ControllerState(
        wiring,
        task.perception(perception),
        compile_inputs(task),
        np.zeros(len(task.inputs)),
        np.array(selection, np.int64),
        np.zeros(len(selection)),
        policy.compile(task),
        task.recovery() if recovery else None,
        build_action_filter(task) if safety else None,
    )


def named_inputs(policy: Policy, task: Task) -> list[Input]:
    """The task's inputs that the policy names, in the policy's order."""
    offered = {each.name: each for each in task.inputs}
    try:
        return [offered[choose("input", name, offered)] for name in policy.input_names]
    except InputError as error:
        advice = "or add yours in Python with `Task.with_input`"
        raise InputError(f"in the task {task.name!r}: {error}, {advice}") from None


def named_outputs(policy: Policy, task: Task) -> tuple[Output, Output]:
    """What the policy's two outputs mean."""
    names = policy.output_names or [task.forward_action, "AV"]
    if len(names) != 2:
        raise InputError(
            f"a controller has two outputs, for speed and turn, not {', '.join(names)}"
        )
    speeds = speed_outputs(task.robot, task.top_speed)
    turns = turn_outputs(task.robot)
    speed = speeds[choose("first output", names[0], speeds)]
    return speed, turns[choose("second output", names[1], turns)]


@kernel
def reset_controller(state: ControllerState) -> None:
    """Forget the last run."""
    state.perception.reset()
    state.policy.restart()
    _reset_recovery(state.recovery)
    reset_filter(state.safety)


@inline_kernel
def control(state: ControllerState, observation: Floats) -> tuple[float, float]:
    """The action for a raw observation, in [-1, 1]²; NaN if an input or output is no number.

    Args:
        state: It is moved on by one control period.
        observation: float32, with or without the ages.
    """
    wiring = state.wiring
    state.perception.update(observation)
    own = state.perception.inputs
    for index in range(len(own)):
        state.values[index] = own[index]
    _fill_added(
        state.added, observation[: wiring.sensors + MOTION_FIELDS], state.values[len(own) :]
    )
    for index in range(len(state.selection)):
        state.inputs[index] = state.values[state.selection[index]]
        if math.isnan(state.inputs[index]):
            return math.nan, math.nan

    first, second = state.policy.decide(state.inputs)
    if not math.isfinite(first + second):
        return math.nan, math.nan
    forward = wiring.forward_gain * first + wiring.speed_gain * observation[wiring.sensors]
    forward, turn = _recover(state.recovery, state.perception, forward, wiring.turn_gain * second)
    readings = observation[: len(observation) - wiring.task_fields]
    return filter_after(state.safety, readings, forward, wiring.mirror * turn)


@kernel
def interventions(recovery: Recovery | None) -> int:
    """How often recovery has taken over since the reset."""
    return 0 if recovery is None else recovery.state.interventions


# Numba drops the branch for None only where that is an argument, hence these three kernels.
@inline_kernel
def _fill_added(added: AddedInputs | None, observation: Floats, values: Floats) -> None:
    if added is not None:
        added.fill_in(observation, values)


@kernel
def _reset_recovery(recovery: Recovery | None) -> None:
    if recovery is not None:
        recovery.reset()


@inline_kernel
def _recover(
    recovery: Recovery | None, perception: Perception, forward: float, turn: float
) -> tuple[float, float]:
    if recovery is None:
        return forward, turn
    return recovery.steer(perception, forward, turn)
