"""An animation of a run: what the sonar heard, what the robot made of it, and the rules that fired."""

import math
import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from numpy.typing import ArrayLike

from sonargym.arguments import Natural, Within, checked
from sonargym.compiled import Floats
from sonargym.envs.base import RobotEnv
from sonargym.envs.checks import checked_action
from sonargym.errors import InputError, choose, require_within
from sonargym.evaluation.agents import Agent
from sonargym.evaluation.reports.trace import Trace, trace_of
from sonargym.evaluation.reports.video_frames import Moment, Painter
from sonargym.evaluation.results import Evaluation
from sonargym.evaluation.runs import env_for, run_once, run_seed
from sonargym.output.files import claim_files
from sonargym.output.names import file_names
from sonargym.progress import Progress, silent

MAX_FRAMES = 500  # a longer run skips control periods
SPEED_UP = 4.0  # over real time, if no period is skipped
LAST_FRAME_MS = 1500


def write_videos(evaluation: Evaluation, folder: Path, progress: Progress = silent) -> None:
    """`<folder>/<agent>/<world>.gif` for each pair: its first run that failed, or else its first."""
    agents = file_names(evaluation.agents)
    worlds = file_names(evaluation.worlds)
    progress("Drawing videos", 0, len(evaluation.runs))
    for done, ((agent, world), runs) in enumerate(evaluation.runs.items(), 1):
        run = next((number for number, run in enumerate(runs) if run.outcome != "completed"), 0)
        out = folder / agents[agent] / f"{worlds[world]}.gif"
        write_video(evaluation, out, agent=agent, world=world, run=run)
        progress("Drawing videos", done, len(evaluation.runs))


@checked
def write_video(
    evaluation: Evaluation,
    out: str | os.PathLike[str],
    *,
    agent: str | None = None,
    world: str | None = None,
    run: Natural = 0,
    max_frames: Annotated[int, Within(2, 10 * MAX_FRAMES)] = MAX_FRAMES,
    overwrite: bool = False,
) -> None:
    """Drive one of an evaluation's runs again, by its seed, and save it as a GIF. The default is the very first."""
    agent = choose("agent", agent or next(iter(evaluation.agents)), evaluation.agents)
    world = choose("world", world or next(iter(evaluation.worlds)), evaluation.worlds)
    require_within("the run", run, 0, len(evaluation.runs[agent, world]) - 1)
    path = Path(out).expanduser()
    if path.suffix.lower() != ".gif":
        raise InputError(f"{path}: a video's name must end in .gif")
    with claim_files([path], overwrite) as (draft,):
        _film(evaluation, agent, world, run, max_frames, draft)


def _film(
    evaluation: Evaluation, agent: str, world: str, run: int, max_frames: int, path: Path
) -> None:
    driver = evaluation.agents[agent]
    stride = math.ceil(len(evaluation.runs[agent, world][run].track) / (max_frames - 1))
    env = env_for(driver, evaluation.task, evaluation.worlds[world], evaluation.backend)
    with closing(env):
        witness = _Witness(driver, env, stride)
        seed = run_seed(evaluation.seed, evaluation.worlds[world], run)
        replay = run_once(env, witness, seed, evaluation.safety)
        witness.note(Trace(remark=replay.outcome))
    shown = env.world if env.task.uses_goals else replace(env.world, goals=())
    label = f"{agent} (unfinished)" if evaluation.mark(agent) else agent
    painter = Painter(shown, env.robot, replay.track, f"{label} in {world}")
    first, *others = map(painter.paint, witness.moments)
    durations = [min(max(1000 * stride * env.robot.period / SPEED_UP, 20), 120)] * len(others) + [
        LAST_FRAME_MS
    ]
    first.save(
        path, "GIF", save_all=True, append_images=others, duration=durations, loop=0, optimize=True
    )


class _Witness:
    """Stands in for an agent, and notes every `stride`-th moment. The agent sees only its observation."""

    def __init__(self, agent: Agent, env: RobotEnv, stride: int) -> None:
        self._agent = agent
        self._env = env
        self._stride = stride
        self._steps = 0
        self.moments: list[Moment] = []

    @property
    def safety_actions(self) -> int | None:
        return getattr(self._agent, "safety_actions", None)

    def reset(self) -> None:
        if hasattr(self._agent, "reset"):
            self._agent.reset()

    def act(self, observation: Floats) -> ArrayLike:
        action = checked_action(self._agent.act(observation))  # a bad one leads to no step
        if self._steps % self._stride == 0:
            self.note(trace_of(self._agent))
        self._steps += 1
        return action

    def note(self, trace: Trace) -> None:
        self.moments.append(Moment(self._steps, self._env.reading.ranges, trace))
