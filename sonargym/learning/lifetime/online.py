"""The SSGA as a DEAP toolbox over any goal env, so that it can learn in PyBullet or on hardware.

The toolbox calls the same compiled operators as the GP's inner loop, in the same order.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from deap import base, tools

from sonargym.arguments import Natural, Seed, checked
from sonargym.compiled import Floats
from sonargym.controllers.controller import Controller
from sonargym.controllers.goal_seeker import GoalRules
from sonargym.envs.goal_seeking import GoalSeekingEnv
from sonargym.errors import InputError
from sonargym.learning.individuals import Cost
from sonargym.learning.lifetime import operators
from sonargym.learning.lifetime.episodes import (
    COLLISION,
    SUCCESS,
    SUMMARY,
    bare_controller,
    summarise,
)
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.learner import SsgaPopulation
from sonargym.learning.lifetime.ssga import human_genome
from sonargym.tasks.goal.episode import GOAL_DISTANCE
from sonargym.tasks.goal.task import GoalSetup


class Individual:
    """A genome, with its fitness and the summary of its episode once it has been evaluated."""

    def __init__(self, genome: Floats, task: GoalSetup) -> None:
        self.genome = genome.copy()
        self.task = task
        self.fitness = Cost()
        self.summary: Floats = np.zeros(len(SUMMARY))

    @property
    def controller(self) -> Controller:
        controller = bare_controller(GoalRules.from_genome(self.genome), self.task)
        return replace(controller, origin={"method": "ssga"})

    @property
    def has_arrived(self) -> bool:
        return bool(self.summary[SUCCESS])


@checked
def ssga_toolbox(
    env: gymnasium.Env[Any, Any],
    function: Function | str,
    seed: Seed = 0,
    rules: Controller | None = None,
) -> base.Toolbox:
    """A toolbox with `individual`, `population`, `evaluate`, `select`, `mate` and `mutate`.

    Args:
        env: sonargym/GoalSeeking-v0, on any backend. A score is that of one of its episodes.
        function: The evaluation function, or its formula.
        seed: Of the operators and the episodes.
        rules: The goal seeker to start from; by default `human`.
    """
    unwrapped = env.unwrapped
    if not isinstance(unwrapped, GoalSeekingEnv):
        raise InputError("the SSGA needs the env sonargym/GoalSeeking-v0")
    task = replace(unwrapped.task, goal=None)
    judge = Function.parse(function) if isinstance(function, str) else function
    genome = human_genome() if rules is None else _genome_of(rules)
    stream = operators.new_stream(seed)
    seeds = np.random.default_rng(seed)

    def individual() -> Individual:
        member = Individual(genome, task)
        operators.initialise(stream, member.genome)
        return member

    def evaluate(member: Individual) -> tuple[float]:
        member.summary = _episode(env, member, int(seeds.integers(2**32)))
        return (judge(member.summary),)

    def mate(first: Individual, second: Individual) -> Individual:
        child = Individual(genome, task)
        operators.cross(stream, first.genome, second.genome, child.genome)
        return child

    def mutate(child: Individual, population: list[Individual], parent: int) -> None:
        operators.mutate(stream, child.genome, _scores(population), parent)

    toolbox = base.Toolbox()
    for tool in (individual, evaluate, mate, mutate):
        toolbox.register(tool.__name__, tool)
    toolbox.register("population", tools.initRepeat, list, individual)
    toolbox.register("select", lambda population: operators.select(stream, _scores(population)))
    return toolbox


@checked
def steady_state(
    toolbox: base.Toolbox, size: SsgaPopulation = 50, iterations: Natural = 500
) -> Iterator[list[Individual]]:
    """Yields the population after each episode: as it is first scored, then at each replacement.

    Args:
        toolbox: From `ssga_toolbox`.
        size: Of the population.
        iterations: Replacements of the worst member by a child.
    """
    population: list[Individual] = toolbox.population(size)
    for count, member in enumerate(population, 1):
        member.fitness.values = toolbox.evaluate(member)
        yield population[:count]
    for _ in range(iterations):
        worst, first, second = toolbox.select(population)
        child = toolbox.mate(population[first], population[second])
        toolbox.mutate(child, population, first)
        child.fitness.values = toolbox.evaluate(child)
        population[worst] = child
        yield population[:]


def _genome_of(controller: Controller) -> Floats:
    if not isinstance(controller.policy, GoalRules):
        raise InputError("rules must be a goal seeker, such as `goal` or one from train-goal")
    return controller.policy.genome


def _scores(population: list[Individual]) -> Floats:
    return np.array([member.fitness.values[0] for member in population])


def _episode(env: gymnasium.Env[Any, Any], member: Individual, seed: int) -> Floats:
    agent = member.controller.agent()
    observation, info = env.reset(seed=seed)
    inputs = []
    is_over = False
    while not is_over:
        action = agent.act(observation)
        inputs.append(agent.state.values.copy())
        observation, _, terminated, truncated, info = env.step(action)
        is_over = terminated or truncated
    summary = np.empty(len(SUMMARY))
    step_limit = env.get_wrapper_attr("episode").step_limit
    left = observation.item(GOAL_DISTANCE)
    summarise(np.array(inputs), step_limit, member.task.side, left, summary)
    summary[SUCCESS] = info["is_success"]
    summary[COLLISION] = info["bumper"]
    return summary
