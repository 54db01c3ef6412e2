"""One run of one agent in one world, for any task."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import shapely

from sonargym.compiled import Floats
from sonargym.envs.base import RobotEnv
from sonargym.envs.checks import checked_action
from sonargym.envs.safety import SafeEnv
from sonargym.evaluation.agents import Agent
from sonargym.evaluation.external import blame
from sonargym.tasks.task import Task
from sonargym.tasks.track import COMPLETED, ERROR, OUTCOMES, RUNNING, TRACK_COLUMNS
from sonargym.worlds.cache import per_world
from sonargym.worlds.world import World


class Run(NamedTuple):
    outcome: str  # one of OUTCOMES
    track: Floats  # TRACK_COLUMNS, a row per control period from t = 0
    metrics: Mapping[str, float] | None  # of a completed run
    interventions: int
    safety_actions: int | None  # periods in which the safety filter acted; None without one
    error: str  # what the agent did wrong, if the outcome is "error"


def run_seed(seed: int, world: World, number: int) -> int:
    """The env's seed for a run. Every agent gets the same, whatever other worlds are listed.

    Args:
        seed: The evaluation's.
        world: Counts by its name and layout.
        number: Of the run in that world, from 0.
    """
    return int(np.random.SeedSequence([seed, _world_key(world), number]).generate_state(1)[0])


@per_world
def _world_key(world: World) -> int:
    """A hash of the name and, since names may repeat, of the layout to a centimetre."""
    boxes = shapely.bounds([shape.outline for shape in (world.boundary, *world.obstacles)])
    layout = np.concatenate([boxes, world.start or (), world.goals], axis=None)
    text = ascii((world.name, np.rint(100 * layout).astype(int).tolist()))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def env_for(agent: Agent, task: Task, world: World, backend: str) -> RobotEnv:
    """An env that gives the agent the kind of observation that it wants."""
    return RobotEnv(
        task, world, backend=backend, observation=getattr(agent, "observation", "ranges")
    )


def run_once(env: RobotEnv, agent: Agent, seed: int, safety: bool = False) -> Run:
    """Drive until the task ends the run. The agent is given the observation and nothing else.

    Args:
        seed: For the env's reset.
        safety: Whether an agent that has no safety filter of its own gets one.
    """
    is_wrapped = safety and getattr(agent, "safety_actions", None) is None
    driven = SafeEnv(env) if is_wrapped else env
    observation, info = driven.reset(seed=seed)
    track = np.empty((env.episode.step_limit + 1, len(TRACK_COLUMNS)))
    track[0] = 0.0, *info["pose"].tolist(), info["speed"]
    rows = 1
    filtered = 0
    outcome = RUNNING
    error = ""
    while outcome == RUNNING:
        try:
            if rows == 1 and hasattr(agent, "reset"):
                agent.reset()
            action = checked_action(agent.act(observation))
        except KeyboardInterrupt:
            raise
        except BaseException as failure:  # `sys.exit` too
            outcome = ERROR
            error = blame(failure)
            break
        observation, _, _, _, info = driven.step(action)  # type: ignore[arg-type]
        filtered += info.get("filtered", False)
        track[rows] = info["time"], *info["pose"].tolist(), info["speed"]
        rows += 1
        outcome = env.episode.judge(track[:rows], info["bumper"])
    track = track[:rows].copy()
    metrics = env.task.measure(env.world, track) if outcome == COMPLETED else None
    safety_actions = filtered if is_wrapped else getattr(agent, "safety_actions", None)
    interventions = int(getattr(agent, "interventions", 0))
    return Run(OUTCOMES[outcome], track, metrics, interventions, safety_actions, error)
