"""The SSGA as a DEAP toolbox over any goal env, so that a robot can go on learning in PyBullet or on hardware.

The toolbox calls the same compiled operators as the GP's inner loop, in the same order.
"""

from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from deap import base, tools

from sonargym.arguments import Natural, Seed, checked
from sonargym.compiled import Floats
from sonargym.controllers.files import load_controller
from sonargym.controllers.goal_seeker import GoalController, rules_of
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.controllers.observation import GOAL_BEARING, GOAL_DISTANCE
from sonargym.envs.goal_seeking import GoalSeekingEnv
from sonargym.errors import InputError
from sonargym.learning.lifetime import operators
from sonargym.learning.lifetime.episodes import SUCCESS, SUMMARY, conclude, tally
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.learner import SsgaPopulation


class Fitness(base.Fitness):  # type: ignore[misc]
    weights = (-1.0,)


class Individual:
    """A genome, with its fitness and the summary of its episode once it has been evaluated."""

    def __init__(self, genome: Floats, setup: GoalSetup) -> None:
        self.genome, self.setup = genome.copy(), setup
        self.fitness = Fitness()
        self.summary: Floats = np.zeros(len(SUMMARY))

    @property
    def controller(self) -> GoalController:
        return GoalController(tuple(rules_of(self.genome)), self.setup, {"method": "ssga"})

    @property
    def has_arrived(self) -> bool:
        return bool(self.summary[SUCCESS])


@checked
def ssga_toolbox(
    env: gymnasium.Env[Any, Any],
    function: Function | str,
    seed: Seed = 0,
    rules: GoalController | None = None,
) -> base.Toolbox:
    """`individual`, `population`, `evaluate`, `select`, `mate` and `mutate`, starting from `rules` or `human`.

    A score is that of one episode of the env, under the evaluation function.
    """
    task = env.unwrapped
    if not isinstance(task, GoalSeekingEnv):
        raise InputError("the SSGA needs the env sonargym/GoalSeeking-v0")
    judge = Function.parse(function) if isinstance(function, str) else function
    genome, stream = (rules or load_controller("human", "goal")).genome, operators.new_stream(seed)
    seeds = np.random.default_rng(seed)

    def individual() -> Individual:
        member = Individual(genome, task.setup)
        operators.scatter(stream, member.genome)
        return member

    def evaluate(member: Individual) -> tuple[float]:
        member.summary = _episode(env, task, member.controller, int(seeds.integers(2**32)))
        return (judge(member.summary),)

    def mate(first: Individual, second: Individual) -> Individual:
        child = Individual(genome, task.setup)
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
    """Yields the population after each episode: first as it is evaluated, then after each replacement."""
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


def _scores(population: list[Individual]) -> Floats:
    return np.array([member.fitness.values[0] for member in population])


def _episode(
    env: gymnasium.Env[Any, Any], task: GoalSeekingEnv, controller: GoalController, seed: int
) -> Floats:
    agent, summary = controller.agent(), np.zeros(len(SUMMARY))
    observation, info = env.reset(seed=seed)
    terminated = truncated = False
    while not (terminated or truncated):
        action = agent.act(observation)
        tally(summary, agent.pilot, observation.item(GOAL_BEARING), observation.item(GOAL_DISTANCE))
        observation, _, terminated, truncated, info = env.step(action)
    distance = observation.item(GOAL_DISTANCE)
    conclude(
        summary, task.step_limit, task.setup.side, distance, info["is_success"], info["bumper"]
    )
    return summary
