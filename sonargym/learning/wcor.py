"""WCOR: a genetic search for each subspace's consequent and weight (section 3.3 of the paper)."""

import random
from itertools import chain

import numpy as np

from sonargym.compiled import Floats
from sonargym.learning.behaviour import Behaviour
from sonargym.learning.genetic import GeneticSearch
from sonargym.learning.individuals import Individual
from sonargym.learning.search import WcorSettings


class Wcor(GeneticSearch):
    """Its toolbox also has `individual`, and `mate_weights` for the crossover of the weights."""

    def __init__(self, behaviour: Behaviour, settings: WcorSettings, seed: int) -> None:
        super().__init__(behaviour, settings, seed)
        self.toolbox.register("individual", self._random_individual)
        self.toolbox.register("mate_weights", max_min_arithmetical, blend=settings.blend)

    def _random_individual(self) -> Individual:
        genes = self._rng.integers(self._choices)
        return Individual(genes.tolist(), self._rng.random(len(genes)))

    def _first(self) -> list[Individual]:
        """RB₀ is the first individual, with every weight 1."""
        population = [self.toolbox.individual() for _ in range(self.settings.population)]
        population[0].weights = self._unit_weights
        self._charge_for_rules(population[0])
        return self._scored(population)

    def _vary(self, parents: list[Individual]) -> list[Individual]:
        """The best two of a pair's offspring replace it."""
        children = list(parents)
        firsts = [k for k in range(0, len(parents) - 1, 2) if random.random() < self._crossover]
        broods = [self._offspring(parents[k], parents[k + 1]) for k in firsts]
        self._scored(list(chain(*broods)))
        for k, brood in zip(firsts, broods, strict=True):
            brood.sort(key=lambda each: each.fitness.wvalues, reverse=True)
            children[k : k + 2] = brood[:2]
        for k, child in enumerate(children):
            if random.random() < self.settings.mutation:
                (children[k],) = self.toolbox.mutate(self.toolbox.clone(child))
                del children[k].fitness.values
        return children

    def _offspring(self, first: Individual, second: Individual) -> list[Individual]:
        """Each of the two crossed gene strings with each of the crossed weights."""
        crossed = self.toolbox.mate(self.toolbox.clone(first), self.toolbox.clone(second))
        weights = self.toolbox.mate_weights(first.weights.copy(), second.weights.copy())
        return [Individual(genes, each) for genes in crossed for each in weights]

    def _mutate(self, individual: Individual) -> tuple[Individual]:
        """Give one subspace another consequent, and a new weight."""
        individual.weights = individual.weights.copy()
        individual.weights[self._mutate_gene(individual)] = random.random()
        return (individual,)


def max_min_arithmetical(first: Floats, second: Floats, blend: float) -> list[Floats]:
    """Eqs. 25 to 28: four offspring of two vectors of weights. `blend` is the paper's a."""
    shift = blend * (second - first)
    return [first + shift, second - shift, np.minimum(first, second), np.maximum(first, second)]
