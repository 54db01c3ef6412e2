"""Tune `pid` with CMA-ES, and print GAINS and PERCEPTION for sonargym/controllers/pid.py.

    python benchmarks/tune_pid.py

It starts from the shipped values, and drives only in generated worlds, at the cost that tunes the
fuzzy controllers. Three quarters of the scenarios have the Nomad, and the rest the Pioneer.
"""

import numpy as np
import tyro
from deap import cma

from sonargym import Controller, Objective, WallSetup
from sonargym.compiled import Floats
from sonargym.controllers.pid import pid_controller

POPULATION = 16
FIRST_STEP = 0.1  # CMA-ES's sigma, for genes in [-1, 1]
OUTSIDE_COST = 0.25  # per squared distance of a genome from [-1, 1]
AVERAGED = (1, 5, 15)  # each finalist is the mean of this many of the last centroids
FINAL_DRIVES = 6  # of each finalist in every new scenario
FIRST_LINE_GAINS = 9


class Individual(list[float]):
    fitness = 0.0  # DEAP's CMA-ES prefers the greater


def build_objectives(scenarios: int, seed: int) -> list[Objective]:
    """The Nomad's and the Pioneer's, which share that many scenarios."""
    nomad = pid_controller()
    pioneer = nomad.for_task(WallSetup.of("pioneer3dx"))
    quarter = scenarios // 4
    return [
        Objective(nomad, scenarios - quarter, 2 * seed),
        Objective(pioneer, quarter, 2 * seed + 1),
    ]


def costs(objectives: list[Objective], genomes: Floats) -> Floats:
    """Each genome's mean cost over one new drive in every scenario."""
    means = [objective(genomes) for objective in objectives]
    return np.average(means, axis=0, weights=list(map(len, objectives)))


def search(objectives: list[Objective], generations: int) -> list[Floats]:
    """CMA-ES's centroid in each generation, from the shipped genome on."""
    np.random.seed(0)  # DEAP's CMA-ES draws from the global generator
    centroids = [objectives[0].start]
    strategy = cma.Strategy(centroids[0], FIRST_STEP, lambda_=POPULATION)
    for generation in range(generations):
        population = strategy.generate(Individual)
        genomes = np.array(population)
        scores = costs(objectives, genomes)
        penalties = OUTSIDE_COST * np.square(genomes - genomes.clip(-1, 1)).sum(axis=1)
        for individual, cost in zip(population, scores + penalties, strict=True):
            individual.fitness = -cost
        strategy.update(population)
        centroids.append(strategy.centroid)
        figures = f"median cost {np.median(scores):.3f}, step {strategy.sigma:.3f}"
        print(f"generation {generation}: {figures}", flush=True)
    return centroids


def print_source(controller: Controller) -> None:
    gains = tuple(controller.policy.parameters.round(3).tolist())
    perception = controller.perception
    settings = ", ".join(f"{name}={getattr(perception, name)}" for name in perception.tunable)
    print(f"GAINS: tuple[float, ...] = {gains[:FIRST_LINE_GAINS]}")
    print(f"GAINS += {gains[FIRST_LINE_GAINS:]}")
    print(f"PERCEPTION = WallPerceptionSettings({settings})")


def main(generations: int = 40, scenarios: int = 400) -> None:
    """Tune, and compare the result with the shipped values in new worlds.

    Args:
        generations: Of CMA-ES.
        scenarios: How many worlds each individual drives in; at least 4.
    """
    centroids = search(build_objectives(scenarios, seed=0), generations)
    finalists = [np.mean(centroids[-count:], axis=0) for count in AVERAGED]
    genomes = np.array([centroids[0], *finalists])
    unseen = build_objectives(scenarios, seed=1)
    shipped, *tuned = np.mean([costs(unseen, genomes) for _ in range(FINAL_DRIVES)], axis=0)
    best = np.argmin(tuned)
    print(f"In new worlds, the shipped values cost {shipped:.3f}, and these {tuned[best]:.3f}:")
    print_source(unseen[0].controller(finalists[best]))


if __name__ == "__main__":
    tyro.cli(main)
