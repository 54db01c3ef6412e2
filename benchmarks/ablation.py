"""`wall` with one part of its perception, recovery or safety filter switched off at a time.

    python benchmarks/ablation.py

Kernels take their constants when they are compiled, so each row has a process and a cache of its own.
"""

import math
import os
import pickle
import subprocess
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from sonargym import load_controller, load_world
from sonargym.controllers.controller import build_pilot
from sonargym.tasks.track import COLLISION, COMPLETED, TIMEOUT
from sonargym.tasks.wall.metrics import measure_lap
from sonargym.learning.rollout import build_course, drive
from sonargym.threads import parallel_map
from sonargym.worlds.world import World

FAMILIES = {
    "roomy": (200, None),
    "generated": (1000, None),
    "furnished": (500, 180),
}  # worlds, and seconds
PERCEPTION = "controllers.perception"
ABLATIONS = {
    "Nothing": None,
    "Placing a slanted echo at the cone's edge": (f"{PERCEPTION}.echo_map", "CONE_EDGE", 0.0),
    "Refuting a point from nearer": (f"{PERCEPTION}.echo_map", "NEARER", 0.0),
    "Preferring the right": (f"{PERCEPTION}.wall_line", "RIGHT_BONUS", 0.0),
    "Leaving oblique echoes out of the line": (f"{PERCEPTION}.wall_line", "MIN_FACING", -1.0),
    "Carrying the wall on ahead": (f"{PERCEPTION}.wall_line", "RUN_ON", 0.0),
    "Shrinking a ball that is shut in": (f"{PERCEPTION}.lane", "LEAST_BALL", math.inf),
    "Growing the ball round an island": (f"{PERCEPTION}.lane", "ISLAND_BALL", 1.0),
    "Pushing off after a turn on the spot": ("controllers.recovery", "PUSH_OFF", 0.0),
    "The filter's ruling out of points": ("robots.echo_memory", "MISSES", 10**9),
    "The filter's lower speed in clutter": ("robots.safety", "CLUTTER_SPEED", 1.0),
}


def measure(name: str, worlds: dict[str, list[World]]) -> None:
    if ablation := ABLATIONS[name]:
        module, constant, value = ablation
        setattr(import_module(f"sonargym.{module}"), constant, value)
    controller = load_controller("wall", "wall")

    def run(job: tuple[int, World, float | None]) -> tuple[int, float, float]:
        seed, world, seconds = job
        course = build_course(world, controller.setup, seconds)
        outcome, rows = drive(
            course, build_pilot(controller, controller.setup), course.start, seed, -1
        )
        lap = measure_lap(course.task, course.walls, course.track[:rows])
        return outcome, lap.error_cm, lap.speed_change_cm_s

    roomy, hard, furnished = (
        np.array(
            parallel_map(run, [(seed, world, seconds) for seed, world in enumerate(worlds[family])])
        )
        for family, (_, seconds) in FAMILIES.items()
    )
    _, error, change = roomy[roomy[:, 0] == COMPLETED].mean(axis=0)
    in_hard = Counter(hard[:, 0])
    in_furnished = Counter(furnished[:, 0])
    failed = f"{len(hard) - in_hard[COMPLETED]} | {len(furnished) - in_furnished[TIMEOUT]}"
    print(
        f"| {name} | {error:.1f} | {change:.2f} | {failed} | {in_hard[COLLISION] + in_furnished[COLLISION]} |"
    )


def main() -> None:
    print(
        "| Switched off | Roomy: error cm | change cm/s | Hard: failed | Furnished: ended early | Collisions |"
    )
    print("|---|---|---|---|---|---|", flush=True)
    worlds = {
        name: [load_world(f"{name}-{3000 + k}") for k in range(count)]
        for name, (count, _) in FAMILIES.items()
    }
    with TemporaryDirectory() as folder:
        Path(folder, "worlds").write_bytes(pickle.dumps(worlds))
        for number, name in enumerate(ABLATIONS):
            settings = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, str(number)))}
            subprocess.run(
                [sys.executable, __file__, name, Path(folder, "worlds")], env=settings, check=True
            )


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        measure(sys.argv[1], pickle.loads(Path(sys.argv[2]).read_bytes()))
