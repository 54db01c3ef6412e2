"""A real robot's state in the terminal."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event
from rich.console import Console
from rich.live import Live
from rich.text import Text

from sonargym.cli.display import CompileNotice, printable
from sonargym.deployment.recording import Recording, Step

ENDINGS = {
    "time": "The time is up",
    "goal": "The goal is reached",
    "unfinished": "The run was cut off",
}


def status_line(step: Step) -> str:
    x, y, heading = step.odometry
    action = "" if step.action is None else "  action {:+.2f} {:+.2f}".format(*step.action)
    place = f"at {x:+.2f} {y:+.2f} m {math.degrees(heading):+4.0f}°"
    line = f"{step.time:6.1f} s  {step.speed:.2f} m/s  {place}  nearest {min(step.ranges):.2f} m{action}"
    return printable(f"{line}  {'BUMP ' * step.bumper}{step.note}".rstrip())


def sensor_lines(step: Step) -> str:
    """Each sensor's number, range and age, four to a line."""
    cells = [
        f"{n:5}: {step.ranges[n]:4.2f} m {step.ages[n]:3.1f} s" for n in range(len(step.ranges))
    ]
    return "\n".join("".join(cells[first : first + 4]) for first in range(0, len(cells), 4))


@contextmanager
def status_display(backend: str, dry_run: bool) -> Iterator[Callable[[Step], None]]:
    """A live line on a terminal, drawn by a thread of its own; elsewhere, a line a second."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    waiting = Text(printable(f"Waiting for {backend}{' (dry run: no motion is sent)' * dry_run}"))
    logged_at = -math.inf

    def show(step: Step) -> None:
        nonlocal logged_at
        text = Text(status_line(step) + f"\n{sensor_lines(step)}" * dry_run)
        if console.is_terminal:
            live.update(text)
        elif step.time > logged_at + 0.9:
            console.print(text)
            logged_at = step.time

    console.print(waiting)
    live = Live("", console=console, transient=not console.is_terminal, redirect_stdout=False)
    with live, event.install_listener("numba:compile", CompileNotice(console)):
        yield show


def run_summary(recording: Recording) -> str:
    ending = ENDINGS.get(recording.ending.outcome, f"Stopped: {recording.ending.cause}")
    facts = "{path_length_m:.1f} m in {time_s:.1f} s; the guard stepped in for {guarded_periods} periods"
    sentences = [f"{ending}.", f"{facts.format(**recording.summary)}.", *recording.notes]
    return printable(" ".join(sentences))
