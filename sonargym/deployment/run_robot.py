"""`run_robot`: an agent drives a real robot, and the run is recorded."""

import json
import logging
import math
import os
import shutil
import statistics
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Annotated

import numpy as np

from sonargym.arguments import Within, checked
from sonargym.compiled import Floats
from sonargym.controllers.unfinished import unfinished_note, why_unfinished
from sonargym.deployment.drawing import PICTURE_NAME, draw_recording
from sonargym.deployment.mission import plan_mission, require_own_robot
from sonargym.deployment.recording import FILE_NAME, Ending, Opening, Recording, Step, recorder
from sonargym.deployment.replay import ACTIONS_NAME
from sonargym.deployment.signals import interruptible
from sonargym.deployment.watchdog import Watchdog
from sonargym.envs.base import RobotEnv
from sonargym.errors import InputError
from sonargym.evaluation.agents import (
    Agent,
    AgentLike,
    agent_name,
    ready_agent,
    resolve_agent,
    task_of,
)
from sonargym.output.files import write_text
from sonargym.output.folder import REPORT_FILES, OutputFolder, claim_folder, new_folder
from sonargym.robots.description import RobotLike
from sonargym.robots.hardware.address import Address, is_address
from sonargym.robots.hardware.backend import HardwareBackend
from sonargym.robots.hardware.guard import LATE, max_pause
from sonargym.robots.hardware.link import RobotFault
from sonargym.tasks.catalog import TaskName, choose_task
from sonargym.tasks.goal.task import Goal, GoalSetup
from sonargym.tasks.task import Task
from sonargym.tasks.wall.task import Side
from sonargym.version import __version__
from sonargym.worlds.catalog import WorldLike

RESULTS = (FILE_NAME, PICTURE_NAME, ACTIONS_NAME, *REPORT_FILES)
# A run has stalled if it stays within the robot's radius and averages less than this of top speed.
LEAST_PACE = 0.1
SHORTEST_JUDGED = 1.9  # s; in a shorter run, a working robot may not have got going


@checked
def run_robot(
    agent: AgentLike,
    backend: str,
    *,
    task: Task | TaskName | None = None,
    robot: RobotLike | None = None,
    side: Side | None = None,
    wall_distance: float | None = None,
    top_speed: float | None = None,
    goal: Goal | None = None,
    world: WorldLike | None = None,
    seconds: Annotated[float, Within(0.01)] | None = None,
    dry_run: bool = False,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    status: Callable[[Step], None] = lambda step: None,
) -> Recording:
    """Drive until the goal is reached or `seconds` have passed; returns the recording.

    A fault, a bump or a run that got nowhere raises `RobotFault`, and a signal `KeyboardInterrupt`,
    once the robot is stopped and the results are written. Earlier results in `out` are replaced
    only then, and only if an action was carried out; until then the recording grows in the
    subfolder `unfinished`.

    Args:
        agent: As `evaluate` takes one.
        backend: The robot's address: `ros2` or `nomad://…`.
        task: A `Task` or its name; by default the agent's.
        robot: A shipped name, a file or a `Robot`. On ROS 2 it is required, unless the agent was
            trained for a robot of your own.
        side: Which wall to follow.
        wall_distance: m from the hull.
        top_speed: m/s.
        goal: Metres ahead of the start, and to the left.
        world: Gives the goals in place of `goal`. The robot stands on its start.
        seconds: The time limit; by default there is none.
        dry_run: Whether to send no command.
        out: The folder for the results; by default a new one.
        overwrite: Whether results that are already in `out` may be replaced.
        status: Is given each step as it is recorded.
    """
    if not is_address(backend):
        raise InputError(
            f"{backend!r} is not ros2 or nomad://…; for a simulated robot, use `sonargym serve`"
        )
    address = Address.parse(backend)
    address = address.model_copy(update={"dry_run": dry_run or address.dry_run})
    seconds = math.inf if seconds is None else seconds
    resolved = resolve_agent(agent)
    made_for = None
    if not isinstance(task, Task):
        made_for = task_of(resolved)
        if address.needs_robot and robot is None:
            require_own_robot(made_for)
    if world is not None and made_for is None:
        task = task or GoalSetup.name
    settings = {"robot": robot, "side": side, "wall_distance": wall_distance, "goal": goal}
    chosen = choose_task(made_for, task, top_speed=top_speed, **settings)
    mission = plan_mission(chosen, top_speed, world)
    ready = ready_agent(resolved, chosen.but(top_speed=mission.top_speed))
    hardware = HardwareBackend(address, mission.robot)
    env = mission.env(hardware, getattr(ready, "observation", None))
    origin = {
        "agent": agent_name(agent),
        "backend": backend,
        "dry_run": address.dry_run,
        "version": __version__,
    }
    reason = why_unfinished(ready)
    if reason:
        origin["unfinished"] = reason
        logging.getLogger(__name__).warning(unfinished_note("The controller", reason))
    date = datetime.now().astimezone().isoformat(timespec="seconds")
    recording = Recording(Opening(mission=mission, origin=origin | {"date": date}))
    with claim_folder(out or new_folder("robot"), RESULTS, overwrite) as folder:
        try:
            with interruptible(), closing(env):
                # Before the folder is touched, in case there is no robot.
                observation, _ = env.reset()
                with recorder(recording, folder.unfinished().path / FILE_NAME) as record:
                    for action in _drive(env, ready, observation, seconds, recording):
                        record(Step(**env.reading._asdict(), action=action, note=hardware.note))
                        status(recording.steps[-1])
                    if not address.dry_run:
                        _require_progress(recording)
        except BaseException as error:
            if recording.steps:
                whereabouts = f"the recording is in {_write_results(recording, folder)}"
                if isinstance(error, RobotFault):
                    raise RobotFault(f"{error} ({whereabouts})") from error.__cause__
                error.add_note(whereabouts)
            raise
        _write_results(recording, folder)
    return recording


