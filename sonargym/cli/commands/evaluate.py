"""`sonargym evaluate`."""

import sys
from dataclasses import dataclass
from typing import Annotated

import tyro

from sonargym.cli.options import (
    GoalOptions,
    OutputOptions,
    PerceptionOptions,
    Switch,
    TrialOptions,
    WallOptions,
)
from sonargym.errors import SonargymError


@dataclass(kw_only=True)
class Command(OutputOptions, PerceptionOptions, GoalOptions, WallOptions, TrialOptions):
    """Run agents side by side in the same worlds, and write a report."""

    agents: Annotated[list[str], tyro.conf.Positional, tyro.conf.arg(metavar="AGENT...")]
    """Shipped agents, controller files, file.py:name, module:name or sb3:ppo:model.zip."""
    task: str | None = None
    """wall, goal or target; by default what the first controller was made for, or wall."""
    safety: Switch = False
    """Put the safety filter behind every agent that has none of its own."""
    seconds: float | None = None
    """Follow the wall for this long in place of a lap, as suits a real building."""
    random_start: Switch = False
    """With --seconds: start each run at any free pose."""
    video: Switch = False
    """Also write videos/<agent>/<world>.gif: the first run that failed, or else the first."""
    workers: int | None = None
    """Processes that share a long evaluation; by default one for each core."""

    def run(self) -> None:
        from sonargym.cli.display import print_tables, printable, progress_display
        from sonargym.evaluation.evaluate import evaluate
        from sonargym.evaluation.reports.tables import evaluation_tables

        with self.folder("evaluate") as folder, progress_display() as progress:
            evaluation = evaluate(**self.given(out=folder, progress=progress))
        print_tables(evaluation_tables(evaluation))
        for error in evaluation.errors:
            print(printable(error), file=sys.stderr)
        print(f"Report: {folder / 'report.html'}")
        if evaluation.broken_agents:
            broken = " and of ".join(evaluation.broken_agents)
            raise SonargymError(printable(f"every run of {broken} was an error"))
