"""Honest scores. The best E that a search records is partly luck, so finalists race and are then tested afresh."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.search import RACING, REPORTING, Result, Scorer, derived_seed
from sonargym.learning.lifetime.ssga import Ssga
from sonargym.threads import parallel_map

FINALISTS = 32
HEATS = (2, 4, 8, 16)  # new seeds in each heat, after which the worse half drops out
FRESH_SEEDS = 50

# Functions that nothing evolved. The last reads what the GP may not, and nearly tells success itself.
BASELINES = {"constant": "0", "D + T": "D + T", "final distance": "final_D"}


def scorer(*ssgas: Ssga) -> Scorer:
    """Scores by eq. 5, on all cores. With SSGAs in several worlds, the seed picks one."""

    def result(test: tuple[Function, int]) -> Result:
        function, seed = test
        population = ssgas[seed % len(ssgas)].run(function, seed)
        return Result(population.success, population.summaries[0].tolist())

    return partial(parallel_map, result)


def mean_scores(score: Scorer, functions: Sequence[Function], seeds: Sequence[int]) -> list[float]:
    """Each function's mean E over the same seeds."""
    scores = [
        result.success
        for result in score([(function, seed) for function in functions for seed in seeds])
    ]
    return [
        fmean(scores[first : first + len(seeds)]) for first in range(0, len(scores), len(seeds))
    ]


def race(score: Scorer, ranking: Sequence[Function], seed: int) -> list[Function]:
    """The first FINALISTS of a ranking, in the order of their results on new seeds."""
    field, totals, used = list(ranking[:FINALISTS]), dict.fromkeys(ranking[:FINALISTS], 0.0), 0
    left = len(field)
    for heat in HEATS:
        seeds = [derived_seed(seed, RACING, used + number) for number in range(heat)]
        for function, mean in zip(
            field[:left], mean_scores(score, field[:left], seeds), strict=True
        ):
            totals[function] += heat * mean
        field[:left] = sorted(field[:left], key=lambda function: -totals[function])
        left, used = max(left // 2, 1), used + heat
    return field


def fresh_scores(score: Scorer, function: Function, seed: int) -> list[float]:
    """E on seeds that neither the search nor the race has seen."""
    tests = [(function, derived_seed(seed, REPORTING, number)) for number in range(FRESH_SEEDS)]
    return [result.success for result in score(tests)]
