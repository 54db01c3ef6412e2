"""The lifetime learner from end to end: the search, fresh scores, baselines and fine-tuning."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated, NamedTuple

import numpy as np

from sonargym.arguments import Within, checked
from sonargym.compiled import Floats
from sonargym.learning.lifetime.fine_tuning import FineTuning, Schedule
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.scores import BASELINES, fresh_scores, successive_halving
from sonargym.learning.lifetime.search import FINE_TUNING, FunctionSearch, Scorer, derived_seed
from sonargym.learning.lifetime.ssga import Ssga
from sonargym.progress import Progress, silent
from sonargym.threads import parallel_map

SEED_RUNS = 20  # SSGAs whose best members go on to fine-tuning
BEST_MEMBERS = 10  # of each of those SSGAs
ONE_WORLD_EPISODES = 40  # for each child in fine-tuning
MAX_EPISODES = 150  # for each child in fine-tuning, in many worlds
CHILDREN = 140  # in each epoch of fine-tuning

Population = Annotated[int, Within(2, 2000)]
Iterations = Annotated[int, Within(0, 10_000)]
SsgaPopulation = Annotated[int, Within(3, 10_000)]
SsgaIterations = Annotated[int, Within(0, 1_000_000)]


@checked
@dataclass(frozen=True)
class LifetimeSettings:
    """The sizes and iterations are the paper's."""

    population: Population = 150
    iterations: Iterations = 1000
    ssga_population: SsgaPopulation = 50
    ssga_iterations: SsgaIterations = 500
    epochs: Iterations = 8  # of fine-tuning


class Finding(NamedTuple):
    """A function with its E on fresh seeds, and any search and finalists that it came from."""

    function: Function
    fresh: list[float]
    search: FunctionSearch | None = None
    finalists: Sequence[Function] = ()

    @property
    def recorded(self) -> float | None:
        """Its mean E within the search."""
        return fmean(self.search.members[self.function]) if self.search else None


def find_function(score: Scorer, search: FunctionSearch, progress: Progress = silent) -> Finding:
    """Run a search to its end, choose among its finalists, and test the winner afresh."""
    name = "random" if search.is_random else "evolved"
    progress(f"Testing {name} functions", 0, search.budget)
    for tests in search.evolve(score):
        progress(f"Testing {name} functions", tests, search.budget)
    progress(f"Retesting the best {name} functions", 0, 1)
    finalists = successive_halving(score, list(search.members), search.seed)
    finding = Finding(
        finalists[0], fresh_scores(score, finalists[0], search.seed), search, finalists
    )
    progress(f"Retesting the best {name} functions", 1, 1)
    return finding


def find_baselines(
    score: Scorer, like: FunctionSearch, progress: Progress = silent
) -> dict[str, Finding]:
    """A random search with the budget of `like`, and fixed functions, on the same fresh seeds."""
    random_search = FunctionSearch(like.seed, like.size, like.iterations, is_random=True)
    findings = {"random search": find_function(score, random_search, progress)}
    for name, formula in BASELINES.items():
        function = Function.parse(formula)
        findings[name] = Finding(function, fresh_scores(score, function, like.seed))
    return findings


def hand_over(
    ssgas: Sequence[Ssga], function: Function, epochs: int, seed: int, progress: Progress = silent
) -> Floats:
    """The genome to keep: controllers are learned under the function, and the best are fine-tuned.

    Args:
        ssgas: One for each world.
        epochs: Of fine-tuning.
    """

    def best_members(run: int) -> Floats:
        population = ssgas[run % len(ssgas)].run(function, derived_seed(seed, FINE_TUNING, run))
        return population.genomes[np.argsort(population.scores, kind="stable")[:BEST_MEMBERS]]

    genomes = np.vstack(parallel_map(best_members, range(SEED_RUNS)))
    worlds = [ssga.world for ssga in ssgas]
    tuning = FineTuning(worlds, ssgas[0].task, derived_seed(seed, FINE_TUNING, SEED_RUNS))
    schedule = Schedule(epochs, CHILDREN, min(ONE_WORLD_EPISODES * len(ssgas), MAX_EPISODES))
    return tuning.improve(genomes, ssgas[0].size, schedule, progress)
