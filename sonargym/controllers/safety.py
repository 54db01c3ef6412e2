"""The safety filter behind an agent, whose actions stand for commands in its task's own way."""

from typing import NamedTuple

from sonargym.compiled import Floats, kernel
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.controllers.observation import scan_observation
from sonargym.controllers.setup import WallSetup
from sonargym.plane import clip
from sonargym.robots.safety import (
    SafetyFilter,
    build_safety_filter,
    filter_command,
    reset_safety_filter,
)


class ActionFilter(NamedTuple):
    """An action's first number asks for the speed `carry * speed + gain * action`."""

    safety: SafetyFilter
    carry: float
    gain: float
    top_speed: float


def build_action_filter(setup: WallSetup | GoalSetup) -> ActionFilter:
    carry, gain = setup.speed_of_action
    robot = setup.robot
    # An action that starts from the measured speed takes hold only as fast as the latency lets that fall.
    braking = robot.max_acceleration / (1 + carry * robot.latency / robot.period)
    safety = build_safety_filter(robot.model_copy(update={"max_acceleration": braking}))
    return ActionFilter(safety, carry, gain, setup.top_speed)


def safety_actions(action_filter: ActionFilter | None) -> int | None:
    """In how many periods since its reset a filter has acted; None for no filter."""
    return None if action_filter is None else int(action_filter.safety.state["actions"])


@kernel
def reset_filter(action_filter: ActionFilter | None) -> None:
    if action_filter is not None:
        reset_safety_filter(action_filter.safety)


@kernel
def filter_action(action_filter: ActionFilter, first: float, turn: float) -> tuple[float, float]:
    """The action to take, for one in [-1, 1]. The filter's scan must hold the latest readings."""
    safety, carry, gain, top_speed = action_filter
    carried = carry * safety.memory.scan.estimate.speed
    speed = clip(carried + gain * first, 0.0, top_speed)
    turn_rate = turn * safety.state.max_turn_rate
    new_speed, new_turn_rate = filter_command(safety, speed, turn_rate, 0)
    if new_speed != speed:
        first = max((new_speed - carried) / gain, -1.0) if new_speed else -1.0
    if new_turn_rate != turn_rate:
        turn = new_turn_rate / safety.state.max_turn_rate
    return first, turn


@kernel
def filter_after(
    action_filter: ActionFilter | None, observation: Floats, first: float, turn: float
) -> tuple[float, float]:
    """The action to take after a raw observation. Without a filter it is only clamped."""
    first = clip(first, -1.0, 1.0)
    turn = clip(turn, -1.0, 1.0)
    if action_filter is None:
        return first, turn
    scan_observation(action_filter.safety.memory.scan, observation)
    return filter_action(action_filter, first, turn)
