"""Our optimiser: an evolution strategy with mirrored sampling, in DEAP's generate-and-update loop.

Each generation is mirrored pairs of mutants of one parent. The two of a pair drive from the same
start with the same noise, so the difference in their costs is the mutation's doing, and each pair
has a world of its own. The parent moves towards the better of every pair. In the end, some late
parents and the first are compared on new drives.
"""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from deap import algorithms, base

from sonargym.arguments import Positive, Within, checked
from sonargym.compiled import Floats
from sonargym.controllers.controller import Controller
from sonargym.learning.encodings import Candidate
from sonargym.learning.individuals import Cost
from sonargym.learning.objective import Objective

USUAL_GAIN = 0.2  # of one mutant over its twin; larger gains count by their logarithm
LATE = 0.7  # of the search; parents from here on can be finalists
FINALISTS = 6
FINAL_ROUNDS = 4  # each is a drive of every finalist in every scenario

Generations = Annotated[int, Within(1, 10**6)]
Pairs = Annotated[int, Within(2, 10_000)]


@checked
@dataclass(frozen=True)
class OptimiserSettings:
    generations: Generations = 240
    pairs: Pairs = 192  # in each generation
    mutation: Positive = 0.2  # the standard deviation of a gene's mutation, at first
    rate: Positive = 0.055  # the size of the parent's step, at first


class Mutant:
    """An individual: a variant of the controller, and what its drive showed."""

    def __init__(self, candidate: Candidate) -> None:
        self.candidate = candidate
        self.fitness = Cost()
        self.usage: Floats = np.zeros(0)  # see `Encoding.usage`


class Optimiser:
    """One run. Iterate over `evolve()`; `best()` is the controller so far.

    Args:
        objective: It needs at least as many scenarios as there are pairs.
        seed: Of the mutations.

    Attributes:
        history: The mean cost of each generation's drives.
    """

    def __init__(self, objective: Objective, settings: OptimiserSettings, seed: int) -> None:
        self.objective = objective
        self.settings = settings
        self.history: list[float] = []
        self._encoding = objective.encoding
        self._rng = np.random.default_rng([seed, 0xE5])
        self._parent = objective.start
        self._momentum = np.zeros_like(self._parent)
        self._progress = 0.0
        self.toolbox = base.Toolbox()
        self.toolbox.register("generate", self._generate)
        self.toolbox.register("evaluate", self._drive_pairs)
        self.toolbox.register("map", operator.call)  # `evaluate` takes a whole generation
        self.toolbox.register("update", self._update)

    def evolve(self) -> Iterator[int]:
        """Yields the number of each generation once it has driven."""
        late_parents = []
        for generation in range(1, self.settings.generations + 1):
            self._progress = generation / self.settings.generations
            algorithms.eaGenerateUpdate(self.toolbox, ngen=1, verbose=False)
            if self._progress > LATE:
                late_parents.append(self._parent)
            if generation == self.settings.generations:
                self._parent = self._best_of(late_parents)
            yield generation

    def best(self) -> Controller:
        return self._encoding.controller(self._parent, self._progress)

    def _generate(self) -> list[Mutant]:
        freedom = self._encoding.freedom(self._progress)
        shape = (self.settings.pairs, len(self._parent))
        self._mutations = self._rng.standard_normal(shape) * (freedom > 0)
        size = self.settings.mutation * np.interp(self._progress, (0.5, 1), (1, 0.5)) * freedom
        pairs = self._parent + size * self._mutations[:, None] * ((1,), (-1,))
        genomes = pairs.reshape(-1, len(self._parent))
        return list(map(Mutant, self._encoding.candidates(genomes, self._progress)))

    def _drive_pairs(self, mutants: list[Mutant]) -> list[tuple[float]]:
        candidates = [mutant.candidate for mutant in mutants]
        pairs = list(zip(candidates[::2], candidates[1::2], strict=True))
        drives = [drive for pair in self.objective.drive_groups(pairs) for drive in pair]
        for mutant, drive in zip(mutants, drives, strict=True):
            mutant.usage = drive.usage
        return [(drive.cost,) for drive in drives]

    def _update(self, mutants: list[Mutant]) -> None:
        costs = np.array([mutant.fitness.values for mutant in mutants]).reshape(-1, 2)
        self.history.append(float(costs.mean()))
        # The inverse sinh keeps a lone collision from drowning the rest.
        gains = np.arcsinh((costs[:, 1] - costs[:, 0]) / USUAL_GAIN)
        usages = np.array([mutant.usage for mutant in mutants])
        mutations = self._mutations * self._encoding.relevance((usages[::2] + usages[1::2]) / 2)
        direction = (gains[:, None] * mutations).sum(axis=0) / (np.sqrt((gains**2).sum()) + 1e-9)
        self._momentum = (self._momentum + direction) / 2
        rate = self.settings.rate * np.interp(self._progress, (0.5, 1), (1, 0.25))
        moved = self._parent + rate * self._momentum.clip(-3, 3)
        self._parent = moved.clip(-self._encoding.limits, self._encoding.limits)

    def _best_of(self, late_parents: list[Floats]) -> Floats:
        stride = max(1, len(late_parents) // FINALISTS)
        finalists = np.array([*late_parents[::-stride][:FINALISTS], self.objective.start])
        costs = sum(self.objective(finalists) for _ in range(FINAL_ROUNDS))
        return finalists[np.argmin(costs)]
