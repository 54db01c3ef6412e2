"""The steady-state GP over evaluation functions. Fitness is E of eq. 5, from a new SSGA.

E is noisy: one function can score 0 on one seed and 1 on the next. So a share of the iterations
tests the leaders again, and a function's mean E is shrunk towards that of recent new functions.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple, TypeAlias

import numpy as np

from sonargym.learning.individuals import seeded_deap
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.surrogate import upper_confidence_bounds
from sonargym.learning.lifetime.trees import offspring, random_function

ROUND = 20  # tests that run side by side; fixed, so that the number of cores changes nothing
RETESTS = 4  # tests in each round that go to the leading members
TOURNAMENT = 7  # members that compete to be a parent
PRIOR_TESTS = 2.0  # the weight, in tests, of the prior that a member's mean E is shrunk towards
BROOD = 10  # children in brood selection, of which the surrogate model's choice is tested
RECENT = 150  # the latest first tests, which give the prior and the surrogate model's episodes


class Result(NamedTuple):
    """The outcome of a test, which is one run of the SSGA."""

    success: float  # E
    episode: list[float]  # the summary of one final member's episode


# Tests each pair of a function and an SSGA seed.
Scorer: TypeAlias = Callable[[Sequence[tuple[Function, int]]], list[Result]]

# The purposes of derived seeds. Checkpoints depend on these numbers.
BREEDING, SEARCHING, HALVING, REPORTING, FINE_TUNING = range(5)


def derived_seed(seed: int, purpose: int, number: int) -> int:
    """A 63-bit seed. Purposes are independent, so the search never sees the reported seeds.

    Args:
        seed: The seed of the whole run.
        purpose: One of BREEDING, SEARCHING, HALVING, REPORTING and FINE_TUNING.
        number: Which of that purpose's seeds.
    """
    (state,) = np.random.SeedSequence([seed, purpose, number]).generate_state(1, np.uint64)
    return int(state) >> 1


@dataclass
class FunctionSearch:
    """The whole state of a search, which can stop after any round and go on from there.

    Attributes:
        seed: The seed that all others are derived from.
        size: The population's size.
        iterations: The number of tests after those of the first population.
        ancestors: Functions that, with their offspring, make up half of the first population.
        is_random: Whether it is the random-search baseline, whose every child is a random tree.
        members: The population, best first, with the E of each member's tests.
        first_tests: Each function that has entered the population, with its first result.
        history: After each round: the tests so far, the leader's E, and the population's mean E.
    """

    seed: int
    size: int = 150
    iterations: int = 1000
    ancestors: Sequence[Function] = ()
    is_random: bool = False
    members: dict[Function, list[float]] = field(default_factory=dict)
    first_tests: list[tuple[Function, Result]] = field(default_factory=list)
    history: list[tuple[int, float, float]] = field(default_factory=list)

    @property
    def tests(self) -> int:
        """The number of tests so far."""
        return self.history[-1][0] if self.history else 0

    @property
    def budget(self) -> int:
        """The number of tests in the whole search."""
        return self.size + self.iterations

    def ranking(self) -> list[Function]:
        """The members, best first by their shrunk mean E; of equals, the shorter."""
        prior = fmean(result.success for _, result in self.first_tests[-RECENT:])

        def rank(function: Function) -> tuple[float, int]:
            scores = self.members[function]
            shrunk_mean = (sum(scores) + PRIOR_TESTS * prior) / (len(scores) + PRIOR_TESTS)
            return -shrunk_mean, len(function)

        return sorted(self.members, key=rank)

    def evolve(self, score: Scorer) -> Iterator[int]:
        """Search until the budget is spent. Yields the number of tests so far after each round.

        Args:
            score: Runs a round's tests.
        """
        while self.tests < self.budget:
            with seeded_deap(derived_seed(self.seed, BREEDING, self.tests)):
                functions = self._next_round()
            tests = [
                (function, derived_seed(self.seed, SEARCHING, number))
                for number, function in enumerate(functions, self.tests)
            ]
            self._update_population(functions, score(tests))
            yield self.tests

    def _update_population(self, functions: list[Function], results: list[Result]) -> None:
        for function, result in zip(functions, results, strict=True):
            if function not in self.members:
                self.first_tests.append((function, result))
            self.members.setdefault(function, []).append(result.success)
        survivors = self.ranking()[: self.size]
        self.members = {function: self.members[function] for function in survivors}
        means = [fmean(scores) for scores in self.members.values()]
        self.history.append((self.tests + len(functions), means[0], fmean(means)))

    def _next_round(self) -> list[Function]:
        """The functions to test next."""
        if self.tests < self.size:
            numbers = range(self.tests, min(self.tests + ROUND, self.size))
            return [self._initial_member(number) for number in numbers]
        count = min(ROUND, self.budget - self.tests)
        leaders = list(self.members)[: 2 * RETESTS]
        least_tested = sorted(leaders, key=lambda leader: len(self.members[leader]))
        retested = least_tested[: RETESTS * count // ROUND]
        births = count - len(retested)
        if self.is_random:
            return retested + [random_function() for _ in range(births)]
        return retested + self._brood_selection(births)

    def _initial_member(self, number: int) -> Function:
        if not self.ancestors or number >= self.size // 2:
            return random_function()
        if number < len(self.ancestors):
            return self.ancestors[number]
        return offspring(*random.choices(self.ancestors, k=2))

    def _brood_selection(self, broods: int) -> list[Function]:
        """From each of so many broods, the untested child that the surrogate model rates best."""
        ranking = list(self.members)
        children = [
            offspring(_tournament(ranking), _tournament(ranking)) for _ in range(broods * BROOD)
        ]
        recent = self.first_tests[-RECENT:]
        tested = {function: [result.success] for function, result in recent} | self.members
        episodes = np.array([result.episode for _, result in recent])
        bounds = upper_confidence_bounds(children, tested, episodes)
        bounds[[child in tested for child in children]] = -np.inf
        best = bounds.reshape(broods, BROOD).argmax(axis=1)
        return [children[BROOD * brood + child] for brood, child in enumerate(best)]


def _tournament(ranking: list[Function]) -> Function:
    """The best of TOURNAMENT random members, given the members best first."""
    return ranking[min(random.choices(range(len(ranking)), k=TOURNAMENT))]