def _drive(
    env: RobotEnv, agent: Agent, observation: Floats, seconds: float, recording: Recording
) -> Iterator[tuple[float, float] | None]:
    """Yields, at each reading, the action that led to it."""
    yield None
    period = env.robot.period
    ends_at = None
    with closing(Watchdog(agent, LATE * period + max_pause(env.robot))) as watchdog:
        while ends_at is None or env.reading.time < ends_at - period / 2:
            action = watchdog.act(observation)
            observation, _, is_over, _, _ = env.step(np.array(action))
            yield action
            if env.reading.bumper:
                recording.ending = Ending(outcome="bump", cause="the bumper was hit")
                raise RobotFault(recording.ending.cause)
            if is_over:
                recording.ending = Ending(outcome="goal")
                return
            if ends_at is None:  # set only now, since the first action may wait for the compiler
                ends_at = env.reading.time - period + seconds
    recording.ending = Ending(outcome="time")


def _require_progress(recording: Recording) -> None:
    """Fail a run whose time ran out with the robot still at its start."""
    mission = recording.opening.mission
    steps = recording.steps
    seconds = (len(steps) - 1) * mission.robot.period
    farthest = max(math.hypot(*step.odometry[:2]) for step in steps)
    enough = min(mission.robot.radius, LEAST_PACE * mission.top_speed * seconds)
    if recording.ending.outcome != "time" or seconds < SHORTEST_JUDGED or farthest >= enough:
        return
    headings = np.unwrap([step.odometry[2] for step in steps])
    turned = abs(np.diff(headings)).sum()
    cause = "only turned on the spot" if turned > math.pi / 4 else "got nowhere"
    cause = f"the robot {cause}: it stayed within {farthest:.2f} m of its start"
    notes = [step.note for step in steps if step.note]
    if len(notes) > len(steps) / 2:
        cause += f" ({statistics.mode(notes)})"
    recording.ending = Ending(outcome="stall", cause=cause)
    raise RobotFault(cause)


def _write_results(recording: Recording, folder: OutputFolder) -> Path:
    """Write the results, and return their folder. A run without an action replaces no others."""
    mission = recording.opening.mission
    settings = mission.model_dump() | {"robot": mission.robot.name} | recording.opening.origin
    report = {"version": __version__, "settings": settings, "run": recording.summary}
    destination = folder if len(recording.steps) > 1 else folder.unfinished()
    with destination.replacing() as staged:
        shutil.copyfile(folder.unfinished().path / FILE_NAME, staged / FILE_NAME)
        write_text(staged / "report.json", json.dumps(report, indent=2, ensure_ascii=False) + "\n")
        draw_recording(recording, staged / PICTURE_NAME)
    return destination.path
