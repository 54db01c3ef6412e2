"""WCOR's baselines in section 4.1.4 of the paper: Wang–Mendel, ALM, and COR by an ant colony.

Every weight is 1.
"""

from collections.abc import Sequence

import numpy as np
from deap import algorithms

from sonargym.compiled import Floats, Ints
from sonargym.learning.examples import (
    DEGREE_TIE,
    best_matches,
    label_combinations,
    matching_degrees,
)
from sonargym.learning.genetic import GeneticSearch
from sonargym.learning.individuals import NO_RULE, Individual
from sonargym.learning.search import Search

EVAPORATION = 0.05  # the share of the pheromone that is replaced in each generation
# Genes in which an ant leaves the best path, on average, once the trails have settled.
DEVIATIONS = 2.0


def importances(search: Search, candidates: Sequence[Ints]) -> list[Floats]:
    """For each subspace, Wang and Mendel's degree of each of its candidate consequents.

    An example gives a rule the product of its memberships. A rule's degree is the greatest that
    one of the subspace's examples gives it, and the mean over those examples breaks ties.

    Args:
        search: Holds the examples and the subspaces.
        candidates: For each subspace, the consequents' labels; shape (candidates, outputs).
    """
    behaviour = search.behaviour
    states, actions, _ = search.examples
    antecedents = search.space.antecedents
    belongs = best_matches(behaviour.inputs, antecedents, states)
    found = []
    for labels, consequents, rows in zip(antecedents, candidates, belongs.T, strict=True):
        degrees = matching_degrees(behaviour.outputs, consequents, actions[rows], np.multiply)
        degrees *= matching_degrees(behaviour.inputs, labels[None], states[rows], np.multiply)
        found.append(degrees.max(axis=0) + DEGREE_TIE * degrees.mean(axis=0))
    return found


def leading_rules(search: Search, count: int) -> tuple[Ints, list[Ints]]:
    """Each subspace's most important rules, of those that its examples support.

    Args:
        search: Holds the examples and the subspaces.
        count: The most rules from one subspace.

    Returns:
        The antecedents and the candidates, with a gene of its own for each rule.
    """
    consequents = label_combinations(search.behaviour.outputs)
    subspaces = search.space.antecedents
    all_degrees = importances(search, [consequents] * len(subspaces))
    antecedents = []
    candidates = []
    for labels, degrees in zip(subspaces, all_degrees, strict=True):
        for k in np.argsort(-degrees, kind="stable")[:count]:
            if degrees[k] > DEGREE_TIE:
                antecedents.append(labels)
                candidates.append(consequents[[k]])
    return np.array(antecedents), candidates


class WangMendel(Search):
    """The most important rule of each subspace. With no search, no setting or seed matters."""

    def _offer(self) -> tuple[Ints, list[Ints]]:
        self.generations = 0
        return leading_rules(self, 1)

    def _first(self) -> list[Individual]:
        return self._scored([Individual([1] * len(self._choices), self._unit_weights)])

    def _next_generation(self) -> list[Individual]:
        return self.population


class Alm(GeneticSearch):
    """The two most important rules of each subspace, and a genetic selection by f, without β."""

    def _offer(self) -> tuple[Ints, list[Ints]]:
        return leading_rules(self, 2)

    def _first(self) -> list[Individual]:
        genes = self._rng.integers(2, size=(self.settings.population, len(self._choices)))
        genes[0] = 1
        return self._scored([Individual(row, self._unit_weights) for row in genes.tolist()])

    def _vary(self, parents: list[Individual]) -> list[Individual]:
        return algorithms.varAnd(parents, self.toolbox, self._crossover, self.settings.mutation)


class AntCor(Search):
    """COR's candidates and eq. 23, searched by a MAX–MIN ant system. RB₀ is Wang and Mendel's.

    An ant picks each gene with odds that follow its trail. Trails start in proportion to the rules'
    importances, evaporate, are laid along the best path so far, and have a floor.
    """

    def _first(self) -> list[Individual]:
        self._trails = np.zeros((len(self._choices), self._choices.max()))
        for trails, degrees in zip(self._trails, importances(self, self.candidates), strict=True):
            trails[NO_RULE] = degrees.mean()
            trails[1 : len(degrees) + 1] = degrees
        self._trails /= self._trails.sum(axis=1, keepdims=True)
        deviation_rate = min(DEVIATIONS / len(self._choices), 0.5)
        floor = deviation_rate / (self._choices[:, None] - 1)
        self._floor = np.where(self._trails > 0, floor, 0.0)
        genes = 1 + self._trails[:, 1:].argmax(axis=1)
        greedy = Individual(genes.tolist(), self._unit_weights)
        self._charge_for_rules(greedy)
        return self._scored([greedy, *self._ants()])

    def _next_generation(self) -> list[Individual]:
        best = self.hall_of_fame[0]
        self._trails *= 1 - EVAPORATION
        self._trails[np.arange(len(best)), np.asarray(best)] += EVAPORATION
        np.maximum(self._trails, self._floor, out=self._trails)
        return self._scored([best, *self._ants()])

    def _ants(self) -> list[Individual]:
        odds = self._trails.cumsum(axis=1)
        draws = self._rng.random((self.settings.population, len(odds))) * odds[:, -1]
        paths = (draws[..., None] > odds).sum(axis=2)
        return [Individual(path, self._unit_weights) for path in paths.tolist()]
