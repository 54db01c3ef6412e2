"""Recordings: a line of JSON for the mission, one for each reading, and one for the ending.

Each line reaches the file in one write, so a run that is killed leaves all that it had seen.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sonargym.arguments import checked
from sonargym.controllers.unfinished import unfinished_note
from sonargym.deployment.mission import Mission
from sonargym.errors import InputError
from sonargym.file_kinds import expecting
from sonargym.plane import Pose
from sonargym.robots.backend import Reading
from sonargym.storage import MAX_FILE_BYTES, Schema, blaming

FORMAT = 1
FILE_NAME = "recording.jsonl"


class Opening(Schema):
    """A recording's first line."""

    format: int = FORMAT
    mission: Mission
    origin: dict[str, Any]  # the agent, the backend, the date, the version, and any dry run


class Step(Schema):
    """A reading, the action that led to it, and the guard's note on that period."""

    time: float  # s since the start
    odometry: tuple[float, float, float]  # x, y (m) and heading (rad), from the start
    speed: float  # m/s
    bumper: bool
    ranges: tuple[float, ...]  # m from each sensor
    ages: tuple[float, ...]  # s since each sensor fired
    action: tuple[float, float] | None = None  # the agent's, for the period that ends here
    note: str = ""  # why the guard slowed or stopped the robot, if it did

    @property
    def reading(self) -> Reading:
        """The reading as the backend gave it."""
        return Reading(
            ranges=np.array(self.ranges),
            ages=np.array(self.ages),
            odometry=Pose(*self.odometry),
            speed=self.speed,
            bumper=self.bumper,
            time=self.time,
        )


class Ending(Schema):
    """A recording's last line."""

    outcome: str  # time, goal, bump, stall, fault or interrupted; "unfinished" if it is missing
    cause: str = ""  # the message of a fault or an interruption


UNFINISHED = Ending(outcome="unfinished")


@dataclass
class Recording:
    """A run on a robot, whole or so far."""

    opening: Opening
    steps: list[Step] = field(default_factory=list)
    ending: Ending = UNFINISHED

    @property
    def notes(self) -> list[str]:
        """Warnings for every report of the run: one if its controller's training was unfinished."""
        reason = self.opening.origin.get("unfinished")
        return [unfinished_note("The controller that drove", reason)] if reason else []

    @property
    def summary(self) -> dict[str, Any]:
        """How the run went, by the robot's own odometry."""
        path = np.array([complex(*step.odometry[:2]) for step in self.steps])
        metres = float(abs(np.diff(path)).sum())
        seconds = self.steps[-1].time if self.steps else 0.0
        return self.ending.model_dump() | {
            "time_s": seconds,
            "path_length_m": metres,
            "speed_cm_s": 100 * metres / seconds if seconds else 0.0,
            "guarded_periods": sum(bool(step.note) for step in self.steps),
        }


@contextmanager
def recorder(recording: Recording, path: Path) -> Iterator[Callable[[Step], None]]:
    """Yields a function that adds a step to a recording and to its file.

    Args:
        recording: One without steps. Unless the block sets its ending, an error becomes that.
        path: The file to write.
    """

    def write(line: Opening | Step | Ending) -> None:
        file.write(line.model_dump_json(exclude_none=True).encode() + b"\n")

    def record(step: Step) -> None:
        write(step)
        recording.steps.append(step)

    with path.open("wb", buffering=0) as file:
        write(recording.opening)
        try:
            yield record
        except BaseException as error:
            if recording.ending == UNFINISHED:
                outcome = "interrupted" if isinstance(error, KeyboardInterrupt) else "fault"
                recording.ending = Ending(outcome=outcome, cause=str(error))
            raise
        finally:
            write(recording.ending)


@checked
def load_recording(name: str | os.PathLike[str]) -> Recording:
    """Read a recording. A last line that was cut short is left out.

    Args:
        name: The recording's file, or the run's folder that holds it.
    """
    path = Path(name).expanduser()
    with expecting("recording", path):
        return _read(path / FILE_NAME if os.path.isdir(path) else path)  # noqa: PTH112


def _read(path: Path) -> Recording:
    recording = None
    try:
        with path.open("rb") as file:
            lines = iter(lambda: file.readline(MAX_FILE_BYTES), b"")
            for number, line in enumerate(lines, 1):
                if line.strip():
                    with blaming(f"{path}: line {number}"):
                        recording = _take_line(recording, line, is_last=not file.peek())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not (recording and recording.steps):
        raise InputError(f"{path}: the recording holds no readings")
    return recording


def _take_line(recording: Recording | None, line: bytes, is_last: bool) -> Recording:
    """The recording with one more line in it. For the first line, `recording` is None."""
    try:
        content = json.loads(line)
    except (ValueError, RecursionError):
        if recording and is_last and not line.endswith(b"\n"):
            return recording
        raise InputError("not a line of JSON in UTF-8") from None
    keys = content.keys() if isinstance(content, dict) else set()
    if recording is None:
        if "format" not in keys:
            raise InputError('not a recording: it has no "format"')
        if content["format"] != FORMAT:
            raise InputError(
                f"the format is {content['format']!r}, and this version reads {FORMAT}"
            )
        return Recording(Opening.model_validate(content))
    if "outcome" in keys:
        recording.ending = Ending.model_validate(content)
        return recording
    step = Step.model_validate(content)
    sensors = len(recording.opening.mission.robot.sonar.sensors)
    if not len(step.ranges) == len(step.ages) == sensors:
        raise InputError(f"expected {sensors} ranges and ages, as the robot has sensors")
    recording.steps.append(step)
    return recording
