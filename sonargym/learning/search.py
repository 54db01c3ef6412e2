"""What every method of learning rules from examples shares: the interface, and the scoring of eq. 23."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from sonargym.arguments import Share, Within, checked
from sonargym.compiled import Floats, Ints
from sonargym.controllers.fuzzy import Rule, RuleBase
from sonargym.learning.behaviour import Behaviour
from sonargym.learning.examples import generate_examples, search_space
from sonargym.learning.fitness import Fitness

NO_RULE = 0  # the gene that leaves a subspace empty; gene k > 0 is its candidate k - 1

Generations = Annotated[int, Within(0, 10**7)]


@checked
@dataclass(frozen=True)
class WcorSettings:
    """The defaults are the paper's. Its rivals take those that apply to them."""

    beta: Share = 0.2  # how much the number of rules counts (eq. 23)
    population: Annotated[int, Within(2, 10_000)] = 61
    generations: Generations = 1000
    crossover: Share = 0.6  # probability per pair
    mutation: Share = 0.1  # probability per chromosome
    blend: Share = 0.3  # a, in eqs. 25 and 26
    worst_copies: Share = 0.75  # η_min, in eq. 24


class Population(NamedTuple):
    """A row for each chromosome: its parts c1 and c2, and its f′."""

    genes: Ints
    weights: Floats
    costs: Floats

    def take(self, rows: Ints) -> "Population":
        return Population(self.genes[rows], self.weights[rows], self.costs[rows])

    def put(self, rows: Ints | int, others: "Population") -> None:
        for mine, theirs in zip(self, others, strict=True):
            mine[rows] = theirs

    def fittest(self) -> "Population":
        return self.take(self.costs.argmin(axis=0, keepdims=True))


class Search(ABC):
    """One run. Iterate over `evolve()`; `best()` is the best rule base at any time after the first step.

    A chromosome has a gene for each row of `antecedents`, which picks one of that row's `candidates` or none.
    """

    def __init__(self, behaviour: Behaviour, settings: WcorSettings, seed: int) -> None:
        self.behaviour, self.settings = behaviour, settings
        self.generations = settings.generations  # the last number that `evolve` yields
        self.evaluations = 0
        self.history: list[float] = []  # the best f′ of each generation
        self.examples = generate_examples(behaviour)
        self.space = search_space(behaviour, self.examples)
        self.antecedents, self.candidates = self._offer()
        self._rng = np.random.default_rng(seed)
        self._rule_cost = 0.0
        self._fitness = Fitness(behaviour, self.examples, self.antecedents)
        self._choices = np.array([len(candidates) + 1 for candidates in self.candidates])
        self._places = np.arange(len(self._choices))
        self._peaks = np.zeros(
            (len(self._choices), self._choices.max(), len(behaviour.outputs)), np.float32
        )
        for peaks, candidates in zip(self._peaks, self.candidates, strict=True):
            for j, output in enumerate(behaviour.outputs):
                peaks[1 : len(candidates) + 1, j] = output.peaks[candidates[:, j]]

    def evolve(self) -> Iterator[int]:
        """Yields the number of each generation once it is scored, from 0 for the first population."""
        for generation in range(self.generations + 1):
            self.population: Population = (
                self._next_generation(self.population) if generation else self._first()
            )
            self.history.append(float(self.population.costs.min()))
            yield generation

    def best(self) -> RuleBase:
        (genes,), (weights,), _ = self.population.fittest()
        rules = [
            Rule(tuple(labels.tolist()), tuple(candidates[gene - 1].tolist()), float(weight))
            for labels, candidates, gene, weight in zip(
                self.antecedents, self.candidates, genes, weights, strict=True
            )
            if gene != NO_RULE
        ]
        return RuleBase(self.behaviour.inputs, self.behaviour.outputs, tuple(rules))

    def _offer(self) -> tuple[Ints, Sequence[Ints]]:
        """The antecedents and the candidates; by default those of eqs. 18 and 19."""
        return self.space

    @abstractmethod
    def _first(self) -> Population: ...

    @abstractmethod
    def _next_generation(self, parents: Population) -> Population:
        """A population that is no worse at its best."""

    def _charge_for_rules(self, first_genes: Ints) -> None:
        """Set eq. 23's cost of a rule, from the genes of RB₀."""
        self._rule_cost = (
            self.settings.beta * self._scored(first_genes[None]).costs[0] / len(self._choices)
        )

    def _scored(self, genes: Ints, weights: Floats | None = None) -> Population:
        """Eq. 23. Without weights, each is 1."""
        present, weights = genes != NO_RULE, np.ones(genes.shape) if weights is None else weights
        peaks = self._peaks.reshape(-1, self._peaks.shape[2]).take(
            self._places * self._peaks.shape[1] + genes, axis=0
        )
        errors = self._fitness(peaks, weights * present)
        self.evaluations += len(genes)
        return Population(genes, weights, errors + self._rule_cost * present.sum(axis=1))
