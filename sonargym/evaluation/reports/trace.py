"""What lay behind a controller's action, for a video: its map, and the rules that fired."""

from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats
from sonargym.controllers.controller import ControllerAgent
from sonargym.controllers.policy import Firing
from sonargym.evaluation.agents import Agent

MAX_INPUTS_SHOWN = 4


class Trace(NamedTuple):
    lines: Floats = np.zeros((0, 2, 2))  # the walls that the agent believes in, in its own frame
    firings: tuple[Firing, ...] = ()
    remark: str = ""


def trace_of(agent: Agent) -> Trace:
    """What lay behind an agent's latest action, as far as it can be read."""
    if not isinstance(agent, ControllerAgent):
        return Trace()
    state = agent.state
    policy = agent.controller.policy
    remark = ""
    if state.recovery and state.recovery.state["is_active"]:
        remark = "recovery is steering"
    elif len(state.inputs) <= MAX_INPUTS_SHOWN:
        pairs = zip(policy.input_names, state.inputs, strict=True)
        remark = "   ".join(f"{name} {value:.1f}" for name, value in pairs)
    return Trace(state.perception.local_map(), tuple(policy.firings(state.inputs)), remark)
