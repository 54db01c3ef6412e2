"""From learned controllers to one that can be handed over.

An SSGA's controllers know one exact start and no noise. Here the same operators go on with them,
from scattered starts and with noise, and they are scored by the task's own cost. The starts, and
the worlds if there are many, are new in every epoch, so no controller lives on a lucky sample.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Ints, kernel
from sonargym.controllers.goal_seeker import load_genome
from sonargym.learning.lifetime.episodes import ThreadScenario
from sonargym.learning.lifetime.operators import cross, mutate, new_stream, select
from sonargym.learning.rollouts import Scenario, drive_cost
from sonargym.plane import Pose
from sonargym.progress import Progress, silent
from sonargym.tasks.goal.task import GoalSetup
from sonargym.threads import cores, parallel_map
from sonargym.worlds.world import World

DECIMALS = 2  # of the outputs, so that the rules that are shown are the rules that were tested
BATCH = 20  # children that are tried side by side
FINAL_SAMPLES = 8  # times an epoch's episodes, to choose the controller to hand over
STAGE = "Fine-tuning from many starts"


class Schedule(NamedTuple):
    epochs: int
    children: int  # in each epoch
    episodes: int  # for each child


class Sample(NamedTuple):
    """Episodes in one world."""

    local: ThreadScenario
    starts: Floats  # a row of x, y and heading for each
    seeds: Ints


class FineTuning:
    """One run, in those worlds."""

    def __init__(self, worlds: Sequence[World], task: GoalSetup, seed: int) -> None:
        self._worlds = worlds
        self._task = task
        self._scenarios: dict[int, ThreadScenario] = {}
        self._rng = np.random.default_rng(seed)
        self._stream = new_stream(seed)

    def improve(
        self, genomes: Floats, size: int, schedule: Schedule, progress: Progress = silent
    ) -> Floats:
        """The best genome of a population that begins as the `size` best of `genomes`.

        Args:
            genomes: Shape (n, MAX_RULES, GENES).
            schedule: How long to go on.
            progress: Is told of each epoch.
        """
        genomes = _rounded(genomes)
        for epoch in range(schedule.epochs):
            progress(STAGE, epoch, schedule.epochs)
            samples = self._samples(schedule.episodes)
            scores = _costs(genomes, samples)
            for _ in range(schedule.children // BATCH):
                kept = np.argsort(scores, kind="stable")[:size]
                children = self._children(genomes[kept], scores[kept])
                genomes = np.vstack([genomes[kept], children])
                scores = np.append(scores[kept], _costs(children, samples))
        progress(STAGE, schedule.epochs, schedule.epochs)
        final_samples = self._samples(FINAL_SAMPLES * schedule.episodes)
        return genomes[_costs(genomes, final_samples).argmin()]

    def _children(self, genomes: Floats, scores: Floats) -> Floats:
        children = np.empty((BATCH, *genomes.shape[1:]))
        for child in children:
            _, first, second = select(self._stream, scores)
            cross(self._stream, genomes[first], genomes[second], child)
            mutate(self._stream, child, scores, first)
        return _rounded(children)

    def _samples(self, episodes: int) -> list[Sample]:
        samples = []
        chosen = self._rng.permutation(len(self._worlds))[:episodes].tolist()
        count = episodes // len(chosen)
        for index in chosen:
            world = self._worlds[index]
            if index not in self._scenarios:
                self._scenarios[index] = ThreadScenario(self._task, world)
            starts = self._task.scattered_starts(world, self._rng, count)
            seeds = self._rng.integers(2**63, size=count)
            samples.append(Sample(self._scenarios[index], starts, seeds))
        return samples


def _rounded(genomes: Floats) -> Floats:
    return genomes.round(DECIMALS) + 0.0  # the sum leaves no negative zero


def _costs(genomes: Floats, samples: Sequence[Sample]) -> Floats:
    """Each genome's mean cost. With few worlds, the cores share out the genomes too."""
    costs = np.empty((len(samples), len(genomes)))
    parts = max(2 * cores() // len(samples), 1)

    def run(job: tuple[int, int]) -> None:
        index, part = job
        local, starts, seeds = samples[index]
        _mean_costs(local.scenario, genomes, part, parts, starts, seeds, costs[index])

    parallel_map(run, product(range(len(samples)), range(parts)))
    return costs.mean(axis=0)


@kernel
def _mean_costs(
    scenario: Scenario,
    genomes: Floats,
    first: int,
    stride: int,
    starts: Floats,
    seeds: Ints,
    costs: Floats,
) -> None:
    """Fill in the costs of every `stride`-th genome from the `first`."""
    for member in range(first, len(genomes), stride):
        load_genome(scenario.controller.policy.parameters, genomes[member])
        total = 0.0
        for run in range(len(starts)):
            start = Pose(starts[run, 0], starts[run, 1], starts[run, 2])
            total += drive_cost(scenario, start, seeds[run])[0]
        costs[member] = total / len(starts)
