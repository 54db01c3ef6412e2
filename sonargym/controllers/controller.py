"""A controller: a policy with all that it needs to drive. And the agent that runs one."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sonargym.arguments import checked, number_array
from sonargym.compiled import Floats
from sonargym.controllers.fuzzy import RuleBase
from sonargym.controllers.pipeline import ControllerState, build_state, control, reset_controller
from sonargym.controllers.policy import Policy
from sonargym.controllers.safety import safety_actions
from sonargym.errors import InputError
from sonargym.tasks.catalog import task_with_inputs
from sonargym.tasks.observation import raw_bounds
from sonargym.tasks.task import PerceptionSettings, Task


@checked
@dataclass(frozen=True)
class Controller:
    """What a controller file holds. Make one for a policy with `Controller.of`."""

    policy: Policy
    task: Task  # that it was made for; it can be run with other settings
    perception: PerceptionSettings
    recovery: bool = True  # whether it has its task's recovery, if there is one
    safety: bool = True  # whether the safety filter stands behind it
    origin: dict[str, Any] = field(default_factory=dict)  # how it was made

    @classmethod
    @checked
    def of(cls, policy: Policy, task: Task | None = None) -> Self:
        """The policy with the default perception, recovery and the safety filter.

        Args:
            task: By default the first that has all the policy's inputs.
        """
        task = task or task_with_inputs(policy.input_names)
        return cls(policy, task, task.default_perception)

    def __post_init__(self) -> None:
        if type(self.perception) is not type(self.task.default_perception):
            raise InputError(f"that perception is not for the task {self.task.name!r}")

    def __str__(self) -> str:
        return str(self.policy)

    @property
    def rule_base(self) -> RuleBase:
        """The policy, if that is a weighted rule base."""
        if not isinstance(self.policy, RuleBase):
            raise InputError(
                f"this policy is no weighted rule base, but {type(self.policy).__name__}"
            )
        return self.policy

    @checked
    def but(self, perception: str | None = None, recovery: bool | None = None) -> Self:
        """The same policy with other stages round it.

        Args:
            perception: The kind, such as "lines".
            recovery: Whether it has recovery and the safety filter.
        """
        changed = self
        if perception is not None:
            changed = replace(changed, perception=self.perception.of_kind(perception))
        if recovery is not None:
            changed = replace(changed, recovery=recovery, safety=recovery)
        return changed

    @checked
    def agent(self, task: Task | None = None) -> "ControllerAgent":
        """A new agent, for the controller's task with other settings if they are given."""
        return ControllerAgent(self, task or self.task)

    def for_task(self, task: Task) -> Self:
        """The controller for its task with other settings. Added inputs stay, unless replaced."""
        if task.name != self.task.name:
            raise InputError(
                f"this controller is for the task {self.task.name!r}, not {task.name!r}"
            )
        by_name = {
            each.name.casefold(): each for each in self.task.added_inputs + task.added_inputs
        }
        return replace(self, task=replace(task, added_inputs=tuple(by_name.values())))

    def new_state(self, task: Task) -> ControllerState:
        """For kernels: a running copy, for the controller's task with those settings."""
        task = self.for_task(task).task
        return build_state(self.policy, task, self.perception, self.recovery, self.safety)


class ControllerAgent:
    """Takes any of an env's observations. Given the inputs alone, it is only the policy."""

    observation = "timed"

    def __init__(self, controller: Controller, task: Task) -> None:
        self.controller = controller
        self.task = task
        self.state = controller.new_state(task)
        self._raw_shapes = [raw_bounds(task, is_timed)[0].shape for is_timed in (False, True)]
        self._is_reset = False

    @property
    def interventions(self) -> int:
        """How often recovery has taken over since the reset."""
        recovery = self.state.recovery
        return 0 if recovery is None else int(recovery.state["interventions"])

    @property
    def safety_actions(self) -> int | None:
        """In how many periods since the reset the safety filter has acted; None if it has none."""
        return safety_actions(self.state.safety)

    def reset(self) -> None:
        """Forget the last run."""
        reset_controller(self.state)
        self._is_reset = True

    def act(self, observation: ArrayLike) -> Floats:
        """The action for an observation of the task's env."""
        values = number_array("the observation", observation)
        if not np.isfinite(values).all():
            raise InputError("the observation holds a NaN or an infinity")
        if not self._is_reset:
            self.reset()
        if values.shape not in self._raw_shapes:
            return self._act_on_inputs(values)
        return np.array(control(self.state, np.ascontiguousarray(values, np.float32)), np.float32)

    def _act_on_inputs(self, values: Floats) -> Floats:
        shown = len(self.task.input_bounds)
        wiring = self.state.wiring
        needs_more = self.state.selection.max(initial=0) >= shown or wiring["speed_gain"]
        if values.shape != (shown,) or needs_more:
            raise InputError(
                f"an observation of shape {values.shape} is not the ranges of the robot "
                f"{self.task.robot.name!r} in the task {self.task.name!r}"
            )
        outputs = self.state.policy.decide(values[self.state.selection].astype(float))
        gains = (wiring["forward_gain"], wiring["mirror"] * wiring["turn_gain"])
        return np.multiply(outputs, gains).astype(np.float32)
