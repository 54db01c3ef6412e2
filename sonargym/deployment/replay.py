"""`replay`: what an agent would have done with a recording's readings."""

import logging
import math
import os
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sonargym.arguments import checked
from sonargym.compiled import Floats
from sonargym.controllers.unfinished import unfinished_note, why_unfinished
from sonargym.deployment.drawing import PICTURE_NAME, draw_recording
from sonargym.deployment.playback import observations
from sonargym.deployment.recording import Recording, load_recording
from sonargym.envs.checks import checked_action
from sonargym.errors import SonargymError
from sonargym.evaluation.agents import AgentLike, load_agent
from sonargym.evaluation.external import blame
from sonargym.evaluation.time_limit import Hang
from sonargym.output.folder import optional_folder

ACTIONS_NAME = "actions.csv"


class Replay(NamedTuple):
    """A recording, with the actions that were taken and those that an agent would take."""

    recording: Recording
    recorded: Floats  # the action after each reading but the last, shape (n, 2)
    actions: Floats | None  # the agent's, in the same places


@checked
def replay(
    recording: Recording | str | os.PathLike[str],
    agent: AgentLike | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> Replay:
    """Show the readings to an agent, if one is given; the path stays as it was driven.

    Args:
        recording: A `Recording`, its file or its folder.
        agent: As `evaluate` takes one.
        out: The folder for the picture, and for the agent's actions beside the recorded ones.
        overwrite: Whether results that are already in `out` may be replaced.
    """
    if not isinstance(recording, Recording):
        recording = load_recording(recording)
    pairs = [step.action or (math.nan, math.nan) for step in recording.steps[1:]]
    recorded = np.array(pairs).reshape(-1, 2)
    with optional_folder(out, [PICTURE_NAME, ACTIONS_NAME], overwrite) as folder:
        actions = None if agent is None else _actions(recording, agent)
        result = Replay(recording, recorded, actions)
        if folder:
            with folder.replacing() as staged:
                _write_results(result, staged)
    return result


def _write_results(result: Replay, folder: Path) -> None:
    draw_recording(result.recording, folder / PICTURE_NAME)
    if result.actions is not None:
        times = [step.time for step in result.recording.steps[:-1]]
        table = np.column_stack([times, result.actions, result.recorded])
        header = "t,forward,turn,recorded_forward,recorded_turn"
        np.savetxt(folder / ACTIONS_NAME, table, "%.6f", ",", header=header, comments="")


def _actions(recording: Recording, agent: AgentLike) -> Floats:
    ready = load_agent(agent, recording.opening.mission.setup)
    actions = np.empty((len(recording.steps) - 1, 2))
    reason = why_unfinished(ready)
    if reason:
        logging.getLogger(__name__).warning(unfinished_note("The replayed controller", reason))
    shown = observations(recording, getattr(ready, "observation", None))
    for index, observation in enumerate(islice(shown, len(actions))):
        try:
            if index == 0 and hasattr(ready, "reset"):
                ready.reset()
            actions[index] = checked_action(ready.act(observation))
        except (Exception, SystemExit, Hang) as failure:
            moment = f"{recording.steps[index].time:.1f} s"
            raise SonargymError(f"the agent failed at {moment}: {blame(failure)}") from failure
    return actions
