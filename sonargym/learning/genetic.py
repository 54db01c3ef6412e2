"""The generational scheme of section 3.3: linear ranking, universal sampling and elitism."""

import random
from abc import abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from deap import tools

from sonargym.learning.behaviour import Behaviour
from sonargym.learning.individuals import Individual
from sonargym.learning.search import Search, WcorSettings


class GeneticSearch(Search):
    """Its toolbox also has `select`, `mate`, `mutate` and `clone`, with DEAP's usual signatures."""

    def __init__(self, behaviour: Behaviour, settings: WcorSettings, seed: int) -> None:
        super().__init__(behaviour, settings, seed)
        self.toolbox.register("select", select_by_rank, worst_copies=settings.worst_copies)
        self.toolbox.register("mate", tools.cxTwoPoint)
        self.toolbox.register("mutate", self._mutate)
        self.toolbox.register("clone", Individual.__deepcopy__, memo=None)
        self._crossover = settings.crossover if len(self._choices) > 1 else 0.0

    @abstractmethod
    def _vary(self, parents: list[Individual]) -> list[Individual]:
        """Their offspring by crossover and mutation. The parents stay as they are."""

    def _next_generation(self) -> list[Individual]:
        parents = self.toolbox.select(self.population, len(self.population))
        children = self._scored(self._vary(parents))
        worths = [child.fitness.wvalues for child in children]
        elite = self.hall_of_fame[0]
        if max(worths) < elite.fitness.wvalues:
            children[worths.index(min(worths))] = elite
        return children

    def _mutate(self, individual: Individual) -> tuple[Individual]:
        self._mutate_gene(individual)
        return (individual,)

    def _mutate_gene(self, individual: Individual) -> int:
        """Give one gene another value; returns its place."""
        place = random.randrange(len(individual))
        choices = int(self._choices[place])
        individual[place] = (individual[place] + random.randrange(1, choices)) % choices
        return place


class _Chance(NamedTuple):
    values: tuple[float]


class _Rank(NamedTuple):
    """A place in the ranking, with eq. 24's expected number of copies as its fitness."""

    place: int
    fitness: _Chance


def select_by_rank(
    individuals: Sequence[Individual], count: int, worst_copies: float
) -> list[Individual]:
    """Linear ranking with stochastic universal sampling; the chosen come in a random order.

    DEAP's sampling needs positive scores to maximise, so it is given the ranks.

    Args:
        count: How many to choose.
        worst_copies: η_min, the expected number of copies of the worst individual.
    """
    ranking = sorted(individuals, key=lambda each: each.fitness.wvalues, reverse=True)
    ranks = tools.selStochasticUniversalSampling(_ranks(len(ranking), worst_copies), count)
    random.shuffle(ranks)
    return [ranking[rank.place] for rank in ranks]


@cache
def _ranks(count: int, worst_copies: float) -> list[_Rank]:
    copies = np.linspace(2 - worst_copies, worst_copies, count).tolist()
    return [_Rank(place, _Chance((share,))) for place, share in enumerate(copies)]
