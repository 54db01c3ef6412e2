"""WCOR's rivals in section 4.1.4 of the paper: Wang–Mendel, ALM, and COR by an ant colony. Every weight is 1."""

from collections.abc import Sequence

import numpy as np

from sonargym.compiled import Floats, Ints
from sonargym.learning.examples import (
    DEGREE_TIE,
    best_matches,
    label_combinations,
    matching_degrees,
)
from sonargym.learning.genetic import GeneticSearch
from sonargym.learning.search import NO_RULE, Population, Search

EVAPORATION = 0.05  # the share of the pheromone that is replaced in each generation
STRAYS = 2.0  # genes in which an ant leaves the best path, on average, once the trails have settled


def importances(search: Search, candidates: Sequence[Ints]) -> list[Floats]:
    """For each subspace, Wang and Mendel's degree of each of those consequents.

    An example gives a rule the product of its memberships, and a rule's degree is the greatest that one of
    the subspace's examples gives it. The mean over those examples breaks ties.
    """
    behaviour, (states, actions, _), antecedents = (
        search.behaviour,
        search.examples,
        search.space.antecedents,
    )
    belongs = best_matches(behaviour.inputs, antecedents, states)
    found = []
    for labels, consequents, rows in zip(antecedents, candidates, belongs.T, strict=True):
        degrees = matching_degrees(behaviour.outputs, consequents, actions[rows], np.multiply)
        degrees *= matching_degrees(behaviour.inputs, labels[None], states[rows], np.multiply)
        found.append(degrees.max(axis=0) + DEGREE_TIE * degrees.mean(axis=0))
    return found


def leading_rules(search: Search, count: int) -> tuple[Ints, list[Ints]]:
    """Each subspace's `count` most important rules, or as many as its examples support, each as a gene of its own."""
    consequents, antecedents = (
        label_combinations(search.behaviour.outputs),
        search.space.antecedents,
    )
    rules = [
        (labels, consequents[[k]])
        for labels, degrees in zip(
            antecedents, importances(search, [consequents] * len(antecedents)), strict=True
        )
        for k in np.argsort(-degrees, kind="stable")[:count]
        if degrees[k] > DEGREE_TIE
    ]
    return np.array([labels for labels, _ in rules]), [candidates for _, candidates in rules]


class WangMendel(Search):
    """The most important rule of each subspace. There is no search, so no setting or seed matters."""

    def _offer(self) -> tuple[Ints, list[Ints]]:
        self.generations = 0
        return leading_rules(self, 1)

    def _first(self) -> Population:
        return self._scored(np.ones((1, len(self._choices)), int))

    def _next_generation(self, parents: Population) -> Population:
        return parents


class Alm(GeneticSearch):
    """The two most important rules of each subspace, and a genetic selection among them by f alone, without β."""

    def _offer(self) -> tuple[Ints, list[Ints]]:
        return leading_rules(self, 2)

    def _first(self) -> Population:
        genes = self._rng.integers(2, size=(self.settings.population, len(self._choices)))
        genes[0] = 1
        return self._scored(genes)

    def _vary(self, children: Population, pairs: Ints, mutants: Ints) -> None:
        children.genes[pairs] = self._crossed(children.genes[pairs])
        self._mutate(children.genes, mutants)
        if len(changed := np.union1d(pairs, mutants)):
            children.put(changed, self._scored(children.genes[changed]))


class AntCor(Search):
    """COR's candidates and eq. 23, searched by a MAX–MIN ant system. RB₀ is Wang and Mendel's rule base.

    An ant picks each gene with odds that follow its trail. Trails start in proportion to the rules'
    importances, evaporate, are laid along the best path so far, and have a floor.
    """

    def _first(self) -> Population:
        self._trails = np.zeros(self._peaks.shape[:2])
        for trails, degrees in zip(self._trails, importances(self, self.candidates), strict=True):
            trails[NO_RULE], trails[1 : len(degrees) + 1] = degrees.mean(), degrees
        self._trails /= self._trails.sum(axis=1, keepdims=True)
        strays = min(STRAYS / len(self._choices), 0.5)
        self._floor = (self._trails > 0) * strays / (self._choices[:, None] - 1)
        greedy = 1 + self._trails[:, 1:].argmax(axis=1)
        self._charge_for_rules(greedy)
        return self._with_ants(self._scored(greedy[None]))

    def _next_generation(self, parents: Population) -> Population:
        best = parents.fittest()
        self._trails *= 1 - EVAPORATION
        self._trails[self._places, best.genes[0]] += EVAPORATION
        np.maximum(self._trails, self._floor, out=self._trails)
        return self._with_ants(best)

    def _with_ants(self, best: Population) -> Population:
        """The best path so far, followed by a new one for each ant."""
        odds = self._trails.cumsum(axis=1)
        draws = self._rng.random((self.settings.population, len(odds))) * odds[:, -1]
        ants = self._scored((draws[..., None] > odds).sum(axis=2))
        return Population._make(map(np.concatenate, zip(best, ants, strict=True)))
