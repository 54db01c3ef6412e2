"""A fuzzy wall follower: perception, the rules, recovery, and the safety filter."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from sonargym.arguments import checked, number_array
from sonargym.compiled import Floats, Record, kernel
from sonargym.controllers.fuzzy import SCRATCH_ROWS, RuleBase, RuleTable, Variable, infer
from sonargym.controllers.observation import checked_raw
from sonargym.controllers.perception.senses import (
    INPUT_HIGH,
    INPUT_LOW,
    PerceptionSettings,
    Senses,
    build_senses,
    forget,
    perceive,
    perception_of_kind,
)
from sonargym.controllers.recovery import build_recovery, recover, reset_recovery
from sonargym.controllers.safety import (
    ActionFilter,
    build_action_filter,
    filter_after,
    reset_filter,
    safety_actions,
)
from sonargym.controllers.setup import WallSetup

_INPUT_LABELS = {"RD": "L M H VH", "DQ": "L H", "OR": "HL LL Z LR HR", "LV": "L H"}
INPUTS = tuple(
    Variable(name, low, high, tuple(labels.split()))
    for (name, labels), low, high in zip(_INPUT_LABELS.items(), INPUT_LOW, INPUT_HIGH, strict=True)
)
OUTPUTS = (
    Variable("LA", -1.0, 1.0, ("VHB", "HB", "MB", "SB", "Z", "SA", "MA", "HA", "VHA")),
    Variable("AV", -1.0, 1.0, ("VHR", "HR", "MR", "SR", "Z", "SL", "ML", "HL", "VHL")),
)


@dataclass(frozen=True)
class WallController:
    """What a controller file holds. `setup` is what it was made for; it can be run with another."""

    rule_base: RuleBase
    setup: WallSetup
    perception: PerceptionSettings = field(default_factory=PerceptionSettings)
    recovery: bool = True
    safety: bool = True
    origin: dict[str, Any] = field(default_factory=dict)

    @checked
    def but(self, perception: str | None = None, recovery: bool | None = None) -> Self:
        """The same rules with that kind of perception, or with or without recovery and the safety filter."""
        kind = perception_of_kind(perception or self.perception.kind).kind
        changed = replace(self, perception=self.perception.of_kind(kind))
        return changed if recovery is None else replace(changed, recovery=recovery, safety=recovery)

    @checked
    def agent(self, setup: WallSetup | None = None) -> "WallFollower":
        return WallFollower(self, setup or self.setup)


class Pilot(NamedTuple):
    """A running controller, for kernels."""

    senses: Senses
    rules: RuleTable
    work: Floats
    recovery: Record
    safety: ActionFilter | None


def build_pilot(controller: WallController, setup: WallSetup) -> Pilot:
    work = np.zeros((len(OUTPUTS) + len(INPUTS) + SCRATCH_ROWS, 1))
    return Pilot(
        build_senses(setup, controller.perception),
        controller.rule_base.table,
        work,
        build_recovery(setup, controller.recovery),
        build_action_filter(setup) if controller.safety else None,
    )


@kernel
def restart(pilot: Pilot) -> None:
    forget(pilot.senses)
    reset_recovery(pilot.recovery)
    reset_filter(pilot.safety)


@kernel
def steer(pilot: Pilot, observation: Floats) -> tuple[float, float]:
    """The action for a raw observation: acceleration and turn rate, in [-1, 1]."""
    senses = pilot.senses
    perceive(senses, observation)
    infer(pilot.rules, senses.inputs, pilot.work)
    acceleration, turn = recover(pilot.recovery, senses, pilot.work[0, 0], pilot.work[1, 0])
    return filter_after(pilot.safety, observation, acceleration, senses.scan.estimate.mirror * turn)


class WallFollower:
    """The agent. It takes any of the env's observations; with the four inputs alone, it is only the rules."""

    observation = "timed"

    def __init__(self, controller: WallController, setup: WallSetup) -> None:
        self.controller = controller
        self.setup = setup
        self.pilot = build_pilot(controller, setup)

    @property
    def interventions(self) -> int:
        """How often recovery has taken over since the reset."""
        return int(self.pilot.recovery["interventions"])

    @property
    def safety_actions(self) -> int | None:
        """In how many periods since the reset the safety filter has acted; None if it has none."""
        return safety_actions(self.pilot.safety)

    def reset(self) -> None:
        restart(self.pilot)

    def act(self, observation: ArrayLike) -> Floats:
        if number_array("the observation", observation).shape == (len(INPUTS),):
            return (self.controller.rule_base(observation) * (1, self.setup.mirror)).astype(
                np.float32
            )
        return np.array(steer(self.pilot, checked_raw(observation, self.setup.robot)), np.float32)
