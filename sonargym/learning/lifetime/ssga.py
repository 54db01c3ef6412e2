"""The steady-state GA that learns a controller under one evaluation function, compiled from end to end."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Record, kernel
from sonargym.controllers.files import load_controller
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.envs.goal_course import goal_start
from sonargym.learning.lifetime.episodes import SUCCESS, SUMMARY, Arena, build_arena, run_episode
from sonargym.learning.lifetime.functions import Function, Program, run_program
from sonargym.learning.lifetime.operators import cross, mutate, new_stream, scatter, select
from sonargym.plane import Pose
from sonargym.worlds.world import World


class Population(NamedTuple):
    genomes: Floats
    scores: Floats  # by the evaluation function
    summaries: Floats  # of each member's episode

    @property
    def success(self) -> float:
        """E of eq. 5: the share of the members that reach a goal."""
        return float(self.summaries[:, SUCCESS].mean())


@dataclass(frozen=True)
class Ssga:
    """Learning in one world, from its exact start and without noise, as in the paper. Safe in threads."""

    world: World
    setup: GoalSetup
    size: int = 50
    iterations: int = 500

    def run(self, function: Function, seed: int) -> Population:
        """The final population, which starts from the rules `human`."""
        arena, start, genome = self._prepared
        population = Population(
            np.tile(genome, (self.size, 1, 1)),
            np.zeros(self.size),
            np.zeros((self.size, len(SUMMARY))),
        )
        stack = np.zeros(len(function))
        _evolve(
            arena.copy(),
            start,
            function.program,
            stack,
            new_stream(seed),
            population,
            self.iterations,
        )
        return population

    @cached_property
    def _prepared(self) -> tuple[Arena, Pose, Floats]:
        exact = GoalSetup(self.setup.robot.without_noise(), self.setup.top_speed)
        start = Pose(*map(float, goal_start(self.world, exact)))
        return build_arena(self.world, exact), start, load_controller("human", "goal").genome


@kernel
def _evolve(
    arena: Arena,
    start: Pose,
    program: Program,
    stack: Floats,
    stream: Record,
    population: Population,
    iterations: int,
) -> None:
    genomes, scores, summaries = population
    for step in range(len(genomes) + iterations):
        if step < len(genomes):
            member = step
            scatter(stream, genomes[member])
        else:
            member, first, second = select(stream, scores)
            cross(stream, genomes[first], genomes[second], genomes[member])
            mutate(stream, genomes[member], scores, first)
        run_episode(arena, genomes[member], start, 0, summaries[member])
        scores[member] = run_program(program, summaries[member], stack)
