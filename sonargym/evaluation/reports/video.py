"""An animation of a run: the echoes, what perception made of them, and the rules that fired."""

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
from sonargym.evaluation.reports.video_frames import FrameData, FrameRenderer
from sonargym.evaluation.results import Evaluation
from sonargym.evaluation.runs import env_for, run_once, run_seed
from sonargym.output.files import claim_files
from sonargym.output.names import file_names
from sonargym.progress import Progress, silent

MAX_FRAMES = 500  # a longer run skips control periods
SPEED_UP = 4.0  # over real time, if no period is skipped
SHORTEST_FRAME_MS = 20
LONGEST_FRAME_MS = 120
LAST_FRAME_MS = 1500


def write_videos(evaluation: Evaluation, folder: Path, progress: Progress = silent) -> None:
    """Film each agent in each world: its first run that failed, or else its first.

    Args:
        evaluation: Holds the runs.
        folder: Gets the files, as `<agent>/<world>.gif`.
        progress: Is told how many are done.
    """
    agents = file_names(evaluation.agents)
    worlds = file_names(evaluation.worlds)
    progress("Drawing videos", 0, len(evaluation.runs))
    for done, ((agent, world), runs) in enumerate(evaluation.runs.items(), 1):
        failed = [number for number, run in enumerate(runs) if run.outcome != "completed"]
        out = folder / agents[agent] / f"{worlds[world]}.gif"
        write_video(evaluation, out, agent=agent, world=world, run=min(failed, default=0))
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
    """Drive one of an evaluation's runs again, by its seed, and save it as a GIF.

    Args:
        evaluation: Holds the run.
        out: The file, whose name ends in `.gif`.
        agent: Its name; by default the first.
        world: Its name; by default the first.
        run: Its number, from 0.
        max_frames: A longer run skips control periods.
        overwrite: Whether an existing file may be replaced.
    """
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
        recorder = _RecordingAgent(driver, env, stride)
        seed = run_seed(evaluation.seed, evaluation.worlds[world], run)
        replay = run_once(env, recorder, seed, evaluation.safety)
        recorder.note(Trace(remark=replay.outcome))
    shown = env.world if env.task.uses_goals else replace(env.world, goals=())
    label = f"{agent} (unfinished)" if evaluation.mark(agent) else agent
    painter = FrameRenderer(shown, env.robot, replay.track, f"{label} in {world}")
    first, *others = map(painter.paint, recorder.moments)
    frame_ms = 1000 * stride * env.robot.period / SPEED_UP
    frame_ms = min(max(frame_ms, SHORTEST_FRAME_MS), LONGEST_FRAME_MS)
    durations = [frame_ms] * len(others) + [LAST_FRAME_MS]
    first.save(
        path, "GIF", save_all=True, append_images=others, duration=durations, loop=0, optimize=True
    )


class _RecordingAgent:
    """Wraps an agent, and notes every `stride`-th moment. The agent sees only its observation."""

    def __init__(self, agent: Agent, env: RobotEnv, stride: int) -> None:
        self._agent = agent
        self._env = env
        self._stride = stride
        self._steps = 0
        self.moments: list[FrameData] = []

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
        self.moments.append(FrameData(self._steps, self._env.reading.ranges, trace))
