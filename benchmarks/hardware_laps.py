"""Both tasks through both adapters, against `sonargym serve` in another process, beside direct runs.

Everything stays on 127.0.0.1. It runs in real time: about three minutes for each seed.

    python benchmarks/hardware_laps.py [--seeds 1] [--wall wall] [--goal goal] [--goal-world F] [--out DIR]
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np

import sonargym
from sonargym.deployment.run_robot import run_robot
from sonargym.errors import SonargymError
from sonargym.tasks.track import OUTCOMES, RUNNING
from sonargym.evaluation.runs import Trial
from sonargym.plane import Pose

DIRECT_RUNS = 10
ADAPTERS = {"nomad": "nomad://127.0.0.1:0", "ros2": "ros2://127.0.0.1?domain={domain}"}


def drive(
    agent: str, robot: str, world: str, backend: str, seed: int, folder: Path, /, **options: object
) -> np.ndarray:
    """The true track of one run."""
    served = folder / "served"
    command = [
        "serve",
        "--backend",
        backend,
        "--robot",
        robot,
        "--world",
        world,
        "--seed",
        seed,
        "--out",
        served,
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "sonargym", *map(str, command)], stdout=subprocess.PIPE
    ) as server:
        try:
            address = re.findall("'(.*)'", server.stdout.readline().decode())[0]
            run_robot(agent, address, robot=robot, out=folder, **options)
        except SonargymError as error:
            print(f"{backend}: {error}", file=sys.stderr)
        finally:
            server.terminate()
            collisions = int(re.findall(r"(\d+) collisions", server.stdout.read().decode())[0])
    track = np.loadtxt(served / "track.csv", delimiter=",", skiprows=1, ndmin=2)
    return track[: 0 if collisions else None]


def score(trial: Trial, world: str, track: np.ndarray) -> tuple[str, dict[str, float]]:
    """The outcome and the metrics, by the referee of `evaluate`."""
    env = trial.env(trial.world(world), "kinematic", "ranges")
    if not len(track):
        return "collision", {}
    env.reset(options={"pose": track[0, 1:4]})
    judge = trial.referee(env)
    for row in range(1, len(track)):
        if (outcome := judge(Pose(*track[row, 1:4].tolist()), False)) != RUNNING:
            return OUTCOMES[outcome], dict(trial.measure(env.world, track[: row + 1]))
    return "unfinished", {}


def figures(metrics: dict[str, float]) -> tuple[float, float]:
    """Wall distance (cm) or path length (m), and speed (cm/s)."""
    if "distance_cm" in metrics:
        return metrics["distance_cm"], metrics["speed_cm_s"]
    return metrics["path_length_m"], 100 * metrics["path_length_m"] / metrics["time_s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--wall", default="wall")
    parser.add_argument("--goal", default="goal")
    parser.add_argument("--goal-world", default="F")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    cases = {
        "wall": (options.wall, "nomad200", "B"),
        "goal": (options.goal, "seeker", options.goal_world),
    }
    print(
        f"{'task':6}{'world':8}{'backend':10}{'outcome':12}{'wall cm or path m':>22}{'speed cm/s':>22}"
    )
    direct, runs = {}, {}
    for task, (agent, robot, world) in cases.items():
        direct[task] = sonargym.evaluate(
            agent, world, runs=DIRECT_RUNS, top_speed=sonargym.load_robot(robot).speed_cap
        )
        row = direct[task].results[0]
        if not row["completed"]:
            sys.exit(f"no direct run in {world} is completed, so there is nothing to compare with")
        cells = "".join(f"{value:13.1f}{'':9}" for value in figures(row))
        print(
            f"{task:6}{world:8}{'bullet':10}{row['completed']:2} of {DIRECT_RUNS:<6}{cells}",
            flush=True,
        )
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(4) as pool:
        for task, adapter, seed in product(cases, ADAPTERS, range(options.seeds)):
            folder = Path(options.out or scratch, f"{task}-{adapter}-{seed}")
            backend = ADAPTERS[adapter].format(domain=1 + (os.getpid() + len(runs)) % 100)
            seconds = 1.4 * direct[task].results[0]["time_s"]
            goals = cases[task][2] if task == "goal" else None
            job = (*cases[task], backend, seed, folder)
            runs[task, adapter, seed] = pool.submit(drive, *job, seconds=seconds, world=goals)
        for (task, adapter, _), run in runs.items():
            world = cases[task][2]
            outcome, metrics = score(direct[task].trial, world, run.result())
            pairs = (
                zip(figures(metrics), figures(direct[task].results[0]), strict=True)
                if metrics
                else ()
            )
            cells = "".join(
                f"{value:13.1f} ({value / theirs - 1:+6.1%})" for value, theirs in pairs
            )
            print(f"{task:6}{world:8}{adapter:10}{outcome:12}{cells}", flush=True)


if __name__ == "__main__":
    main()
