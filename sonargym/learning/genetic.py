"""The generational scheme of section 3.3, on DEAP: linear ranking, universal sampling and elitism."""

import random
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from deap import base, tools

from sonargym.compiled import Ints
from sonargym.learning.behaviour import Behaviour
from sonargym.learning.search import Population, Search, WcorSettings


@dataclass(slots=True, order=True)
class _Chance:
    """Eq. 24's probability, shaped like a DEAP fitness. Universal sampling needs positive scores to maximise."""

    values: tuple[float]


@dataclass(slots=True)
class _Rank:
    rank: int
    fitness: _Chance


@contextmanager
def seeded_deap(seed: int) -> Iterator[None]:
    """DEAP draws from the global generator: seed it for a while, then give the caller's state back."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)


class GeneticSearch(Search):
    def __init__(self, behaviour: Behaviour, settings: WcorSettings, seed: int) -> None:
        super().__init__(behaviour, settings, seed)
        copies = np.linspace(2 - settings.worst_copies, settings.worst_copies, settings.population)
        ranks = [_Rank(rank, _Chance((share,))) for rank, share in enumerate(copies.tolist())]
        self.toolbox = base.Toolbox()
        self.toolbox.register(
            "select", tools.selStochasticUniversalSampling, ranks, settings.population
        )
        self.toolbox.register("cross_genes", tools.cxTwoPoint)

    @abstractmethod
    def _vary(self, children: Population, pairs: Ints, mutants: Ints) -> None:
        """Cross those pairs of rows, mutate those rows, and score what changed."""

    def _next_generation(self, parents: Population) -> Population:
        size, order = len(parents.costs), parents.costs.argsort(kind="stable")
        pairs = np.arange(size // 2 * 2).reshape(-1, 2)
        pairs = pairs[
            (self._rng.random(len(pairs)) < self.settings.crossover) & (len(self._choices) > 1)
        ]
        mutants = np.flatnonzero(self._rng.random(size) < self.settings.mutation)
        with seeded_deap(
            int(self._rng.integers(2**32))
        ):  # anew, since the caller runs between generations
            children = parents.take(
                self._rng.permutation(order[[chosen.rank for chosen in self.toolbox.select()]])
            )
            self._vary(children, pairs, mutants)
        if children.costs.min() > parents.costs[order[0]]:
            children.put(children.costs.argmax(axis=0, keepdims=True), parents.fittest())
        return children

    def _crossed(self, genes: Ints) -> Ints:
        """Two-point crossover, for genes of shape (pairs, 2, genes)."""
        size = len(self._choices)
        masks = b"".join(
            self.toolbox.cross_genes(bytearray(size), bytearray(b"\1" * size))[0] for _ in genes
        )
        return np.where(np.frombuffer(masks, bool).reshape(-1, 1, size), genes[:, ::-1], genes)

    def _mutate(self, genes: Ints, rows: Ints) -> Ints:
        """Give one gene of each of those rows another value. Returns the genes' places."""
        places = self._rng.integers(len(self._choices), size=len(rows))
        choices = self._choices[places]
        genes[rows, places] = (genes[rows, places] + self._rng.integers(1, choices)) % choices
        return places
