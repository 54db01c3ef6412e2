"""The steady-state GP over evaluation functions. A function's fitness is E of eq. 5, from a new SSGA.

E is noisy: one function can score 0 on one seed and 1 on the next. So a share of the iterations
tests the leaders again, and a function with few tests counts as not far from the usual newcomer.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple, TypeAlias

import numpy as np

from sonargym.learning.genetic import seeded_deap
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.surrogate import promise
from sonargym.learning.lifetime.trees import offspring, random_function

ROUND = 20  # tests that run side by side; fixed, so that the number of cores changes nothing
RETESTS = 4  # of each round
TOURNAMENT = 7
PRIOR_TESTS = 2.0  # how many tests the usual newcomer's E counts as
BROOD = 10  # children, of which the most promising one is tested
RECENT = 150  # newcomers that say what is usual, and episodes that the forecast ranks


class Result(NamedTuple):
    """Of one SSGA: its E, and the summary of one final member's episode."""

    success: float
    episode: list[float]


# Tests each pair of a function and an SSGA seed.
Scorer: TypeAlias = Callable[[Sequence[tuple[Function, int]]], list[Result]]

BREEDING, SEARCHING, RACING, REPORTING, PRACTISING = range(5)


def derived_seed(seed: int, purpose: int, number: int) -> int:
    """Seeds for different purposes are unrelated, so the search never sees those that are reported."""
    return int(
        np.random.SeedSequence([seed, purpose, number]).generate_state(1, np.uint64)[0]
        >> np.uint64(1)
    )


@dataclass
class FunctionSearch:
    """The whole state of a search, which can stop after any round and go on from there."""

    seed: int
    size: int = 150
    iterations: int = 1000
    ancestors: Sequence[
        Function
    ] = ()  # the first population holds these, their offspring, and random trees
    is_random: bool = False  # the baseline: every newcomer is a random tree
    members: dict[Function, list[float]] = field(default_factory=dict)  # with the E of each test
    newcomers: list[tuple[Function, Result]] = field(default_factory=list)  # every first test
    history: list[tuple[int, float, float]] = field(
        default_factory=list
    )  # tests, the leader's E, the mean E

    @property
    def tests(self) -> int:
        return self.history[-1][0] if self.history else 0

    @property
    def budget(self) -> int:
        return self.size + self.iterations

    def ranking(self) -> list[Function]:
        """The members, best first; of equals, the shorter."""
        usual = fmean(result.success for _, result in self.newcomers[-RECENT:])

        def rank(function: Function) -> tuple[float, int]:
            scores = self.members[function]
            return -(sum(scores) + PRIOR_TESTS * usual) / (len(scores) + PRIOR_TESTS), len(function)

        return sorted(self.members, key=rank)

    def evolve(self, score: Scorer) -> Iterator[int]:
        """Yields the number of tests done after each round."""
        while self.tests < self.budget:
            is_first = self.tests < self.size
            count = min(ROUND, (self.size if is_first else self.budget) - self.tests)
            with seeded_deap(derived_seed(self.seed, BREEDING, self.tests)):
                tested = (
                    [self._founder(self.tests + k) for k in range(count)]
                    if is_first
                    else self._next_round(count)
                )
            seeds = [derived_seed(self.seed, SEARCHING, self.tests + k) for k in range(count)]
            for function, result in zip(
                tested, score(list(zip(tested, seeds, strict=True))), strict=True
            ):
                if function not in self.members:
                    self.newcomers.append((function, result))
                self.members.setdefault(function, []).append(result.success)
            self.members = {
                function: self.members[function] for function in self.ranking()[: self.size]
            }
            means = [fmean(scores) for scores in self.members.values()]
            self.history.append((self.tests + count, means[0], fmean(means)))
            yield self.tests

    def _founder(self, number: int) -> Function:
        if not self.ancestors or number >= self.size // 2:
            return random_function()
        if number < len(self.ancestors):
            return self.ancestors[number]
        return offspring(*random.choices(self.ancestors, k=2))

    def _next_round(self, count: int) -> list[Function]:
        ranking = list(self.members)

        def parent() -> Function:
            return ranking[min(random.choices(range(len(ranking)), k=TOURNAMENT))]

        retested = sorted(ranking[: 2 * RETESTS], key=lambda each: len(self.members[each]))[
            : RETESTS * count // ROUND
        ]
        births = count - len(retested)
        if self.is_random:
            return retested + [random_function() for _ in range(births)]
        recent = self.newcomers[-RECENT:]
        known = {function: [result.success] for function, result in recent} | self.members
        children = [offspring(parent(), parent()) for _ in range(births * BROOD)]
        promises = promise(children, known, np.array([result.episode for _, result in recent]))
        promises[[child in known for child in children]] = -np.inf
        best = promises.reshape(births, BROOD).argmax(axis=1)
        return retested + [children[BROOD * brood + child] for brood, child in enumerate(best)]
