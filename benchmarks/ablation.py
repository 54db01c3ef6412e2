"""`wall` with one part of its perception, recovery or safety filter switched off at a time.

    python benchmarks/ablation.py

A part is switched off by changing a constant. Kernels take their constants when they are compiled,
and their cache is keyed by source, so each row has a process and a cache of its own.
"""

import math
import os
import pickle
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import shapely
from markdown_table import print_heading, print_row

from sonargym import WallSetup, load_controller, load_world
from sonargym.learning.rollouts import build_scenario, drive
from sonargym.plane import Pose
from sonargym.tasks.track import COLLISION, COMPLETED, TIMEOUT, Y
from sonargym.threads import parallel_map
from sonargym.worlds.world import Shape, World

WORLD_COUNTS = {"roomy": 200, "generated": 2000, "furnished": 1000}
SMALL_ROOMS = 200
FIRST_WORLD = 3000
FURNISHED_SECONDS = 180  # of a run among furniture; the other worlds are lapped

PERCEPTION = "tasks.wall.perception"
# The module, the constant, and the value that switches the part off.
ABLATIONS = {
    "Nothing": None,
    "Placing a slanted echo at the cone's edge": (f"{PERCEPTION}.echo_map", "CONE_EDGE", 0.0),
    "Refuting a point from nearer": (f"{PERCEPTION}.echo_map", "NEARER", 0.0),
    "Preferring the right": (f"{PERCEPTION}.wall_line", "RIGHT_BONUS", 0.0),
    "Carrying the wall on ahead": (f"{PERCEPTION}.wall_line", "RUN_ON", 0.0),
    "Shrinking a ball that is shut in": (f"{PERCEPTION}.lane", "LEAST_BALL", math.inf),
    "Growing the ball round an island": (f"{PERCEPTION}.lane", "ISLAND_BALL", 1.0),
    "Shrinking the ball in a pocket": (f"{PERCEPTION}.lane", "POCKET_BALL", 1.0),
    "Escaping where there is no progress": ("tasks.wall.recovery", "LEAST_PACE", 1e-9),
    "The filter's ruling out of points": ("robots.echo_memory", "MISSES", 10**9),
    "The filter's lower speed in clutter": ("robots.safety", "CLUTTER_SPEED", 1.0),
}


class Result(NamedTuple):
    outcome: int
    metrics: dict[str, float]  # however the run ended
    highest: float  # m; the greatest y of its track


def small_room(seed: int) -> World:
    """The robot starts in a room of 1.3 to 3 m below a hall, behind a door of 0.85 to 1.04 m."""
    rng = np.random.default_rng(seed)
    width, depth = rng.uniform(1.3, 3, 2)
    door = rng.uniform(0.85, 1.04)
    left = rng.uniform(0, width - door)
    boxes = [(-3, 0, 7, 7), (0, -0.15 - depth, width, -0.15), (left, -0.2, left + door, 0.1)]
    outline = shapely.union_all([shapely.box(*box) for box in boxes])
    start = Pose(width / 2, -0.15 - depth / 2, rng.uniform(-math.pi, math.pi))
    return World(f"small-room-{seed}", Shape(outline, "plaster"), start=start)


def switch_off(module_name: str, constant: str, value: float) -> None:
    """Modules that have already imported the constant, as recovery has LEAST_BALL, keep theirs."""
    module = import_module(f"sonargym.{module_name}")
    if not hasattr(module, constant):
        sys.exit(f"{module.__name__} has no constant {constant}")
    setattr(module, constant, value)


def drive_in(worlds: list[World], seconds: float | None = None) -> list[Result]:
    """One run of `wall` in each world: a lap, or else that many seconds."""
    controller = load_controller("wall")
    task = WallSetup.of(seconds=seconds)

    def run(seed: int) -> Result:
        world = worlds[seed]
        scenario = build_scenario(controller, task, world)
        outcome, rows = drive(scenario, task.start(world), seed)
        track = scenario.track[:rows]
        return Result(outcome, task.measure(world, track), track[:, Y].max())

    return parallel_map(run, range(len(worlds)))


def print_ablation(name: str, worlds: dict[str, list[World]]) -> None:
    """Print one row. Nothing may have been compiled in this process yet."""
    ablation = ABLATIONS[name]
    if ablation is not None:
        switch_off(*ablation)
    laps = [run.metrics for run in drive_in(worlds["roomy"]) if run.outcome == COMPLETED]
    hard = drive_in(worlds["generated"])
    furnished = drive_in(worlds["furnished"], FURNISHED_SECONDS)
    rooms = drive_in([small_room(FIRST_WORLD + k) for k in range(SMALL_ROOMS)], FURNISHED_SECONDS)
    print_row(
        name,
        f"{fmean(lap['error_cm'] for lap in laps):.1f}",
        f"{fmean(lap['speed_change_cm_s'] for lap in laps):.2f}",
        sum(run.outcome != COMPLETED for run in hard),
        sum(run.outcome not in (COMPLETED, TIMEOUT) for run in furnished),
        f"{fmean(run.metrics['speed_cm_s'] for run in furnished):.1f}",
        sum(run.highest > 1 for run in rooms),
        sum(run.outcome == COLLISION for run in hard + furnished + rooms),
    )


def main() -> None:
    print_heading(
        "Switched off",
        "Roomy: error cm",
        "change cm/s",
        "Hard: failed",
        "Furnished: ended early",
        "speed cm/s",
        "Small rooms: got out",
        "Collisions",
    )
    worlds = {}
    for family, count in WORLD_COUNTS.items():
        worlds[family] = [load_world(f"{family}-{FIRST_WORLD + k}") for k in range(count)]
    with TemporaryDirectory() as folder:
        worlds_file = Path(folder, "worlds")
        worlds_file.write_bytes(pickle.dumps(worlds))
        for number, name in enumerate(ABLATIONS):
            env = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, str(number)))}
            subprocess.run([sys.executable, __file__, name, worlds_file], env=env, check=True)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        print_ablation(sys.argv[1], pickle.loads(Path(sys.argv[2]).read_bytes()))
