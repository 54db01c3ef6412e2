"""Unbiased scores for evaluation functions.

The best E that a search records is partly luck. So the winner is chosen among the finalists by
successive halving, and is then tested on fresh seeds.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product
from statistics import fmean

from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.search import HALVING, REPORTING, Result, Scorer, derived_seed
from sonargym.learning.lifetime.ssga import Ssga
from sonargym.threads import parallel_map

FINALISTS = 32  # functions that enter successive halving
HALVING_SEEDS = (2, 4, 8, 16)  # new seeds in each round, after which the worse half drops out
FRESH_SEEDS = 50  # tests behind each reported score

# Fixed functions to compare with. The GP may not use final_D, which all but tells success itself.
BASELINES = {"constant": "0", "D + T": "D + T", "final distance": "final_D"}


def scorer(*ssgas: Ssga) -> Scorer:
    """A scorer by eq. 5, which uses all cores.

    Args:
        ssgas: One for each world. A test's seed picks the one that it runs.
    """

    def result(test: tuple[Function, int]) -> Result:
        function, seed = test
        population = ssgas[seed % len(ssgas)].run(function, seed)
        return Result(population.success, population.summaries[0].tolist())

    return partial(parallel_map, result)


def mean_scores(score: Scorer, functions: Sequence[Function], seeds: Sequence[int]) -> list[float]:
    """Each function's mean E over the same seeds.

    Args:
        score: Runs the tests.
        functions: Those to test.
        seeds: The SSGA's seed in each test of a function.
    """
    results = score(list(product(functions, seeds)))
    successes = [result.success for result in results]
    count = len(seeds)
    return [fmean(successes[first : first + count]) for first in range(0, len(successes), count)]


def successive_halving(score: Scorer, ranking: Sequence[Function], seed: int) -> list[Function]:
    """The first FINALISTS of a ranking, reordered by their results on new seeds, best first.

    Args:
        score: Runs the tests.
        ranking: A search's members, best first.
        seed: The search's seed.
    """
    finalists = list(ranking[:FINALISTS])
    totals = dict.fromkeys(finalists, 0.0)  # the sum of each one's E
    remaining = len(finalists)
    seeds_used = 0
    for count in HALVING_SEEDS:
        seeds = [derived_seed(seed, HALVING, seeds_used + number) for number in range(count)]
        seeds_used += count
        survivors = finalists[:remaining]
        for function, mean in zip(survivors, mean_scores(score, survivors, seeds), strict=True):
            totals[function] += count * mean
        finalists[:remaining] = sorted(survivors, key=lambda function: -totals[function])
        remaining = max(remaining // 2, 1)
    return finalists


def fresh_scores(score: Scorer, function: Function, seed: int) -> list[float]:
    """E on each of FRESH_SEEDS seeds that neither the search nor successive halving has seen.

    Args:
        score: Runs the tests.
        function: The one to test.
        seed: The search's seed.
    """
    tests = [(function, derived_seed(seed, REPORTING, number)) for number in range(FRESH_SEEDS)]
    return [result.success for result in score(tests)]
