"""What lay behind a fuzzy agent's action, for a video: its map, and the rules that fired."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats
from sonargym.controllers.fuzzy import named
from sonargym.controllers.goal_seeker import GoalSeeker
from sonargym.controllers.perception.senses import local_map
from sonargym.controllers.wall_follower import WallFollower
from sonargym.evaluation.agents import Agent


class Firing(NamedTuple):
    strength: float
    given: str
    then: str


class Trace(NamedTuple):
    lines: Floats = np.zeros(
        (0, 2, 2)
    )  # the walls that the agent believes in, in the robot's frame
    firings: tuple[Firing, ...] = ()
    remark: str = ""


def trace_of(agent: Agent) -> Trace:
    """What lay behind an agent's latest action, as far as it can be read."""
    if isinstance(agent, WallFollower):
        senses, rule_base = agent.pilot.senses, agent.controller.rule_base
        inputs = "   ".join(
            f"{v.name} {x:.1f}" for v, x in zip(rule_base.inputs, senses.inputs[0], strict=True)
        )
        remark = "recovery is steering" if agent.pilot.recovery["is_active"] else inputs
        return Trace(local_map(senses), tuple(_wall_firings(agent)), remark)
    if isinstance(agent, GoalSeeker):
        pilot = agent.pilot
        strengths = (pilot["offsets"] + pilot["slopes"] * pilot["s"][:, None]).prod(axis=0)
        firings = (
            Firing(
                strength,
                _clause(given) or "anything",
                f"steering {steering:+.2f}, speed {speed:.2f}",
            )
            for strength, (given, steering, speed) in zip(
                strengths, agent.controller.rules, strict=False
            )
        )
        return (
            Trace(firings=tuple(firings))
            if pilot["s"].min() < 1
            else Trace(remark="heading for the goal")
        )
    return Trace()


def _wall_firings(agent: WallFollower) -> Iterator[Firing]:
    rule_base = agent.controller.rule_base
    degrees = [
        v.memberships(x)
        for v, x in zip(rule_base.inputs, agent.pilot.senses.inputs[0], strict=True)
    ]
    for given, then, weight in rule_base.rules:
        if strength := weight * np.min(
            [degree[label] for degree, label in zip(degrees, given, strict=True)]
        ):
            yield Firing(
                strength,
                _clause(named(rule_base.inputs, given)),
                _clause(named(rule_base.outputs, then)),
            )


def _clause(labels: dict[str, str]) -> str:
    return ", ".join(f"{name} {label}" for name, label in labels.items())
