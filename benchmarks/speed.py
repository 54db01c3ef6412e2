"""Every interface, timed beside its peers in one run. Takes about six minutes, and wants a quiet machine.

    pip install ir-sim
    pip install --no-deps --target peers/7 "pyfuzzylite==7.*"
    pip install --no-deps --target peers/8 "pyfuzzylite==8.*"
    python benchmarks/speed.py peers/7 peers/8

This file times the commands, the agents and the reports, and then runs the benchmarks of the other parts.
"""

import os
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import gymnasium
from wcor import seconds

from sonargym import evaluate, load_agent
from sonargym.evaluation.reports.output import write_results

HERE = Path(__file__).parent
MAIN_JOB = ("-m", "sonargym", "train-wall")


def process(*arguments: str, tries: int = 1, **environment: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command, env = [sys.executable, *arguments], os.environ | environment
        return seconds(
            lambda: subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True),
            tries,
        )


def show(name: str, figure: str) -> None:
    print(f"{name:<64}{figure}", flush=True)


def time_commands() -> None:
    numpy, usage = (
        process("-c", "import numpy", tries=7),
        process("-m", "sonargym", "--help", tries=7),
    )
    show("sonargym --help", f"{usage:.2f} s, {usage / numpy:.1f}× importing NumPy")
    with tempfile.TemporaryDirectory() as cache:
        first, second = (process(*MAIN_JOB, NUMBA_CACHE_DIR=cache) for _ in range(2))
    show(
        "sonargym train-wall",
        f"{second:.0f} s, and {first - second:.0f} s more with nothing compiled",
    )
    show(
        "sonargym evaluate wall", f"{process('-m', 'sonargym', 'evaluate', 'wall', tries=2):.1f} s"
    )


def time_act(name: str, task: str, world: str) -> None:
    agent, observations = load_agent(name), []
    with gymnasium.make(f"sonargym/{task}-v0", world=world, backend="kinematic") as env:
        observation, _ = env.reset(seed=0)
        for _ in range(100):
            observations.append(observation)
            observation = env.step(agent.act(observation))[0]
    stream = cycle(observations)
    show(
        f"{name}.act",
        f"{1e3 * seconds(lambda: [agent.act(next(stream)) for _ in range(1000)], 5):.1f} µs",
    )


def time_evaluation(runs: int) -> None:
    evaluation = evaluate("wall", runs=runs)
    show(
        f"evaluate, {6 * runs} laps in PyBullet",
        f"{seconds(lambda: evaluate('wall', runs=runs)):.2f} s",
    )
    with tempfile.TemporaryDirectory() as folder:
        show(
            "  writing their report and tracks",
            f"{seconds(lambda: write_results(Path(folder), evaluation), 2):.2f} s",
        )


if __name__ == "__main__":
    time_commands()
    for agent_name in ("wall", "pid"):
        time_act(agent_name, "WallFollowing", "generated-500")
    time_act("goal", "GoalSeeking", "cluttered-500")
    for count in (1, 10, 100):
        time_evaluation(count)
    for script, *options in (
        ["envs.py", "--seconds", "0.3"],
        ["inference.py", *sys.argv[1:]],
        ["wcor.py"],
        ["lifetime_speed.py"],
        ["scaling.py"],
    ):
        print(f"\n== {script}", flush=True)
        subprocess.run([sys.executable, HERE / script, *options], check=True)
