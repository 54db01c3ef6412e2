"""The safety filter behind an agent, whose actions stand for commands in its task's own way."""

from typing import NamedTuple

from sonargym.compiled import Floats, inline_kernel, kernel
from sonargym.plane import clip
from sonargym.robots.safety import (
    SafetyFilter,
    build_safety_filter,
    filter_command,
    reset_safety_filter,
)
from sonargym.tasks.actions import Actuation, command_for
from sonargym.tasks.observation import scan_observation
from sonargym.tasks.task import Task


class ActionFilter(NamedTuple):
    safety: SafetyFilter
    actuation: Actuation


def build_action_filter(task: Task) -> ActionFilter:
    """A new filter for the task's robot and actions."""
    robot = task.robot
    actuation = task.actuation()
    # An action that starts from the measured speed brakes only as fast as the latency lets it.
    braking = robot.max_acceleration / (1 + actuation["carry"] * robot.latency / robot.period)
    safety = build_safety_filter(robot.model_copy(update={"max_acceleration": braking}))
    return ActionFilter(safety, actuation)


def safety_actions(action_filter: ActionFilter | None) -> int | None:
    """In how many periods since its reset a filter has acted; None for no filter."""
    return None if action_filter is None else int(action_filter.safety.state["actions"])


@kernel
def reset_filter(action_filter: ActionFilter | None) -> None:
    """Forget the last run, if there is a filter."""
    if action_filter is not None:
        reset_safety_filter(action_filter.safety)


@kernel
def filter_action(action_filter: ActionFilter, forward: float, turn: float) -> tuple[float, float]:
    """The action to take, for one in [-1, 1]². The filter's scan must hold the latest readings.

    Args:
        forward: The action's first number; see `Actuation`.
        turn: The turn rate, as a share of the robot's most.
    """
    safety, actuation = action_filter
    measured = safety.memory.scan.estimate.speed
    speed, turn_rate = command_for(actuation, measured, forward, turn)
    new_speed, new_turn_rate = filter_command(safety, speed, turn_rate, 0)
    if new_speed == 0.0 < speed:
        forward = -1.0
    elif new_speed != speed:
        forward = max((new_speed - actuation.carry * measured) / actuation.gain, -1.0)
    if new_turn_rate != turn_rate:
        turn = new_turn_rate / actuation.max_turn_rate
    return forward, turn


@inline_kernel
def filter_after(
    action_filter: ActionFilter | None, readings: Floats, forward: float, turn: float
) -> tuple[float, float]:
    """The action to take; without a filter it is only clamped.

    Args:
        readings: A raw observation without the task's own fields.
        forward: The action's first number; see `Actuation`.
        turn: The turn rate, as a share of the robot's most.
    """
    forward = clip(forward, -1.0, 1.0)
    turn = clip(turn, -1.0, 1.0)
    if action_filter is None:
        return forward, turn
    scan_observation(action_filter.safety.memory.scan, readings)
    return filter_action(action_filter, forward, turn)
