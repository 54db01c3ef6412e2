"""The steady-state GA that learns a controller under one evaluation function, in compiled code."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, kernel
from sonargym.controllers.files import load_controller
from sonargym.controllers.goal_seeker import GoalRules
from sonargym.learning.lifetime.episodes import SUCCESS, SUMMARY, ThreadScenario, run_episode
from sonargym.learning.lifetime.functions import Function, Program, run_program
from sonargym.learning.lifetime.operators import cross, initialise, mutate, new_stream, select
from sonargym.learning.rollouts import Scenario
from sonargym.plane import Pose
from sonargym.rng import RandomStream
from sonargym.tasks.goal.task import GoalSetup
from sonargym.worlds.world import World


class Population(NamedTuple):
    genomes: Floats
    scores: Floats  # by the evaluation function
    summaries: Floats  # of each member's episode

    @property
    def success(self) -> float:
        """E of eq. 5: the share of the members that reach a goal."""
        return float(self.summaries[:, SUCCESS].mean())


@cache
def human_genome() -> Floats:
    """Of the hand-written rules `human`, which learning starts from. Don't change it."""
    rules = load_controller("human").policy
    assert isinstance(rules, GoalRules)
    return rules.genome


@dataclass(frozen=True)
class Ssga:
    """Learning in one world, from its exact start and without noise, as in the paper."""

    world: World
    task: GoalSetup
    size: int = 50  # of the population
    iterations: int = 500

    def run(self, function: Function, seed: int) -> Population:
        """The final population under that evaluation function. Threads may call this at once."""
        genomes = np.tile(human_genome(), (self.size, 1, 1))
        population = Population(genomes, np.zeros(self.size), np.zeros((self.size, len(SUMMARY))))
        _evolve(
            self._local.scenario,
            self.task.side,
            Pose(*map(float, self.task.start(self.world))),
            function.program,
            np.zeros(len(function)),
            new_stream(seed),
            population,
            self.iterations,
        )
        return population

    @cached_property
    def _local(self) -> ThreadScenario:
        return ThreadScenario(replace(self.task, robot=self.task.robot.without_noise()), self.world)


@kernel
def _evolve(
    scenario: Scenario,
    side: float,
    start: Pose,
    program: Program,
    stack: Floats,
    stream: RandomStream,
    population: Population,
    iterations: int,
) -> None:
    genomes, scores, summaries = population
    for step in range(len(genomes) + iterations):
        if step < len(genomes):
            member = step
            initialise(stream, genomes[member])
        else:
            member, first, second = select(stream, scores)
            cross(stream, genomes[first], genomes[second], genomes[member])
            mutate(stream, genomes[member], scores, first)
        run_episode(scenario, side, genomes[member], start, 0, summaries[member])
        scores[member] = run_program(program, summaries[member], stack)
