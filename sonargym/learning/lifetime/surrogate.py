"""The surrogate model: a Gaussian process that predicts a function's E before it is tested.

An SSGA uses little of a function but the order in which it puts episodes. So a function's
features are the ranks that it gives to a sample of episodes.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import rankdata
from threadpoolctl import ThreadpoolController

from sonargym.compiled import Floats, kernel
from sonargym.learning.lifetime.functions import Function, Program, run_program

NOISE = 1.0  # the variance of one test's E, over the variance of E between functions
EXPLORATION = 0.3  # standard deviations that the upper confidence bound lies above the mean
DECIMALS = 4  # of the bounds, so that rounding errors don't decide between equal functions

_THREAD_POOLS = ThreadpoolController()


def upper_confidence_bounds(
    functions: Sequence[Function], tested: Mapping[Function, Sequence[float]], episodes: Floats
) -> Floats:
    """Each function's predicted E, plus `EXPLORATION` standard deviations of the prediction.

    The prior has a mean of 0, and a covariance of exp(-distance) between two functions' features.

    Args:
        functions: Those to predict.
        tested: The E of each test of each function that has been tested.
        episodes: The summaries of the episodes to rank, shape (episodes, len(SUMMARY)).
    """
    known = _features(list(tested), episodes)
    unknown = _features(functions, episodes)
    means = [fmean(scores) for scores in tested.values()]
    noise = [NOISE / len(scores) for scores in tested.values()]
    covariance = np.exp(-squareform(pdist(known))) + np.diag(noise)
    cross_covariance = np.exp(-cdist(known, unknown))

    # Idle BLAS threads spin, taking the cores from the SSGAs, and their number affects rounding.
    with _THREAD_POOLS.limit(limits=1, user_api="blas"):
        factor = cholesky(covariance, lower=True)
        weights = solve_triangular(factor, cross_covariance, lower=True)
        predicted = solve_triangular(factor, means, lower=True) @ weights
    variance = np.maximum(1 - (weights**2).sum(axis=0), 0)
    return np.round(predicted + EXPLORATION * np.sqrt(variance), DECIMALS)


def _features(functions: Sequence[Function], episodes: Floats) -> Floats:
    """A row of centred ranks for each function: a unit vector, or zeros if all episodes tie."""
    values = np.empty((len(functions), len(episodes)))
    stack = np.empty(max(map(len, functions), default=0))
    for function, row in zip(functions, values, strict=True):
        _evaluate(function.program, episodes, stack, row)
    ranks = rankdata(values, axis=1) - (len(episodes) + 1) / 2
    lengths = np.linalg.norm(ranks, axis=1, keepdims=True)
    return ranks / np.where(lengths > 0, lengths, 1)


@kernel
def _evaluate(program: Program, episodes: Floats, stack: Floats, values: Floats) -> None:
    for episode in range(len(values)):
        values[episode] = run_program(program, episodes[episode], stack)
