"""Every interface, timed beside its peers in one run. It wants a quiet machine.

    pip install ir-sim
    pip install --no-deps --target peers/7 "pyfuzzylite==7.*"
    pip install --no-deps --target peers/8 "pyfuzzylite==8.*"
    python benchmarks/speed.py peers/7 peers/8

This file times the commands, the agents and the reports, and then runs the other benchmarks.
"""

import os
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import gymnasium
from timing import best_seconds

from sonargym import evaluate, load_agent
from sonargym.evaluation.reports.output import write_results

HERE = Path(__file__).parent
TRAIN_WALL = ("-m", "sonargym", "train-wall")
ACT_CALLS = 1000


def process_seconds(*arguments: str, tries: int = 1, **variables: str) -> float:
    """The best time of Python with those arguments and environment variables, in a new folder."""
    command = [sys.executable, *arguments]
    env = os.environ | variables

    def run() -> None:
        subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)

    with tempfile.TemporaryDirectory() as folder:
        return best_seconds(run, tries)


def show(name: str, figure: str) -> None:
    print(f"{name:<64}{figure}", flush=True)


def time_commands() -> None:
    numpy = process_seconds("-c", "import numpy", tries=7)
    usage = process_seconds("-m", "sonargym", "--help", tries=7)
    show("sonargym --help", f"{usage:.2f} s, {usage / numpy:.1f}× importing NumPy")
    with tempfile.TemporaryDirectory() as cache:
        cold = process_seconds(*TRAIN_WALL, NUMBA_CACHE_DIR=cache)
        warm = process_seconds(*TRAIN_WALL, NUMBA_CACHE_DIR=cache)
    show("sonargym train-wall", f"{warm:.0f} s, and {cold - warm:.0f} s more with nothing compiled")
    evaluation = process_seconds("-m", "sonargym", "evaluate", "wall", tries=2)
    show("sonargym evaluate wall", f"{evaluation:.1f} s")


def time_act(name: str, env_name: str, world: str) -> None:
    agent = load_agent(name)
    observations = []
    with gymnasium.make(f"sonargym/{env_name}-v0", world=world, backend="kinematic") as env:
        observation, _ = env.reset(seed=0)
        for _ in range(100):
            observations.append(observation)
            observation, *_ = env.step(agent.act(observation))
    stream = cycle(observations)
    seconds = best_seconds(lambda: [agent.act(next(stream)) for _ in range(ACT_CALLS)], 5)
    show(f"{name}.act", f"{1e6 * seconds / ACT_CALLS:.1f} µs")


def time_evaluation(runs: int) -> None:
    evaluation = evaluate("wall", runs=runs)
    driving = best_seconds(lambda: evaluate("wall", runs=runs))
    show(f"evaluate, {len(evaluation.worlds) * runs} laps in PyBullet", f"{driving:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        writing = best_seconds(lambda: write_results(Path(folder), evaluation), 2)
    show("  writing their report and tracks", f"{writing:.2f} s")


def run_script(script: str, *options: str) -> None:
    print(f"\n== {script}", flush=True)
    subprocess.run([sys.executable, HERE / script, *options], check=True)


def main(peer_folders: list[str]) -> None:
    time_commands()
    time_act("wall", "WallFollowing", "generated-500")
    time_act("pid", "WallFollowing", "generated-500")
    time_act("goal", "GoalSeeking", "cluttered-500")
    for runs in (1, 10, 100):
        time_evaluation(runs)
    run_script("envs.py", "--seconds", "0.3")
    run_script("inference.py", *peer_folders)
    run_script("wcor.py")
    run_script("lifetime_speed.py")
    run_script("scaling.py")


if __name__ == "__main__":
    main(sys.argv[1:])
