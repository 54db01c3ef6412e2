"""`sonargym train-goal`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import tyro

from sonargym.cli.options import GoalOptions, OutputOptions, RunOptions

SUMMARY = "{rules} rules from {evaluations:,} tests of functions in {seconds:.1f} s"


@dataclass(kw_only=True)
class Command(OutputOptions, GoalOptions, RunOptions):
    """Evolve an evaluation function, learn a goal seeker under it, and write it with a report.

    An interrupted run resumes from its checkpoint when it is started again with the same --out.
    """

    world: Annotated[list[str], tyro.conf.arg(aliases=["--worlds"])] = field(
        default_factory=lambda: ["slalom"]
    )
    """Worlds to learn in: shipped names, files, cluttered-N, or with --goal generated-N, roomy-N or
    furnished-N. Or cluttered, for a thousand such layouts."""
    population: int = 150
    """Evaluation functions in the GP."""
    iterations: int = 1000
    """Functions that the GP tests after its first population."""
    ssga_population: int = 50
    """Controllers in each SSGA."""
    ssga_iterations: int = 500
    """Controllers that each SSGA tries after its first population."""
    epochs: int = 8
    """Epochs of practice from scattered starts, with noise; 0 leaves the controller as learned."""
    baselines: bool = True
    """Also score a random search of the same budget, and three fixed functions."""
    library: Path | None = None
    """A file of functions from earlier worlds. The search starts from them, and adds its own."""
    evaluate: Annotated[bool, tyro.conf.arg(name="eval")] = True
    """Drive the result in the world."""

    def run(self) -> None:
        from sonargym.cli.display import print_table, progress_display
        from sonargym.evaluation.reports.tables import results_table
        from sonargym.learning.lifetime.sections import functions_table
        from sonargym.learning.train_goal import train_goal

        with self.folder("goal") as folder, progress_display() as progress:
            training = train_goal(**self.given(out=folder, progress=progress))
        print_table(functions_table(training.findings))
        print(f"\n{training.controller}\n")
        if training.evaluation:
            print_table(results_table(training.evaluation))
        print(SUMMARY.format(**training.summary))
        print(f"Controller: {folder / 'controller.json'}\nReport: {folder / 'report.html'}")
