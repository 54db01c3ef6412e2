"""DEAP's individuals for the learners of rules, and how DEAP is seeded."""

import random
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from deap import base

from sonargym.compiled import Floats

NO_RULE = 0  # the gene that leaves a subspace empty; gene k > 0 is its candidate k - 1


class Cost(base.Fitness):  # type: ignore[misc]
    """One value, which is better the lower it is."""

    weights = (-1.0,)

    def __init__(self) -> None:
        """Leaves out DEAP's checks of `weights`, which are slow for 200,000 individuals."""


class Individual(array):  # type: ignore[type-arg]
    """A rule base: the sequence of a whole number for each subspace, which is the paper's c1.

    Attributes:
        weights: The paper's c2, a weight for each subspace, which counts as clipped to [0, 1].
            Replace the array to change it, since clones share it.
        fitness: f′ of eq. 23.
    """

    __slots__ = ("fitness", "weights")
    fitness: Cost
    weights: Floats

    def __new__(cls, genes: Iterable[int], weights: Floats) -> Self:
        individual: Any = super().__new__(cls, "q", genes)
        individual.weights = weights
        individual.fitness = Cost()
        return individual

    def __deepcopy__(self, memo: object) -> Self:
        clone = type(self)(self, self.weights)
        clone.fitness.wvalues = self.fitness.wvalues
        return clone

    def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
        return type(self), (self.tolist(), self.weights), (None, {"fitness": self.fitness})


@contextmanager
def seeded_deap(seed: int) -> Iterator[None]:
    """Seed the global generator, which DEAP draws from, and then give the caller's state back."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)
