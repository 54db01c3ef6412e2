"""One run of one agent in one world, for any task."""

import hashlib
from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

import numpy as np
import shapely

from sonargym.compiled import Floats
from sonargym.envs.base import RobotEnv, checked_action
from sonargym.envs.safety import SafeEnv
from sonargym.evaluation.agents import Agent, AgentLike
from sonargym.evaluation.external import blame
from sonargym.evaluation.laps import COMPLETED, ERROR, OUTCOMES, RUNNING
from sonargym.plane import Pose
from sonargym.worlds.catalog import WorldLike
from sonargym.worlds.memory import per_world
from sonargym.worlds.world import World


class Column(NamedTuple):
    """A metric: its key in `report.json`, and its heading and decimals in tables."""

    key: str
    heading: str
    decimals: int


class Trial(Protocol):
    """A task as the evaluation sees it."""

    task: str
    columns: tuple[Column, ...]
    default_worlds: tuple[str, ...]
    top_speed: float  # m/s

    def settings(self) -> dict[str, object]:
        """What the report should say of the robot and the task."""

    def world(self, world: WorldLike) -> World:
        """The world, checked to suit the task."""

    def agent(self, agent: AgentLike) -> Agent: ...

    def env(self, world: World, backend: str, observation: str) -> RobotEnv: ...

    def referee(self, env: RobotEnv) -> Callable[[Pose, bool], int]:
        """For an env that was just reset: the outcome, given each step's true pose and bumper."""

    def measure(self, world: World, track: Floats) -> Mapping[str, float]:
        """The metrics of a completed run."""


class Run(NamedTuple):
    outcome: str  # one of OUTCOMES
    track: Floats  # TRACK_COLUMNS, a row per control period from t = 0
    metrics: Mapping[str, float] | None  # of a completed run
    interventions: int
    safety_actions: (
        int | None
    )  # periods in which the safety filter changed the action; None without one
    error: str  # what the agent did wrong, if the outcome is "error"


def run_seed(seed: int, world: World, number: int) -> int:
    """The env's seed for a run. Every agent gets the same, whatever other worlds are listed."""
    return int(np.random.SeedSequence([seed, _world_key(world), number]).generate_state(1)[0])


@per_world
def _world_key(world: World) -> int:
    """A hash of the name and, since names may repeat, of the layout to a centimetre."""
    boxes = shapely.bounds([shape.outline for shape in (world.boundary, *world.obstacles)])
    layout = np.concatenate([boxes, world.start or (), world.goals], axis=None)
    text = ascii((world.name, np.rint(100 * layout).astype(int).tolist()))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def run_once(trial: Trial, env: RobotEnv, agent: Agent, seed: int, safety: bool = False) -> Run:
    """Drive until the referee ends the run. The agent is given the observation and nothing else.

    With `safety`, an agent that has no safety filter of its own gets one.
    """
    is_wrapped = safety and getattr(agent, "safety_actions", None) is None
    driven = SafeEnv(env) if is_wrapped else env
    filtered = 0
    observation, info = driven.reset(seed=seed)
    judge = trial.referee(env)
    rows = [(0.0, *info["pose"].tolist(), info["speed"])]
    outcome, error = RUNNING, ""
    while outcome == RUNNING:
        try:
            if len(rows) == 1 and hasattr(agent, "reset"):
                agent.reset()
            action = checked_action(agent.act(observation))
        except KeyboardInterrupt:
            raise
        except BaseException as failure:  # `sys.exit` too
            outcome, error = ERROR, blame(failure)
            break
        observation, _, _, _, info = driven.step(action)  # type: ignore[arg-type]
        filtered += info.get("filtered", False)
        pose = Pose(*info["pose"].tolist())
        rows.append((info["time"], *pose, info["speed"]))
        outcome = judge(pose, info["bumper"])
    track = np.array(rows)
    metrics = trial.measure(env.world, track) if outcome == COMPLETED else None
    safety_actions = filtered if is_wrapped else getattr(agent, "safety_actions", None)
    interventions = int(getattr(agent, "interventions", 0))
    return Run(OUTCOMES[outcome], track, metrics, interventions, safety_actions, error)
