"""Eqs. 12 to 14: the error of rule bases over the examples, for a whole generation at once.

Matching degrees don't change during a search, so they are computed once, and only those above zero
are kept. The inner loops run across the individuals, in float32, so that they vectorise.
Duplicates, which are a third of WCOR's offspring, are computed once.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32

from sonargym.compiled import Floats, Ints, simd_kernel
from sonargym.learning.behaviour import Behaviour
from sonargym.learning.examples import BLOCK, DEGREE_TIE, Examples, blocks, matching_degrees
from sonargym.threads import cores, work_sharing

OMEGA = 1000.0  # eq. 13's scaling factor
LANES = 32  # batches are padded to a multiple of this, so all take the same vectorised path
CACHE_LINE = 64  # bytes


class Matches(NamedTuple):
    """Example k matches `subspaces[first[k]:first[k + 1]]` to those `degrees`, in rows of four."""

    first: Ints
    subspaces: Ints
    degrees: Floats


def _find_matches(degrees: Floats) -> Matches:
    """The degrees above zero, padded with zeros to whole rows."""
    example, subspace = np.nonzero(degrees > DEGREE_TIE)
    counts = np.bincount(example, minlength=len(degrees))
    first = np.append(0, np.cumsum(-(-counts // 4)))
    places = np.arange(len(example)) - np.repeat(np.cumsum(counts) - counts, counts)
    slots = 4 * first[example] + places
    matches = Matches(first, np.zeros((first[-1], 4), np.uint32), np.zeros((first[-1], 4), float32))
    matches.subspaces.flat[slots] = subspace
    matches.degrees.flat[slots] = degrees[example, subspace]
    return matches


def _aligned(*shape: int) -> Floats:
    """An empty float32 array that starts on a cache line, which makes the kernels 50% faster."""
    memory = np.empty(4 * math.prod(shape) + CACHE_LINE, np.uint8)
    return np.ndarray(shape, float32, memory, -memory.ctypes.data % CACHE_LINE)


class Fitness:
    """f(RB) for rule bases over a fixed list of antecedents."""

    def __init__(self, behaviour: Behaviour, examples: Examples, antecedents: Ints) -> None:
        self._score = behaviour.fill_scores
        self._states = examples.states.astype(float32)
        self._best_scores = examples.scores.astype(float32)
        degrees = matching_degrees(behaviour.inputs, antecedents, examples.states)
        self._matches = _find_matches(degrees)
        self._blocks = blocks(len(examples.states))

    def __call__(self, peaks: Floats, weights: Floats) -> Floats:
        """f for each individual. The result doesn't depend on the number of cores.

        Args:
            peaks: The rules' outputs, shape (individuals, rules, outputs).
            weights: Shape (individuals, rules); 0 for a rule that is left out.
        """
        individuals, rules, outputs = peaks.shape
        terms = np.empty((individuals, outputs + 1, rules), float32)
        terms[:, outputs] = weights
        np.multiply(peaks.transpose(0, 2, 1), terms[:, outputs:], out=terms[:, :outputs])
        chromosomes = terms.reshape(individuals, -1).view(f"V{terms[0].nbytes}")[:, 0]
        _, distinct, places = np.unique(chromosomes, return_index=True, return_inverse=True)
        lanes = np.resize(distinct, -(-len(distinct) // LANES) * LANES)
        across = _aligned(rules, outputs + 1, len(lanes))
        across[...] = terms[lanes].T
        return self._errors(across)[places]

    def _errors(self, terms: Floats) -> Floats:
        """f for each lane. `terms` has the shape (rules, outputs + 1, lanes): each w·P, then w."""
        outputs = terms.shape[1] - 1
        width = terms.shape[2]
        terms = terms.reshape(len(terms), -1)
        errors = _aligned(len(self._blocks), width)
        errors[...] = 0
        pending = iter(enumerate(self._blocks))

        def work() -> None:
            sums = _aligned(terms.shape[1])
            memory = _aligned((outputs + 1) * BLOCK, width)
            for index, block in pending:
                size = (outputs + 1) * (block.stop - block.start)
                results = memory[:size].reshape(outputs + 1, -1, width)
                actions = results[:outputs]
                scores = results[outputs]
                _infer(*self._matches, block.start, terms, sums, actions)
                self._score(self._states[block], actions, scores)
                _add_errors(self._best_scores[block], scores, errors[index])

        with work_sharing(work, cores() - 1):
            pass  # this thread joins in at once
        return errors.sum(axis=0, dtype=float) / (2 * len(self._states))


@simd_kernel
def _infer(
    first: Ints,
    subspaces: Ints,
    degrees: Floats,
    start: int,
    terms: Floats,
    sums: Floats,
    actions: Floats,
) -> None:
    """Eq. 17 for the examples from `start` on. A row of `terms` is a rule's w·P and w, by lane."""
    outputs, rows, width = actions.shape
    for row in range(rows):
        for column in range(len(sums)):
            sums[column] = 0.0
        for match in range(first[start + row], first[start + row + 1]):
            m = degrees[match]
            rules = subspaces[match]
            m0 = m[0]
            m1 = m[1]
            m2 = m[2]
            m3 = m[3]
            t0 = terms[rules[0]]
            t1 = terms[rules[1]]
            t2 = terms[rules[2]]
            t3 = terms[rules[3]]
            for column in range(len(sums)):
                sums[column] += (
                    m0 * t0[column] + m1 * t1[column] + m2 * t2[column] + m3 * t3[column]
                )
        totals = sums[outputs * width :]
        for output in range(outputs):
            target = actions[output, row]
            source = sums[output * width :]
            for column in range(width):
                target[column] = source[column] / max(totals[column], float32(1e-30))


@simd_kernel
def _add_errors(best_scores: Floats, scores: Floats, errors: Floats) -> None:
    one = float32(1.0)
    for row in range(len(best_scores)):
        best = best_scores[row] + one
        row_scores = scores[row]
        for column in range(len(errors)):
            shortfall = one - best / (row_scores[column] + one)  # 1 - h
            g = shortfall * float32(OMEGA) + one if shortfall >= 0.0 else _exp(shortfall)
            errors[column] += g * g


@simd_kernel
def _exp(x: float32) -> float32:
    """e^x for x ≤ 0, to within 2e-4, in a form that vectorises."""
    y = x * float32(-0.125)
    root = float32(1.0) / (
        float32(1.0) + y * (float32(1.0) + y * (float32(0.5) + y * float32(1 / 6)))
    )
    root *= root
    root *= root
    return root * root
