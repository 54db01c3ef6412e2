"""What every method of learning rules from examples shares: the interface, and eq. 23's scores."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from deap import base, tools

from sonargym.arguments import Share, Within, checked
from sonargym.compiled import Floats, Ints
from sonargym.controllers.fuzzy import Rule, RuleBase
from sonargym.errors import InputError
from sonargym.learning.behaviour import Behaviour
from sonargym.learning.examples import generate_examples, search_space
from sonargym.learning.fitness import Fitness
from sonargym.learning.individuals import NO_RULE, Individual, seeded_deap

Generations = Annotated[int, Within(0, 10**7)]
Score = tuple[float]


@checked
@dataclass(frozen=True)
class WcorSettings:
    """The defaults are the paper's. Its baselines take those that apply to them."""

    beta: Share = 0.2  # how much the number of rules counts (eq. 23)
    population: Annotated[int, Within(2, 10_000)] = 61
    generations: Generations = 1000
    crossover: Share = 0.6  # probability per pair
    mutation: Share = 0.1  # probability per chromosome
    blend: Share = 0.3  # a, in eqs. 25 and 26
    worst_copies: Share = 0.75  # η_min, in eq. 24


class Search(ABC):
    """One run. Iterate over `evolve()`; after its first step, `best()` has the best rules so far.

    Attributes:
        toolbox: DEAP's. Register an operator of your own in it before `evolve()`.
        population: The latest generation, a list of `Individual`.
        hall_of_fame: DEAP's, with the best individual so far.
        logbook: DEAP's, with `gen`, `evals`, and the `best` and `mean` f′ of each generation.
        antecedents: A row of labels for each gene.
        candidates: For each gene, the consequents that it picks from.
        generations: The last number that `evolve` yields.
        evaluations: How many individuals have been scored.
    """

    def __init__(self, behaviour: Behaviour, settings: WcorSettings, seed: int) -> None:
        self.behaviour = behaviour
        self.settings = settings
        self.generations = settings.generations
        self.evaluations = 0
        self.examples = generate_examples(behaviour)
        self.space = search_space(behaviour, self.examples)
        self.antecedents, self.candidates = self._offer()
        self.population: list[Individual] = []
        self.hall_of_fame = tools.HallOfFame(1, similar=operator.is_)  # `==` ignores the weights
        self.logbook = tools.Logbook()
        self.logbook.header = ["gen", "evals", "best", "mean"]
        self.toolbox = base.Toolbox()
        self.toolbox.register("evaluate", self._evaluate)
        self.toolbox.register("map", self._map)
        self._rng = np.random.default_rng(seed)
        self._rule_cost = 0.0
        self._fitness = Fitness(behaviour, self.examples, self.antecedents)
        self._choices = np.array([len(candidates) + 1 for candidates in self.candidates])
        self._unit_weights = np.ones(len(self._choices))
        self._first_rows = self._choices.cumsum() - self._choices  # of each gene, in `_peaks`
        self._peaks = np.concatenate(list(map(self._peaks_of, self.candidates)), dtype=np.float32)

    @property
    def history(self) -> list[float]:
        """The best f′ of each generation."""
        return self.logbook.select("best")

    def evolve(self) -> Iterator[int]:
        """Yields the number of each generation once it is scored, from 0 for the first."""
        for generation in range(self.generations + 1):
            before = self.evaluations
            with seeded_deap(int(self._rng.integers(2**32))):  # the caller runs between generations
                self.population = self._next_generation() if generation else self._first()
            costs = [-individual.fitness.wvalues[0] for individual in self.population]
            self.hall_of_fame.update([self.population[costs.index(min(costs))]])
            self.logbook.record(
                gen=generation,
                evals=self.evaluations - before,
                best=min(costs),
                mean=sum(costs) / len(costs),
            )
            yield generation

    def best(self) -> RuleBase:
        return self.rule_base(self.hall_of_fame[0])

    def rule_base(self, individual: Individual) -> RuleBase:
        """The rules that an individual stands for."""
        rules = []
        for place, gene in enumerate(individual):
            if gene != NO_RULE:
                given = tuple(self.antecedents[place].tolist())
                then = tuple(self.candidates[place][gene - 1].tolist())
                rules.append(Rule(given, then, float(individual.weights[place].clip(0, 1))))
        return RuleBase(self.behaviour.inputs, self.behaviour.outputs, tuple(rules))

    def _offer(self) -> tuple[Ints, Sequence[Ints]]:
        """The antecedents and the candidates; by default those of eqs. 18 and 19."""
        return self.space

    @abstractmethod
    def _first(self) -> list[Individual]:
        """The first population, scored."""

    @abstractmethod
    def _next_generation(self) -> list[Individual]:
        """The population after `self.population`, scored, and no worse at its best."""

    def _scored(self, individuals: list[Individual]) -> list[Individual]:
        """The same individuals, once those without a fitness have been given one."""
        unscored = [each for each in individuals if not each.fitness.wvalues]
        scores = self.toolbox.map(self.toolbox.evaluate, unscored)
        for individual, score in zip(unscored, scores, strict=True):
            individual.fitness.values = score
        self.evaluations += len(unscored)
        return individuals

    def _charge_for_rules(self, first: Individual) -> None:
        """Set eq. 23's cost of a rule, from RB₀."""
        self._rule_cost = self.settings.beta * self._evaluate(first)[0] / len(first)
        self.evaluations += 1

    def _evaluate(self, individual: Individual) -> Score:
        return self._evaluate_all([individual])[0]

    def _map(
        self, evaluate: Callable[[Individual], Score], individuals: Iterable[Individual]
    ) -> list[Score]:
        """Python's `map`, except that our own `evaluate` is done for all individuals at once."""
        if getattr(evaluate, "func", None) == self._evaluate:
            return self._evaluate_all(list(individuals))
        return list(map(evaluate, individuals))

    def _evaluate_all(self, individuals: list[Individual]) -> list[Score]:
        """Eq. 23."""
        if not individuals:
            return []
        genes = np.frombuffer(b"".join(individuals), np.int64).reshape(len(individuals), -1)
        if genes.min() < 0 or (genes >= self._choices).any():
            raise InputError("a gene must be from 0 to the number of its subspace's candidates")
        weights = np.array([individual.weights for individual in individuals]).clip(0, 1)
        is_present = genes != NO_RULE
        peaks = self._peaks.take(self._first_rows + genes, axis=0)
        costs = self._fitness(peaks, weights * is_present) + self._rule_cost * is_present.sum(
            axis=1
        )
        return list(zip(costs.tolist()))

    def _peaks_of(self, candidates: Ints) -> Floats:
        """The outputs of each choice of one gene, with zeros for no rule."""
        outputs = self.behaviour.outputs
        peaks = np.column_stack([each.peaks[candidates[:, j]] for j, each in enumerate(outputs)])
        return np.vstack([np.zeros(len(outputs)), peaks])
