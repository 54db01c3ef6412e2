"""What `train-goal` achieves at the paper's budget.

    python benchmarks/lifetime_scores.py                            both experiments, five seeds
    python benchmarks/lifetime_scores.py --worlds A B C D E F --no-baselines

Targets: fresh E of 0.50 in slalom and 0.90 in three-goals; 9 of 10 runs in PyBullet; and 95% of
scattered starts.
"""

import math
from dataclasses import replace
from statistics import fmean

import numpy as np
import tyro

from sonargym import Controller, GoalSetup, train_goal
from sonargym.controllers.goal_seeker import GoalRules
from sonargym.envs.goal_seeking import GoalSeekingEnv
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.learner import LifetimeSettings, hand_over
from sonargym.learning.lifetime.ssga import Ssga

SCATTERED_RUNS = 100
SCATTER = (0.4, 0.4, math.radians(30))  # the most that a start is off by: m, m, rad


def scattered_success(controller: Controller, world: str) -> float:
    """The share of PyBullet runs from scattered starts that reach a goal."""
    rng = np.random.default_rng(2024)
    agent = controller.agent()
    arrivals = 0
    with GoalSeekingEnv(world) as env:
        for run in range(SCATTERED_RUNS):
            pose = env.task.start(env.world) + rng.uniform(-1, 1, 3) * SCATTER
            observation, info = env.reset(seed=run, options={"pose": pose})
            agent.reset()
            is_over = False
            while not is_over:
                observation, _, terminated, truncated, info = env.step(agent.act(observation))
                is_over = terminated or truncated
            arrivals += info["is_success"]
    return arrivals / SCATTERED_RUNS


def ablations(
    controller: Controller, function: Function, world: str, seed: int
) -> dict[str, float]:
    """The scattered success without fine-tuning, and without the evolved function."""
    task = GoalSetup.of()
    ssgas = [Ssga(task.load_world(world), task)]
    genomes = {
        "no fine-tuning": hand_over(ssgas, function, 0, seed),
        "no function": hand_over(ssgas, Function.parse("0"), LifetimeSettings.epochs, seed),
    }
    successes = {}
    for name, genome in genomes.items():
        ablated = replace(controller, policy=GoalRules.from_genome(genome))
        successes[name] = scattered_success(ablated, world)
    return successes


def measure(world: str, seed: int, baselines: bool) -> dict[str, float]:
    """Train once; print the figures and the function, and return the figures."""
    training = train_goal(world, seed=seed, baselines=baselines)
    assert training.evaluation
    summary = training.summary
    result = training.evaluation.results[0]
    row = {
        "recorded": summary["success_recorded"],
        "fresh": summary["success_fresh"],
        **summary["baselines"],
        "runs of 10": result["completed"],
        "time s": result["time_s"] or math.nan,
        "scattered": scattered_success(training.controller, world),
    }
    if baselines:
        row |= ablations(training.controller, training.findings["GP"].function, world, seed)
    cells = [f"{name} {value:.2f}" for name, value in row.items()]
    print(f"{world:12}{seed:>5}", *cells, summary["function"], sep="  ", flush=True)
    return row


def main(
    worlds: tuple[str, ...] = ("slalom", "three-goals"), seeds: int = 5, baselines: bool = True
) -> None:
    """Print each training's figures, and their means.

    Args:
        worlds: Each is trained in by itself.
        seeds: How many trainings in each world.
        baselines: Whether the baselines and the ablations are scored too.
    """
    for world in worlds:
        rows = [measure(world, seed, baselines) for seed in range(seeds)]
        cells = [f"{name} {fmean(row[name] for row in rows):.3f}" for name in rows[0]]
        print(f"{world:12} mean", *cells, sep="  ")


if __name__ == "__main__":
    tyro.cli(main)
