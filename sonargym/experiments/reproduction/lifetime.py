"""Experiments I and II of Hashimoto et al., whose paper has claims but no figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from sonargym.controllers.files import controller_text
from sonargym.evaluation.reports.tables import Table
from sonargym.experiments.sweeps import pooling
from sonargym.experiments.sweeps.jobs import Job, Result
from sonargym.learning.lifetime.scores import BASELINES, FRESH_SEEDS
from sonargym.learning.train_goal import train_goal

WORLDS = {"slalom": "I", "three-goals": "II"}  # the experiment that each world stands for
TITLE = "Lifetime learning: Experiments I and II"
CAPTION = (
    "E is the share of an SSGA's final population that reaches a goal: "
    "mean ± standard deviation over the seeds. "
    f"Fresh is on {FRESH_SEEDS} SSGA seeds that the search never saw. "
    "The controller is driven with noise, from scattered starts."
)


@dataclass(frozen=True)
class Lifetime(Job):
    """The GP and its baselines in one world. The controller gets no fine-tuning."""

    is_training = True

    world: str
    seed: int
    sizes: Mapping[str, Any]  # keywords of `train_goal`

    def run(self) -> Result:
        training = train_goal(self.world, seed=self.seed, evaluate=False, epochs=0, **self.sizes)
        search = training.findings["GP"].search
        assert search
        first = next(mean for tests, _, mean in search.history if tests >= search.size)
        means = {
            "first_population": first,
            "last_population": fmean(map(fmean, search.members.values())),
        }
        return {
            "controller": controller_text(training.controller),
            "training": training.summary | means,
        }


def lifetime_table(trainings: Sequence[Result], results: Sequence[Result]) -> Table:
    """The paper's claims beside our figures, with a column for each experiment.

    Args:
        trainings: As in `Findings`.
        results: As in `Findings`.
    """
    by_world = {
        world: [row | row["baselines"] for row in trainings if row.get("world") == world]
        for world in WORLDS
    }

    def line(label: str, claim: str, key: str) -> list[str]:
        cells = [label, claim]
        for own in by_world.values():
            cells.append(pooling.mean_and_deviation((row[key] for row in own), 2))
        return cells

    rows = [
        line("E of the GP's first population", "low", "first_population"),
        line("E of its last population", "higher", "last_population"),
        line("E of its winner, as recorded", "high", "success_recorded"),
        line("E of its winner, fresh", "", "success_fresh"),
        line("E of a random search's winner, fresh", "", "random search"),
    ]
    for name in BASELINES:
        claim = "no use in II" if name == "D + T" else ""
        rows.append(line(f"E of {name}, fresh", claim, name))
    done_row = ["Runs that reach a goal", "the one shown"]
    flawless_row = ["Seeds whose runs all do", ""]
    for world in WORLDS:
        flawless, done = pooling.cells([row for row in results if row["world"] == world], ())
        done_row.append(done)
        flawless_row.append(flawless)
    headings = ["Measure", "Paper", *(f"{number}: {world}" for world, number in WORLDS.items())]
    return Table(headings, [*rows, done_row, flawless_row], CAPTION, text_columns=2)
