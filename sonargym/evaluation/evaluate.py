"""`evaluate`: agents side by side in the same worlds, on the same seeds."""

import os
from collections.abc import Mapping, Sequence
from typing import Annotated

from sonargym.arguments import Seed, Within, checked
from sonargym.controllers.files import Controller
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.controllers.setup import Side, WallSetup
from sonargym.controllers.tasks import Perception, Task, task_setup
from sonargym.controllers.wall_follower import WallController
from sonargym.envs.base import listed
from sonargym.envs.goal_course import Goal
from sonargym.errors import InputError
from sonargym.evaluation.agents import AgentLike, agent_name, resolve_agent
from sonargym.evaluation.following import FollowingTrial
from sonargym.evaluation.goal_trial import GoalTrial
from sonargym.evaluation.reports.output import write_results
from sonargym.evaluation.reports.video import write_videos
from sonargym.evaluation.results import Evaluation, Runs, run_all
from sonargym.evaluation.runs import Trial
from sonargym.evaluation.wall_trial import WallTrial
from sonargym.output.folder import REPORT_FILES, optional_folder
from sonargym.output.names import distinct
from sonargym.progress import Progress, silent
from sonargym.robots.backend import Simulator
from sonargym.robots.description import RobotLike
from sonargym.worker_process import Workers
from sonargym.worlds.catalog import WorldLike
from sonargym.worlds.world import World


@checked
def evaluate(
    agents: AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike],
    worlds: WorldLike | Sequence[WorldLike] | None = None,
    *,
    task: Task | None = None,
    runs: Runs = 10,
    seed: Seed = 0,
    backend: Simulator = "bullet",
    robot: RobotLike | None = None,
    side: Side | None = None,
    wall_distance: float | None = None,
    top_speed: float | None = None,
    goal: Goal | None = None,
    perception: Perception | None = None,
    recovery: bool | None = None,
    safety: bool = False,
    seconds: Annotated[float, Within(1, 36_000)] | None = None,
    random_start: bool = False,
    workers: Workers | None = None,
    out: str | os.PathLike[str] | None = None,
    video: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Run each agent `runs` times in each world, and write the report to `out`, if given.

    The task ("wall" or "goal"), the robot and their settings default to those that the first
    controller was made for. The worlds default to A to F, after `slalom` and `three-goals` for goal
    seeking. `goal` replaces each world's goals with a point (ahead, left), in metres from its start.
    `perception` and `recovery` replace those of each fuzzy wall follower; no recovery means no safety
    filter either. `safety` puts that filter behind every agent that lacks it. With `seconds`, a run is
    to follow the wall for that long, perhaps from a `random_start`, rather than to lap.
    `video` also writes a GIF for each agent and world to `out`. A long evaluation uses `workers`
    processes, by default one for each core; the results are the same for any number.
    """
    if not isinstance(agents, Mapping):
        agents = dict(zip(distinct(map(agent_name, listed(agents))), listed(agents), strict=True))
    if not agents:
        raise InputError("give at least one agent; on the command line, before --worlds")
    resolved = {name: resolve_agent(agent) for name, agent in agents.items()}
    controllers_first = sorted(resolved.values(), key=lambda each: not isinstance(each, Controller))
    setups = (getattr(each, "setup", None) for each in controllers_first)
    made_for = next((each for each in setups if isinstance(each, WallSetup | GoalSetup)), None)
    setup = task_setup(
        made_for, task, robot, side, wall_distance, top_speed, has_goal=goal is not None
    )
    trial: Trial
    if random_start and seconds is None:
        raise InputError(
            "a random start has no lap; say how long to follow the wall with --seconds"
        )
    if isinstance(setup, WallSetup):
        trial = (
            WallTrial(setup) if seconds is None else FollowingTrial(setup, seconds, random_start)
        )
    elif (perception, recovery, seconds) == (None, None, None):
        trial = GoalTrial(setup, goal)
    else:
        raise InputError(
            "perception, recovery and seconds are settings of the task 'wall', not of 'goal'"
        )
    ready = {
        name: trial.agent(
            agent.but(perception, recovery) if isinstance(agent, WallController) else agent
        )
        for name, agent in resolved.items()
    }
    loaded = load_worlds(trial, worlds)
    if video and out is None:
        raise InputError("videos need a folder to go to; give `out`")
    with optional_folder(out, REPORT_FILES, overwrite) as folder:
        evaluation = run_all(trial, ready, loaded, runs, seed, backend, progress, workers, safety)
        if folder:
            with folder.replacing() as staged:
                write_results(staged, evaluation, progress=progress)
                if video:
                    write_videos(evaluation, staged / "videos", progress)
    return evaluation


def load_worlds(trial: Trial, worlds: WorldLike | Sequence[WorldLike] | None) -> dict[str, World]:
    """The worlds by their names in tables, each checked before anything is run."""
    loaded = [
        trial.world(world) for world in listed(trial.default_worlds if worlds is None else worlds)
    ]
    if not loaded:
        raise InputError("give at least one world")
    return dict(zip(distinct(world.name for world in loaded), loaded, strict=True))
