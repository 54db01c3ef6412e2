"""Tune the gains and the perception of `pid` with CMA-ES, and print them for sonargym/controllers/pid.py.

It drives only in generated worlds, with the grounds and the cost that refinement uses for the fuzzy controllers,
but a failure counts twice, and a quarter of the grounds have another robot. It starts from the shipped values.
Usage: python benchmarks/tune_pid.py [GENERATIONS]
"""

import sys
from dataclasses import asdict, replace
from types import FunctionType
from typing import Any

import numba
import numpy as np
from deap import cma

from sonargym import WallSetup, load_controller
from sonargym.compiled import Floats
from sonargym.controllers.pid import (
    GAINS,
    PERCEPTION,
    PidPilot,
    build_pid_pilot,
    restart_pid,
    steer_pid,
)
from sonargym.learning import practice, rollout
from sonargym.learning.encodings import PERCEPTION_RANGES
from sonargym.plane import Pose
from sonargym.threads import cores, parallel_map

GROUNDS, POPULATION, STEP = 400, 16, 0.05
RACE_ROUNDS = 6  # a round is a drive on every ground

LIMITS = {
    **{
        "near": (0, 4),
        "far": (0, 4),
        "integral": (0, 0.5),
        "windup": (0, 0.3),
        "approach": (0.1, 1.4),
    },
    **{
        "left": (0.3, 5),
        "right": (0.3, 5),
        "derivative": (0, 1),
        "concave": (0, 1.2),
        "convex": (0, 1.2),
        "smoothing": (0, 1.5),
    },
    **{"effort": (0.2, 3), "slowing": (0, 2), "crawl": (0, 0.8)},
    **{"margin": (-0.2, 0.3), "speeding": (0.3, 4), "braking": (0.3, 4)},
    **{f"perception.{name}": limits for name, limits in PERCEPTION_RANGES.items()},
}
LOW, HIGH = np.transpose(list(LIMITS.values()))


def rebound(kernel: Any, **names: Any) -> Any:
    """The same kernel, with other meanings for those names."""
    function = FunctionType(kernel.py_func.__code__, kernel.py_func.__globals__ | names)
    return numba.njit(function, nogil=True, error_model="numpy", _nrt=False)


drive = rebound(rollout.drive, steer=steer_pid, restart=restart_pid)
drive_cost = rebound(practice.drive_cost, drive=drive, FAILURE_COST=2 * practice.FAILURE_COST)


def build_grounds(rng: np.random.Generator) -> list[tuple[practice.Ground, PidPilot]]:
    setups = [WallSetup.of()] * 3 + [WallSetup.of("pioneer3dx")]
    controller, grounds = replace(load_controller("paper", "wall"), perception=PERCEPTION), []
    for number in range(GROUNDS):
        setup = setups[number % len(setups)]
        ground = practice.build_ground(replace(controller, setup=setup), rng)
        setup = replace(
            setup,
            **{
                name: ground.pilot.senses.state[0]["scale"][name]
                for name in ("wall_distance", "top_speed")
            },
        )
        pilot = build_pid_pilot(setup, GAINS, PERCEPTION)
        grounds.append(
            (ground, pilot._replace(senses=ground.pilot.senses, safety=ground.pilot.safety))
        )
    return grounds


def decoded(genome: Floats) -> dict[str, float]:
    return dict(
        zip(LIMITS, (LOW + np.clip(genome, 0, 1) * (HIGH - LOW)).round(3).tolist(), strict=True)
    )


def costs(genomes: list[Floats], grounds: list[Any], rng: np.random.Generator) -> Floats:
    """Each genome's mean cost over a new drive on every ground, the same for all."""
    candidates = list(map(decoded, genomes))
    draws = rng.integers([len(grounds[0][0].starts), 2**62], size=(len(grounds), 2)).tolist()

    def drives(first: int) -> Floats:
        totals = np.zeros(len(candidates))
        for (ground, pilot), (start, seed) in zip(
            grounds[first :: cores()], draws[first :: cores()], strict=True
        ):
            for index, values in enumerate(candidates):
                for name, value in values.items():
                    part, _, field = name.rpartition(".")
                    (pilot.senses.state["settings"] if part else pilot.loops)[field] = value
                totals[index] += drive_cost(
                    ground.course,
                    pilot,
                    Pose(*ground.starts[start].tolist()),
                    seed,
                    ground.steps,
                    ground.has_circuit,
                )
        return totals

    return np.sum(parallel_map(drives, range(cores())), axis=0) / len(grounds)


class Candidate(list[float]):
    fitness = 0.0  # DEAP's CMA-ES prefers the greater


def main(generations: int) -> None:
    rng = np.random.default_rng(0)
    np.random.seed(0)  # DEAP's CMA-ES draws from the global generator
    grounds = build_grounds(rng)
    shipped = asdict(GAINS) | {f"perception.{name}": value for name, value in PERCEPTION}
    means = [(np.array([shipped[name] for name in LIMITS]) - LOW) / (HIGH - LOW)]
    strategy = cma.Strategy(means[0], STEP, lambda_=POPULATION)
    for generation in range(generations):
        population = strategy.generate(Candidate)
        genomes = np.array(population)
        scored = costs(list(genomes), grounds, rng)
        outside = np.square(genomes - genomes.clip(0, 1)).sum(axis=1)
        for candidate, cost in zip(population, scored + outside, strict=True):
            candidate.fitness = -cost
        strategy.update(population)
        means.append(strategy.centroid)
        print(
            f"generation {generation}: median cost {np.median(scored):.3f}, step {strategy.sigma:.3f}",
            flush=True,
        )
    finalists = [means[0], *(np.mean(means[-count:], axis=0) for count in (1, 5, 15))]
    unseen = build_grounds(rng)
    raced = np.mean([costs(finalists, unseen, rng) for _ in range(RACE_ROUNDS)], axis=0)
    print(
        f"In new worlds, the shipped values cost {raced[0]:.3f}, and the best tuned ones {raced[1:].min():.3f}:"
    )
    print(
        *(f"{name}={value}" for name, value in decoded(finalists[1 + raced[1:].argmin()]).items()),
        sep=", ",
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 60)
