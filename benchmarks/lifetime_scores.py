"""What `train-goal` achieves at the paper's budget. Takes about half a minute for each world and seed.

    python benchmarks/lifetime_scores.py                            both experiments, five seeds
    python benchmarks/lifetime_scores.py --worlds A B C D E F --no-baselines

Targets: fresh E of 0.50 in slalom and 0.90 in three-goals; 9 of 10 runs in PyBullet; 95% of scattered starts.
"""

from contextlib import closing
from statistics import fmean

import numpy as np
import tyro

from sonargym import train_goal
from sonargym.controllers.goal_seeker import GoalController, rules_of
from sonargym.envs.goal_seeking import GoalSeekingEnv
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.learner import LifetimeSettings, hand_over
from sonargym.learning.lifetime.ssga import Ssga

SCATTERED_RUNS = 100


def scattered_success(controller: GoalController, world: str) -> float:
    """The share of PyBullet runs that reach a goal from starts off by up to ±0.4 m and ±30°."""
    rng, agent, arrivals = np.random.default_rng(2024), controller.agent(), 0
    with closing(GoalSeekingEnv(world)) as env:
        for run in range(SCATTERED_RUNS):
            pose = env.world.start + rng.uniform(-1, 1, 3) * (0.4, 0.4, np.radians(30))
            observation, info = env.reset(seed=run, options={"pose": pose})
            terminated = truncated = False
            while not (terminated or truncated):
                observation, _, terminated, truncated, info = env.step(agent.act(observation))
            arrivals += info["is_success"]
    return arrivals / SCATTERED_RUNS


def measure(world: str, seed: int, baselines: bool) -> dict[str, float]:
    training = train_goal(world, seed=seed, baselines=baselines)
    controller, summary, evaluation = training.controller, training.summary, training.evaluation
    assert evaluation
    row = {
        "recorded": summary["success_recorded"],
        "fresh": summary["success_fresh"],
        **summary["baselines"],
    }
    row["runs of 10"] = evaluation.results[0]["completed"]
    row["time s"] = evaluation.results[0]["time_s"] or np.nan
    row["scattered"] = scattered_success(controller, world)
    if (
        baselines
    ):  # what the function and the practice each add to the controller that is handed over
        ssgas = [Ssga(evaluation.worlds[world], controller.setup)]
        for name, function, epochs in (
            ("no practice", training.findings["GP"].function, 0),
            ("no function", Function.parse("0"), LifetimeSettings.epochs),
        ):
            rules = tuple(rules_of(hand_over(ssgas, function, epochs, seed)))
            row[name] = scattered_success(GoalController(rules, controller.setup), world)
    print(
        f"{world:12}{seed:>5}",
        *(f"{name} {value:.2f}" for name, value in row.items()),
        sep="  ",
        end="  ",
    )
    print(summary["function"], flush=True)
    return row


def main(
    worlds: tuple[str, ...] = ("slalom", "three-goals"), seeds: int = 5, baselines: bool = True
) -> None:
    for world in worlds:
        rows = [measure(world, seed, baselines) for seed in range(seeds)]
        print(
            f"{world:12} mean",
            *(f"{name} {fmean(row[name] for row in rows):.3f}" for name in rows[0]),
            sep="  ",
        )


if __name__ == "__main__":
    tyro.cli(main)
