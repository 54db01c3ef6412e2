"""From learned controllers to one that can be handed over.

An SSGA's controllers know one exact start and no noise. Here the same operators go on with them,
from scattered starts and with noise, and are scored by success itself. The starts, and the worlds
if there are many, are new in every epoch, so no controller lives on a lucky sample.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sonargym.compiled import Floats, Ints
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.envs.goal_course import goal_start
from sonargym.learning.lifetime.episodes import (
    COLLISION,
    FINAL_DISTANCE,
    NEARNESS,
    SUCCESS,
    SUMMARY,
    TIME,
    Arena,
    build_arena,
    run_episodes,
)
from sonargym.learning.lifetime.operators import cross, mutate, new_stream, select
from sonargym.progress import Progress, silent
from sonargym.threads import cores, parallel_map
from sonargym.worlds.walls import distance_to_walls
from sonargym.worlds.world import World

START_OFF = (0.4, 0.4, math.radians(30))  # the most, in m at the seeker's size and rad
MARGIN = 0.15  # of the sensors' reach: a shorter range counts as grazing
DECIMALS = 2  # of the outputs, so that the rules that are shown are the rules that were tested
LITTER = 20  # children that are tried side by side
FINAL_SAMPLES = 8  # times an epoch's episodes, to choose the one to hand over


class Schedule(NamedTuple):
    epochs: int
    children: int  # in each epoch
    episodes: int  # for each child


class Drill(NamedTuple):
    """Episodes in one world."""

    arena: Arena
    starts: Floats
    seeds: Ints


def scattered_starts(world: World, setup: GoalSetup, rng: Generator, count: int) -> Floats:
    """Poses that are evenly spread within START_OFF of the world's start, and clear of its walls."""
    start, off = goal_start(world, setup), np.multiply(START_OFF, (setup.size, setup.size, 1))
    room = min(
        1.5 * setup.robot.radius, distance_to_walls(world.walls, float(start.x), float(start.y))
    )
    starts = np.tile(np.array(start, float), (count, 1))
    for row in starts:
        for x, y, heading in (start + off * rng.uniform(-1, 1, 3) for _ in range(20)):
            if world.clearance(x, y) >= room:
                row[:] = x, y, heading
                break
    return starts


def cost(summaries: Floats) -> Floats:
    """Failure counts most, and a collision more than a time-out; then the distance left, or else time and grazing."""
    failure = 1.0 + 0.5 * summaries[..., COLLISION] + summaries[..., FINAL_DISTANCE]
    grazing = np.maximum(1 - (1 - summaries[..., NEARNESS]) / MARGIN, 0)
    return np.where(summaries[..., SUCCESS], 0.2 * (summaries[..., TIME] + grazing), failure)


def _rounded(genomes: Floats) -> Floats:
    return genomes.round(DECIMALS) + 0.0  # the sum leaves no negative zero


class Practice:
    def __init__(self, worlds: Sequence[World], setup: GoalSetup, seed: int) -> None:
        self._worlds, self._setup = worlds, setup
        self._arenas: dict[int, Arena] = {}
        self._rng, self._stream = np.random.default_rng(seed), new_stream(seed)

    def improve(
        self, genomes: Floats, size: int, schedule: Schedule, progress: Progress = silent
    ) -> Floats:
        """The best genome of a population that begins as the `size` best of `genomes`."""
        genomes = _rounded(genomes)
        for epoch in range(schedule.epochs):
            progress("Practising from many starts", epoch, schedule.epochs)
            drills = self._drills(schedule.episodes)
            scores = self._costs(genomes, drills)
            for _ in range(schedule.children // LITTER):
                kept = np.argsort(scores, kind="stable")[:size]
                genomes, scores = genomes[kept], scores[kept]
                children = self._litter(genomes, scores)
                genomes, scores = (
                    np.vstack([genomes, children]),
                    np.append(scores, self._costs(children, drills)),
                )
        progress("Practising from many starts", schedule.epochs, schedule.epochs)
        return genomes[
            self._costs(genomes, self._drills(FINAL_SAMPLES * schedule.episodes)).argmin()
        ]

    def _litter(self, genomes: Floats, scores: Floats) -> Floats:
        children = np.empty((LITTER, *genomes.shape[1:]))
        for child in children:
            _, first, second = select(self._stream, scores)
            cross(self._stream, genomes[first], genomes[second], child)
            mutate(self._stream, child, scores, first)
        return _rounded(children)

    def _drills(self, episodes: int) -> list[Drill]:
        drills = []
        chosen = self._rng.permutation(len(self._worlds))[:episodes].tolist()
        for index in chosen:
            world, count = self._worlds[index], episodes // len(chosen)
            if index not in self._arenas:
                self._arenas[index] = build_arena(world, self._setup)
            starts = scattered_starts(world, self._setup, self._rng, count)
            drills.append(Drill(self._arenas[index], starts, self._rng.integers(2**63, size=count)))
        return drills

    def _costs(self, genomes: Floats, drills: Sequence[Drill]) -> Floats:
        """Each genome's mean cost. The cores share out the worlds, or the genomes if there is one world."""

        def run(job: tuple[Arena, Floats, Drill]) -> Floats:
            arena, part, drill = job
            summaries = np.empty((len(part), len(drill.starts), len(SUMMARY)))
            run_episodes(arena, part, drill.starts, drill.seeds, summaries)
            return summaries

        if len(drills) == 1:
            parts = np.array_split(genomes, 2 * cores())
            summaries = np.vstack(
                parallel_map(run, [(drills[0].arena.copy(), part, drills[0]) for part in parts])
            )
        else:
            summaries = np.hstack(
                parallel_map(run, [(drill.arena, genomes, drill) for drill in drills])
            )
        return cost(summaries).mean(axis=1)
