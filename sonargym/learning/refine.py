"""Refinement by driving: an evolution strategy over consequents, weights, which rules stay, and perception.

Each generation is mirrored pairs of mutants of one parent. The two of a pair drive from the same
start with the same noise, so the difference in their costs is the mutation's doing, and each pair
has a world of its own. The parent moves towards the better of every pair. The last few parents
then race on new drives.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from deap import algorithms, base, tools

from sonargym.compiled import Floats
from sonargym.controllers.fuzzy import RuleTable
from sonargym.controllers.wall_follower import WallController
from sonargym.errors import require_within
from sonargym.learning.examples import Examples
from sonargym.learning.genome import TUNABLE, Codec
from sonargym.learning.practice import STARTS, Ground, add_usage, build_ground, drive_cost
from sonargym.plane import Pose
from sonargym.threads import cores, parallel_map

# The schedule, in shares of the generations: rules are dropped until PRUNED, can still be swapped
# until CHOSEN, and can still change their consequents until LABELLED. Then only numbers are tuned.
PRUNED, CHOSEN, LABELLED = 0.5, 0.7, 0.88
HALF_SAY = 0.5  # a drive counts for a rule by its usage; this much counts half. Unused rules then don't drift.
USUAL_GAIN = 0.2  # of one mutant over its twin; larger gains count by their logarithm
FINALISTS, RACE_ROUNDS = 6, 4  # a round is a drive on every ground


@dataclass(frozen=True)
class RefineSettings:
    rules: int = 20  # that stay
    generations: int = 240
    pairs: int = 192  # in each generation
    mutation: float = 0.2  # the standard deviation of a gene's mutation, at first
    rate: float = 0.055  # the size of the parent's step, at first

    def __post_init__(self) -> None:
        require_within("the number of rules", self.rules, 4, 10_000)
        require_within("the generations of refinement", self.generations, 1, 10**6)
        require_within("pairs", self.pairs, 2, 10_000)


class Cost(base.Fitness):  # type: ignore[misc]
    weights = (-1.0,)


class Mutant:
    """An individual: a variant of the controller, and its mean cost once it has driven."""

    def __init__(
        self, genome: Floats, table: RuleTable, perception: Floats, subspaces: int
    ) -> None:
        self.genome, self.table, self.perception, self.fitness = genome, table, perception, Cost()
        self.usage = np.zeros(subspaces)  # how much of its driving each subspace had a say in


class Refinement:
    """One run. Iterate over `evolve()`; `best()` is the controller so far."""

    def __init__(
        self, controller: WallController, examples: Examples, settings: RefineSettings, seed: int
    ) -> None:
        self.settings, self.generations = settings, settings.generations
        self.evaluations = 0
        self.history: list[float] = []  # the mean cost of each generation's drives
        self._rng = np.random.default_rng([seed, 0x5EF1])
        self._codec = Codec(controller)
        self._subspaces = self._codec.subspaces.astype(float)
        self._parent = self._codec.encode(examples)
        self._momentum = np.zeros_like(self._parent)
        self._grounds = [build_ground(controller, self._rng) for _ in range(2 * settings.pairs)]
        self._done, self._rules = 0.0, len(controller.rule_base)
        self.toolbox = base.Toolbox()
        self.toolbox.register("generate", self._generate)
        self.toolbox.register("evaluate", self._drive)
        self.toolbox.register("map", self._map_over_pairs)
        self.toolbox.register("update", self._update)

    def evolve(self) -> Iterator[int]:
        """Yields the number of each generation once it has driven."""
        subspaces, finalists = len(self._codec.subspaces), []
        counts = np.log((0.8 * subspaces, min(self.settings.rules, subspaces)))
        for generation in range(1, self.generations + 1):
            self._done = generation / self.generations
            self._rules = round(np.exp(np.interp(self._done, (0.03, PRUNED), counts)))
            algorithms.eaGenerateUpdate(self.toolbox, ngen=1, verbose=False)
            if self._done > CHOSEN:
                finalists.append(self._parent)
            if generation == self.generations:
                self._parent = self._race(
                    np.array(finalists[:: -max(1, len(finalists) // FINALISTS)][:FINALISTS])
                )
            yield generation

    def best(self) -> WallController:
        return self._codec.controller(self._parent, self._rules)

    def _mutants(self, genomes: Floats) -> list[Mutant]:
        decoded = self._codec.decode(genomes, self._rules)
        return [
            Mutant(*parts, len(self._subspaces))
            for parts in zip(genomes, self._codec.tables(decoded), decoded.perception, strict=True)
        ]

    def _freedom(self) -> Floats:
        """How much each gene may mutate at this stage, from 0 to 1."""
        consequents, claims = (
            float(self._done < LABELLED),
            float(np.interp(self._done, (PRUNED, CHOSEN), (1, 0))),
        )
        return self._codec.join((consequents, consequents, 1.0, claims), 1.0)

    def _generate(self) -> list[Mutant]:
        self._mutations = self._rng.standard_normal((self.settings.pairs, len(self._parent))) * (
            self._freedom() > 0
        )
        size = self.settings.mutation * np.interp(self._done, (0.5, 1), (1, 0.5)) * self._freedom()
        genomes = self._parent + size * self._mutations[:, None] * ((1,), (-1,))
        return self._mutants(genomes.reshape(-1, len(self._parent)))

    def _map_over_pairs(
        self, evaluate: Callable[..., float], mutants: list[Mutant]
    ) -> list[tuple[float]]:
        costs = self._drive_groups(
            evaluate, [mutants[first : first + 2] for first in range(0, len(mutants), 2)]
        )
        return [(cost,) for cost in costs.ravel().tolist()]

    def _drive_groups(
        self, evaluate: Callable[..., float], groups: Sequence[Sequence[Mutant]]
    ) -> Floats:
        """The cost of each mutant. A group shares a drive, on a ground that no other group has."""
        grounds = self._rng.permutation(len(self._grounds))
        starts, seeds = self._rng.integers(((STARTS,), (2**62,)), size=(2, len(groups))).tolist()
        costs = np.empty((len(groups), len(groups[0])))
        pending = iter(range(len(groups)))

        def work(_: int) -> None:
            for k in pending:
                costs[k] = [
                    evaluate(mutant, self._grounds[grounds[k]], starts[k], seeds[k])
                    for mutant in groups[k]
                ]

        parallel_map(work, range(cores()))
        self.evaluations += costs.size
        return costs

    def _update(self, mutants: list[Mutant]) -> None:
        costs = np.array([mutant.fitness.values for mutant in mutants]).reshape(-1, 2)
        self.history.append(float(costs.mean()))
        gains = np.arcsinh(
            (costs[:, 1] - costs[:, 0]) / USUAL_GAIN
        )  # so that a lone collision doesn't drown the rest
        usage = (
            np.array([mutant.usage for mutant in mutants]).reshape(len(costs), 2, -1).mean(axis=1)
        )
        self._codec.rule_genes(self._mutations)[...] *= (usage / (usage + HALF_SAY))[..., None]
        direction = (gains[:, None] * self._mutations).sum(axis=0) / (
            np.sqrt(np.square(gains).sum()) + 1e-9
        )
        self._momentum = (self._momentum + direction) / 2
        step = (
            self.settings.rate
            * np.interp(self._done, (0.5, 1), (1, 0.25))
            * self._momentum.clip(-3, 3)
        )
        self._parent = (self._parent + step).clip(-self._codec.limits, self._codec.limits)

    def _race(self, genomes: Floats) -> Floats:
        finalists = self._mutants(genomes)
        rounds = [
            self._drive_groups(self._drive, [finalists] * len(self._grounds))
            for _ in range(RACE_ROUNDS)
        ]
        for finalist, cost in zip(finalists, np.mean(rounds, axis=(0, 1)), strict=True):
            finalist.fitness.values = (cost,)
        return tools.selBest(finalists, 1)[0].genome

    def _drive(self, mutant: Mutant, ground: Ground, start: int, seed: int) -> float:
        pilot = ground.pilot._replace(rules=mutant.table)
        for name, value in zip(TUNABLE, mutant.perception.tolist(), strict=True):
            pilot.senses.state["settings"][name] = value
        cost = drive_cost(
            ground.course,
            pilot,
            Pose(*ground.starts[start].tolist()),
            seed,
            ground.steps,
            ground.has_circuit,
        )
        add_usage(ground.course, mutant.table, self._subspaces, mutant.usage)
        return cost
