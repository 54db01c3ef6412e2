"""The Agent protocol, and finding an agent by name."""

import os
from collections.abc import Callable
from typing import Protocol, TypeAlias, runtime_checkable

from numpy.typing import ArrayLike

from sonargym.arguments import checked
from sonargym.compiled import Floats
from sonargym.controllers.files import FILE_NAME, Controller, load_controller, locate_controller
from sonargym.controllers.goal_seeker import GoalController, GoalSeeker
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.controllers.pid import PidFollower
from sonargym.controllers.setup import WallSetup
from sonargym.controllers.wall_follower import WallController, WallFollower
from sonargym.errors import InputError
from sonargym.evaluation.external import ExternalAgent, RandomAgent
from sonargym.evaluation.external_names import external_name, is_external, load_external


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


_Driver: TypeAlias = Agent | Predictor | Callable[..., object]
AgentLike: TypeAlias = str | os.PathLike[str] | Controller | _Driver


_READY = Controller | WallFollower | GoalSeeker | PidFollower | RandomAgent | ExternalAgent
_WITHOUT_FILE = ("pid", "random")


def resolve_agent(agent: AgentLike) -> Agent | Controller:
    """What a name or a file stands for. A function, a class or an object with `act` or `predict` becomes an agent."""
    if is_external(agent):
        return load_external(str(agent))
    if _is_pid(agent):
        return PidFollower(WallSetup.of())
    if isinstance(agent, str | os.PathLike):
        return load_controller(locate_controller(agent, "agent", _WITHOUT_FILE))
    return agent if isinstance(agent, _READY) else ExternalAgent(agent)


@checked
def load_agent(agent: AgentLike, setup: WallSetup | GoalSetup | None = None) -> Agent:
    """An agent that is ready to act: with that setup, or else with the one that it was made for."""
    resolved = resolve_agent(agent)
    if isinstance(resolved, WallController | PidFollower):
        if isinstance(setup, GoalSetup):
            raise InputError("a wall follower can't seek a goal; its task is 'wall'")
        return resolved.agent(setup)
    if isinstance(resolved, GoalController):
        if isinstance(setup, WallSetup):
            raise InputError("a goal seeker can't follow a wall; its task is 'goal'")
        return resolved.agent(setup)
    return resolved


def agent_name(agent: AgentLike) -> str:
    """A short name for tables. A run's folder stands for its `controller.json`."""
    if is_external(agent):
        return external_name(str(agent))
    if not isinstance(agent, str | os.PathLike):
        return getattr(agent, "__name__", type(agent).__name__)
    if _is_pid(agent):
        return "pid"
    path = locate_controller(agent, "agent", _WITHOUT_FILE)
    return path.resolve().parent.name if path.name == FILE_NAME else path.stem


def _is_pid(agent: AgentLike) -> bool:
    return isinstance(agent, str) and agent.strip().casefold() == "pid"
