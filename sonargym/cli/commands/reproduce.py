"""`sonargym reproduce`."""

from dataclasses import dataclass
from typing import Literal

from sonargym.cli.jobs import JobOptions
from sonargym.cli.options import Switch


@dataclass(kw_only=True)
class Command(JobOptions):
    """Repeat the experiments of both papers, and print each table beside the published figures.

    An interrupted run resumes when the command is given again with the same --out.
    """

    only: Literal["wall", "goal"] | None = None
    """Only the wall-following tables, or only the lifetime experiments."""
    quick: Switch = False
    """A tiny budget, to see that everything runs: two seeds, one run each, almost no learning."""

    def run(self) -> None:
        from sonargym.experiments.reproduction.reproduce import reproduce

        self.show("reproduce", reproduce)
