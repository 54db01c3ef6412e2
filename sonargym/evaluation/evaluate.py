"""`evaluate`: agents side by side in the same worlds, on the same seeds."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from sonargym.arguments import Seed, checked
from sonargym.controllers.controller import Controller
from sonargym.controllers.pid import Pid
from sonargym.envs.checks import listed
from sonargym.errors import InputError
from sonargym.evaluation.agents import (
    Agent,
    AgentLike,
    Resolved,
    agent_name,
    as_controller,
    ready_agent,
    resolve_agent,
    task_of,
)
from sonargym.evaluation.reports.output import write_results
from sonargym.evaluation.reports.video import write_videos
from sonargym.evaluation.results import Evaluation, Runs, run_all
from sonargym.output.folder import REPORT_FILES, optional_folder
from sonargym.output.names import distinct
from sonargym.progress import Progress, silent
from sonargym.robots.backend import Simulator
from sonargym.robots.description import RobotLike
from sonargym.tasks.catalog import TaskName, choose_task
from sonargym.tasks.goal.task import Goal
from sonargym.tasks.task import Task
from sonargym.tasks.wall.perception.settings import PerceptionKind
from sonargym.tasks.wall.task import Seconds, Side
from sonargym.worker_process import Workers
from sonargym.worlds.catalog import WorldLike
from sonargym.worlds.world import World


@checked
def evaluate(
    agents: AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike],
    worlds: WorldLike | Sequence[WorldLike] | None = None,
    *,
    task: Task | TaskName | None = None,
    runs: Runs = 10,
    seed: Seed = 0,
    backend: Simulator = "bullet",
    robot: RobotLike | None = None,
    side: Side | None = None,
    wall_distance: float | None = None,
    top_speed: float | None = None,
    goal: Goal | None = None,
    perception: PerceptionKind | None = None,
    recovery: bool | None = None,
    safety: bool = False,
    seconds: Seconds | None = None,
    random_start: bool = False,
    workers: Workers | None = None,
    out: str | os.PathLike[str] | None = None,
    video: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Run each agent in each world, and write the report.

    The task and its settings default to those that the first controller was made for.

    Args:
        agents: One, a list, or a dict that names them; see docs/agents.md for their forms.
        worlds: Names, files or `World`s; by default the task's, which for walls are A to F.
        task: A name, or a `Task` with its settings.
        runs: Of each agent in each world.
        seed: Every agent gets the same noise and starts from it.
        backend: The simulator.
        robot: A shipped name, a file or a `Robot`.
        side: Which wall to follow.
        wall_distance: m from the hull.
        top_speed: m/s.
        goal: In place of each world's goals: metres ahead of its start, and to the left.
        perception: The kind, in place of that of each wall follower but `pid`.
        recovery: Whether those have recovery and the safety filter, in place of their own choice.
        safety: Puts the safety filter behind every agent that lacks it.
        seconds: The length of a run; a wall follower then follows for that long, and doesn't lap.
        random_start: With `seconds`: each run starts at any free pose.
        workers: Processes for a long evaluation; by default one a core. Results don't depend on it.
        out: The folder for the report; without it, nothing is written.
        video: Also writes a GIF for each agent and world.
        overwrite: Whether results that are already in `out` may be replaced.
        progress: Is told how far each stage has come.
    """
    if not isinstance(agents, Mapping):
        agents = dict(zip(distinct(map(agent_name, listed(agents))), listed(agents), strict=True))
    if not agents:
        raise InputError("give at least one agent; on the command line, before --worlds")
    resolved = {name: resolve_agent(agent) for name, agent in agents.items()}
    chosen = choose_task(
        None if isinstance(task, Task) else _first_task(resolved.values()),
        task,
        robot=robot,
        side=side,
        wall_distance=wall_distance,
        top_speed=top_speed,
        goal=goal,
        seconds=seconds,
        random_start=random_start or None,
    )
    if (perception, recovery) != (None, None) and not chosen.has_recovery:
        raise InputError(f"perception and recovery are not settings of the task {chosen.name!r}")
    ready = {
        name: _ready(name, agent, chosen, perception, recovery) for name, agent in resolved.items()
    }
    loaded = load_worlds(chosen, worlds)
    if video and out is None:
        raise InputError("videos need a folder to go to; give `out`")
    with optional_folder(out, REPORT_FILES, overwrite) as folder:
        evaluation = run_all(chosen, ready, loaded, runs, seed, backend, progress, workers, safety)
        if folder:
            with folder.replacing() as staged:
                write_results(staged, evaluation, progress=progress)
                if video:
                    write_videos(evaluation, staged / "videos", progress)
    return evaluation


def load_worlds(task: Task, worlds: WorldLike | Sequence[WorldLike] | None) -> dict[str, World]:
    """The worlds by their names in tables, each checked for the task; with None, its own."""
    loaded = list(map(task.load_world, listed(task.default_worlds if worlds is None else worlds)))
    if not loaded:
        raise InputError("give at least one world")
    return dict(zip(distinct(world.name for world in loaded), loaded, strict=True))


def _first_task(agents: Iterable[Resolved]) -> Task | None:
    """That of the first controller; or else of the first agent that tells."""
    ordered = sorted(agents, key=lambda agent: not isinstance(agent, Controller))
    task = next(filter(None, map(task_of, ordered)), None)
    return task and replace(task, added_inputs=())  # each controller keeps its own


def _ready(
    name: str, agent: Resolved, task: Task, perception: str | None, recovery: bool | None
) -> Agent:
    try:
        agent = as_controller(agent, task)
        if isinstance(agent, Controller) and not isinstance(agent.policy, Pid):
            agent = agent.but(perception, recovery)
        return ready_agent(agent, task)
    except InputError as error:
        raise InputError(f"agent {name!r}: {error}") from None
