"""A guess at a function's E before it is tested, from the tested functions that rank episodes alike.

An SSGA uses little of a function but the order in which it puts episodes. So two functions are
near if they give a sample of episodes similar ranks, and a Gaussian process does the rest.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from sonargym.compiled import Floats, kernel, simd_kernel
from sonargym.learning.lifetime.functions import Function, Program, run_program

NOISE = 1.0  # the variance of one test, over that of E between functions
OPTIMISM = 0.3  # what a function unlike any tested one gets on top


def promise(
    functions: Sequence[Function], tested: Mapping[Function, Sequence[float]], episodes: Floats
) -> Floats:
    """Each function's expected E, plus a bonus for doubt; rounded, so that the order of a sum decides nothing.

    `tested` has the E of each known function's tests, and `episodes` has a summary in each row.
    """
    everyone, known = [*tested, *functions], len(tested)
    ranks, values = np.empty((len(everyone), len(episodes))), np.empty(len(episodes))
    stack = np.empty(max(map(len, everyone)))
    for function, row in zip(everyone, ranks, strict=True):
        _rank(function.program, episodes, stack, values, row)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1)

    matrix = np.zeros((len(everyone) + 1, known))
    _likeness(ranks, matrix)
    matrix[range(known), range(known)] += [NOISE / len(scores) for scores in tested.values()]
    matrix[-1] = [fmean(scores) for scores in tested.values()]
    _whiten(matrix)
    newcomers, scores = matrix[known:-1], matrix[-1]
    doubt = np.sqrt(np.maximum(1 - (newcomers**2).sum(axis=1), 0))
    return np.round((newcomers * scores).sum(axis=1) + OPTIMISM * doubt, 4)


@kernel
def _rank(program: Program, episodes: Floats, stack: Floats, values: Floats, ranks: Floats) -> None:
    """For each episode, how many the function finds better, less how many it finds worse."""
    for row in range(len(values)):
        values[row] = run_program(program, episodes[row], stack)
    for row in range(len(values)):
        balance = 0
        for other in range(len(values)):
            balance += int(values[other] < values[row]) - int(values[other] > values[row])
        ranks[row] = balance


@simd_kernel
def _likeness(ranks: Floats, matrix: Floats) -> None:
    """exp(-distance) between the ranks of each row and each column, on and below the diagonal."""
    for row in range(len(ranks)):
        for column in range(min(row + 1, matrix.shape[1])):
            square = 0.0
            for episode in range(ranks.shape[1]):
                square += (ranks[row, episode] - ranks[column, episode]) ** 2
            matrix[row, column] = math.exp(-math.sqrt(square))


@simd_kernel
def _whiten(matrix: Floats) -> None:
    """Turn the square at the top into its Cholesky factor L, and each row v below it into L⁻¹v.

    LAPACK would do, but its threads go on spinning after each call and take the cores from the SSGAs.
    """
    for row in range(len(matrix)):
        for column in range(min(row + 1, matrix.shape[1])):
            rest = matrix[row, column]
            for earlier in range(column):
                rest -= matrix[row, earlier] * matrix[column, earlier]
            matrix[row, column] = (
                math.sqrt(rest) if row == column else rest / matrix[column, column]
            )
