"""WCOR: a genetic search for each subspace's consequent and weight (section 3.3 of the paper)."""

import numpy as np

from sonargym.compiled import Floats, Ints
from sonargym.learning.genetic import GeneticSearch
from sonargym.learning.search import Population


class Wcor(GeneticSearch):
    """RB₀ is the first individual: random consequents, and every weight 1."""

    def _first(self) -> Population:
        shape = (self.settings.population, len(self._choices))
        genes, weights = self._rng.integers(self._choices, size=shape), self._rng.random(shape)
        weights[0] = 1.0
        self._charge_for_rules(genes[0])
        return self._scored(genes, weights)

    def _vary(self, children: Population, pairs: Ints, mutants: Ints) -> None:
        if len(pairs):
            children.put(pairs, self._best_offspring(children.take(pairs)))
        if len(mutants):
            places = self._mutate(children.genes, mutants)
            children.weights[mutants, places] = self._rng.random(len(mutants))
            children.put(mutants, self._scored(children.genes[mutants], children.weights[mutants]))

    def _best_offspring(self, couples: Population) -> Population:
        """Two c1 parts times four c2 parts give eight offspring; the best two replace their parents."""
        count, _, size = couples.genes.shape
        genes = self._crossed(couples.genes).repeat(4, axis=1)
        weights = max_min_arithmetical(
            couples.weights[:, 0], couples.weights[:, 1], self.settings.blend
        )
        offspring = self._scored(
            genes.reshape(-1, size), np.tile(weights, (1, 2, 1)).reshape(-1, size)
        )
        best_two = offspring.costs.reshape(-1, 8).argsort(axis=1, kind="stable")[:, :2]
        return offspring.take(best_two + 8 * np.arange(count)[:, None])


def max_min_arithmetical(first: Floats, second: Floats, blend: float) -> Floats:
    """Eqs. 25 to 28: four offspring of each pair of rows, in a new second axis."""
    shift = blend * (second - first)
    return np.stack(
        [first + shift, second - shift, np.minimum(first, second), np.maximum(first, second)],
        axis=1,
    )
