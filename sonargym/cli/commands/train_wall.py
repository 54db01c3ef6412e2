"""`sonargym train-wall`."""

from dataclasses import dataclass
from typing import Annotated, Literal

import tyro

from sonargym.cli.options import OutputOptions, PerceptionOptions, TrialOptions, WallOptions
from sonargym.errors import InputError

SUMMARY = "{rules} rules from {evaluations:,} evaluations in {seconds:.1f} s"
CHECK = (
    "In new worlds it completes {lapped_roomy:.0%} of the roomy, "
    "{lapped_generated:.0%} of the hard and {followed_furnished:.0%} of the furnished, "
    "and collides in {collided:.1%}"
)


@dataclass(kw_only=True)
class Command(OutputOptions, PerceptionOptions, WallOptions, TrialOptions):
    """Learn a wall follower, drive it round the test worlds, and write it with a report."""

    method: Literal["wcor", "cor", "wm", "alm"] = "wcor"
    """How the rules are learned from the examples."""
    beta: float = 0.2
    """How much the number of rules counts, from 0 to 1."""
    generations: int = 1000
    """Generations of the search over the examples."""
    refine: bool = True
    """Refine the rules by driving in generated worlds. --no-refine is the paper's exact method."""
    rules: int | None = None
    """How many rules stay after refinement; by default 20."""
    refine_generations: int | None = None
    """Generations of refinement; by default 240."""
    evaluate: Annotated[bool, tyro.conf.arg(name="eval")] = True
    """Drive the result round the test worlds."""

    def run(self) -> None:
        from sonargym.cli.display import print_table, progress_display
        from sonargym.evaluation.reports.tables import results_table
        from sonargym.learning.train_wall import train_wall

        if not self.refine and (self.rules is not None or self.refine_generations is not None):
            raise InputError(
                "--rules and --refine-generations belong to refinement; "
                "with --no-refine, --beta sets the rules"
            )
        with self.folder("wall") as folder, progress_display() as progress:
            training = train_wall(**self.given(out=folder, progress=progress))
        print(training.controller.rule_base, end="\n\n")
        if training.evaluation:
            print_table(results_table(training.evaluation))
        print(SUMMARY.format(**training.summary))
        if self.refine:
            print(CHECK.format(**training.summary))
        print(f"Controller: {folder / 'controller.json'}\nReport: {folder / 'report.html'}")
