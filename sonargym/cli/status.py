"""A real robot's state in the terminal."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event
from rich.live import Live
from rich.text import Text

from sonargym.cli.display import CompileNotice, printable, stderr_console
from sonargym.deployment.recording import Recording, Step

SENSORS_PER_LINE = 4
ENDINGS = {
    "time": "The time is up",
    "goal": "The goal is reached",
    "unfinished": "The run was cut off",
}


def _status_line(step: Step) -> str:
    x, y, heading = step.odometry
    parts = [
        f"{step.time:6.1f} s",
        f"{step.speed:.2f} m/s",
        f"at {x:+.2f} {y:+.2f} m {math.degrees(heading):+4.0f}°",
        f"nearest {min(step.ranges):.2f} m",
    ]
    if step.action is not None:
        parts.append("action {:+.2f} {:+.2f}".format(*step.action))
    parts.append(f"BUMP {step.note}" if step.bumper else step.note)
    return printable("  ".join(parts).rstrip())


def _sensor_lines(step: Step) -> str:
    """Each sensor's number, range and age."""
    cells = [
        f"{sensor:5}: {step.ranges[sensor]:4.2f} m {step.ages[sensor]:3.1f} s"
        for sensor in range(len(step.ranges))
    ]
    firsts = range(0, len(cells), SENSORS_PER_LINE)
    return "\n".join("".join(cells[first : first + SENSORS_PER_LINE]) for first in firsts)


@contextmanager
def status_display(backend: str, dry_run: bool) -> Iterator[Callable[[Step], None]]:
    """Yields a callback that shows each step: live on a terminal, and elsewhere once a second.

    The live line is drawn by a thread of its own.

    Args:
        backend: The robot's URL.
        dry_run: Whether no motion is sent. Every sensor is then shown too.
    """
    console = stderr_console()
    waiting = f"Waiting for {backend}"
    if dry_run:
        waiting += " (dry run: no motion is sent)"
    logged_at = -math.inf

    def show(step: Step) -> None:
        nonlocal logged_at
        lines = [_status_line(step)]
        if dry_run:
            lines.append(_sensor_lines(step))
        text = Text("\n".join(lines))
        if console.is_terminal:
            live.update(text)
        elif step.time > logged_at + 0.9:
            console.print(text)
            logged_at = step.time

    console.print(Text(printable(waiting)))
    live = Live("", console=console, transient=not console.is_terminal, redirect_stdout=False)
    with live, event.install_listener("numba:compile", CompileNotice(console)):
        yield show


def run_summary(recording: Recording) -> str:
    """A few sentences on how a run ended and how far it went.

    Args:
        recording: The run.
    """
    ending = ENDINGS.get(recording.ending.outcome, f"Stopped: {recording.ending.cause}")
    summary = recording.summary
    facts = (
        f"{summary['path_length_m']:.1f} m in {summary['time_s']:.1f} s; "
        f"the guard stepped in for {summary['guarded_periods']} periods"
    )
    return printable(" ".join([f"{ending}.", f"{facts}.", *recording.notes]))
