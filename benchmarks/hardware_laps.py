"""Both tasks through both adapters, against `sonargym serve`, beside direct runs.

    python benchmarks/hardware_laps.py

Each server is a process of its own, and everything stays on 127.0.0.1. It runs in real time: about
three minutes for each seed.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tyro

from sonargym import SonargymError, Task, evaluate, load_robot, run_robot
from sonargym.compiled import Floats
from sonargym.envs.base import RobotEnv
from sonargym.tasks.track import HEADING, OUTCOMES, RUNNING, X, Y

DIRECT_RUNS = 10
TIME_ALLOWANCE = 1.4  # times the mean time of the direct runs
ADAPTERS = {"nomad": "nomad://127.0.0.1:0", "ros2": "ros2://127.0.0.1?domain={domain}"}


class Case(NamedTuple):
    agent: str
    robot: str
    world: str
    task: Task
    direct: Mapping[str, float]  # the mean metrics of the direct runs


def run_directly(agent: str, robot: str, world: str) -> Case:
    """Evaluate in PyBullet, at the speed that the real robot is held to, and print the row."""
    evaluation = evaluate(agent, world, runs=DIRECT_RUNS, top_speed=load_robot(robot).speed_cap)
    row = evaluation.results[0]
    if not row["completed"]:
        sys.exit(f"no direct run in {world} is completed, so there is nothing to compare with")
    outcome = f"{row['completed']:2} of {DIRECT_RUNS}"
    cells = "".join(f"{value:13.1f}{'':9}" for value in figures(row))
    print_row(evaluation.task.name, world, "bullet", outcome, cells)
    return Case(agent, robot, world, evaluation.task, row)


def run_served(case: Case, backend: str, seed: int, folder: Path) -> Floats | None:
    """The true track of one run through an adapter; None if the robot collided."""
    served = folder / "served"
    command = [sys.executable, "-m", "sonargym", "serve", "--backend", backend]
    command += ["--robot", case.robot, "--world", case.world]
    command += ["--seed", str(seed), "--out", str(served)]
    seconds = TIME_ALLOWANCE * case.direct["time_s"]
    goals = case.world if case.task.uses_goals else None
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            address = re.findall("'(.*)'", server.stdout.readline())[0]
            run_robot(
                case.agent, address, robot=case.robot, world=goals, seconds=seconds, out=folder
            )
        except SonargymError as error:
            print(f"{backend}: {error}", file=sys.stderr)
        finally:
            server.terminate()
        collisions = int(re.findall(r"(\d+) collisions", server.stdout.read())[0])
    if collisions:
        return None
    return np.loadtxt(served / "track.csv", delimiter=",", skiprows=1, ndmin=2)


def score(case: Case, track: Floats | None) -> tuple[str, dict[str, float]]:
    """The outcome and the metrics, as `evaluate` judges them."""
    if track is None:
        return "collision", {}
    with RobotEnv(case.task, case.world, backend="kinematic") as env:
        env.reset(options={"pose": track[0, [X, Y, HEADING]]})
        for rows in range(2, len(track) + 1):
            outcome = env.episode.judge(track[:rows], False)
            if outcome != RUNNING:
                return OUTCOMES[outcome], case.task.measure(env.world, track[:rows])
    return "unfinished", {}


def figures(metrics: Mapping[str, float]) -> tuple[float, float]:
    """Wall distance (cm) or path length (m), and speed (cm/s)."""
    if "distance_cm" in metrics:
        return metrics["distance_cm"], metrics["speed_cm_s"]
    return metrics["path_length_m"], 100 * metrics["path_length_m"] / metrics["time_s"]


def print_row(task: str, world: str, backend: str, outcome: str, cells: str) -> None:
    print(f"{task:6}{world:8}{backend:10}{outcome:12}{cells}", flush=True)


def print_served(case: Case, adapter: str, track: Floats | None) -> None:
    outcome, metrics = score(case, track)
    cells = ""
    if metrics:
        for served, direct in zip(figures(metrics), figures(case.direct), strict=True):
            cells += f"{served:13.1f} ({served / direct - 1:+6.1%})"
    print_row(case.task.name, case.world, adapter, outcome, cells)


def main(
    seeds: int = 1,
    wall: str = "wall",
    goal: str = "goal",
    goal_world: str = "F",
    out: Path | None = None,
) -> None:
    """Print the table.

    Args:
        seeds: How many runs of each task through each adapter.
        wall: The agent that follows the wall of world B.
        goal: The agent that seeks a goal.
        goal_world: Where it does so.
        out: A folder in which to keep the recordings.
    """
    print_row("task", "world", "backend", "outcome", f"{'wall cm or path m':>22}{'speed cm/s':>22}")
    cases = [run_directly(wall, "nomad200", "B"), run_directly(goal, "seeker", goal_world)]
    runs: list[tuple[Case, str, Future[Floats | None]]] = []
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(4) as pool:
        for case, adapter, seed in product(cases, ADAPTERS, range(seeds)):
            folder = Path(out or scratch, f"{case.task.name}-{adapter}-{seed}")
            backend = ADAPTERS[adapter].format(domain=1 + (os.getpid() + len(runs)) % 100)
            runs.append((case, adapter, pool.submit(run_served, case, backend, seed, folder)))
        for case, adapter, run in runs:
            print_served(case, adapter, run.result())


if __name__ == "__main__":
    tyro.cli(main)
