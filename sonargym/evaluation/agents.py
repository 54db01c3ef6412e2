"""The Agent protocol, and finding an agent by name."""

import os
from collections.abc import Callable
from typing import Protocol, TypeAlias, runtime_checkable

from numpy.typing import ArrayLike

from sonargym.arguments import checked
from sonargym.compiled import Floats
from sonargym.controllers.controller import Controller, ControllerAgent
from sonargym.controllers.files import BareRules, load_file
from sonargym.controllers.pid import pid_controller
from sonargym.controllers.policy import Policy
from sonargym.controllers.rule_files import FILE_NAME, locate_controller
from sonargym.evaluation.external import ExternalAgent, RandomAgent
from sonargym.evaluation.external_names import (
    as_input_error,
    external_name,
    is_external,
    load_external,
)
from sonargym.tasks.catalog import task_with_inputs
from sonargym.tasks.task import Task


@runtime_checkable
class Agent(Protocol):
    """Anything that maps observations to actions.

    It may also have `reset()`, which is called before each run; `observation`, the kind that it
    wants; and `interventions`, a count that the report shows.
    """

    def act(self, observation: Floats) -> ArrayLike: ...


@runtime_checkable
class Predictor(Protocol):
    """A model in the manner of Stable-Baselines3."""

    def predict(self, observation: Floats) -> object: ...


AgentLike: TypeAlias = (
    str | os.PathLike[str] | Controller | Policy | Agent | Predictor | Callable[..., object]
)
# An agent that is ready, or what becomes one once its task is known.
Resolved: TypeAlias = Agent | Controller | Policy | BareRules

_WITHOUT_FILE = ("pid", "random")


def resolve_agent(agent: AgentLike | Resolved) -> Resolved:
    """What a name or a file stands for. Any other object of a user's is wrapped as an agent."""
    if is_external(agent):
        with as_input_error(str(agent)):
            return _wrapped(load_external(str(agent)))
    if _is_pid(agent):
        return pid_controller()
    if isinstance(agent, str | os.PathLike):
        return load_file(locate_controller(agent, "agent", _WITHOUT_FILE))
    return _wrapped(agent)


@checked
def load_agent(agent: AgentLike, setup: Task | None = None) -> Agent:
    """An agent that is ready to act.

    Args:
        agent: A shipped name, a controller file, a controller, a policy, or any form of your own.
        setup: The task with its settings; by default those that the agent was made for.
    """
    return ready_agent(resolve_agent(agent), setup)


def ready_agent(agent: Resolved, task: Task | None) -> Agent:
    """The agent for that task; with None, for the one that it was made for."""
    agent = as_controller(agent, task)
    return agent.agent(task) if isinstance(agent, Controller) else agent


def as_controller(agent: Resolved, task: Task | None) -> Agent | Controller:
    """A policy or bare rules as a controller for that task. Anything else stays as it is."""
    if isinstance(agent, Policy):
        return Controller.of(agent, task)
    return agent.as_controller(task) if isinstance(agent, BareRules) else agent


def task_of(agent: Resolved) -> Task | None:
    """The task that an agent was made for, or whose inputs it uses; None if it doesn't tell."""
    if isinstance(agent, BareRules):
        agent = agent.rule_base
    if isinstance(agent, Policy):
        return task_with_inputs(agent.input_names)
    return agent.task if isinstance(agent, Controller | ControllerAgent) else None


def agent_name(agent: AgentLike) -> str:
    """A short name for tables. A run's folder stands for its `controller.json`."""
    if is_external(agent):
        return external_name(str(agent))
    if _is_pid(agent):
        return "pid"
    if isinstance(agent, str | os.PathLike):
        path = locate_controller(agent, "agent", _WITHOUT_FILE)
        return path.resolve().parent.name if path.name == FILE_NAME else path.stem
    named = agent.policy if isinstance(agent, Controller) else agent
    return getattr(named, "__name__", type(named).__name__)


def _wrapped(agent: object) -> Resolved:
    if isinstance(agent, type) and issubclass(agent, Policy):
        return agent()
    ours = (Controller, Policy, BareRules, ControllerAgent, RandomAgent, ExternalAgent)
    return agent if isinstance(agent, ours) else ExternalAgent(agent)


def _is_pid(agent: object) -> bool:
    return isinstance(agent, str) and agent.strip().casefold() == "pid"
