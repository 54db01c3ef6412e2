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

WORLDS = {"slalom": "I", "three-goals": "II"}
TITLE = "Lifetime learning: Experiments I and II"
CAPTION = (
    "E is the share of an SSGA's final population that reaches a goal: mean ± standard deviation over the seeds. "
    f"Fresh is on {FRESH_SEEDS} SSGA seeds that the search never saw. "
    "The controller is driven with noise, from scattered starts."
)


@dataclass(frozen=True)
class Lifetime(Job):
    """The GP and its baselines in one world. The controller is handed over as it was learned, without practice."""

    is_training = True

    world: str
    seed: int
    sizes: Mapping[str, Any]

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
    found = {
        world: [row | row["baselines"] for row in trainings if row.get("world") == world]
        for world in WORLDS
    }

    def line(label: str, claim: str, key: str) -> list[str]:
        return [
            label,
            claim,
            *(pooling.mean_and_deviation((row[key] for row in rows), 2) for rows in found.values()),
        ]

    driven = [
        pooling.cells([row for row in results if row["world"] == world], ()) for world in WORLDS
    ]
    rows = [
        line("E of the GP's first population", "low", "first_population"),
        line("E of its last population", "higher", "last_population"),
        line("E of its winner, as recorded", "high", "success_recorded"),
        line("E of its winner, fresh", "", "success_fresh"),
        line("E of a random search's winner, fresh", "", "random search"),
        *(
            line(f"E of {name}, fresh", "no use in II" * (name == "D + T"), name)
            for name in BASELINES
        ),
        ["Runs that reach a goal", "the one shown", *(done for _, done in driven)],
        ["Seeds whose runs all do", "", *(flawless for flawless, _ in driven)],
    ]
    return Table(
        ["Measure", "Paper", *(f"{n}: {world}" for world, n in WORLDS.items())],
        rows,
        CAPTION,
        text_columns=2,
    )
