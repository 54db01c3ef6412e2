"""Time the envs through Gymnasium's interface, beside ir-sim (`pip install ir-sim`), in one run.

    python benchmarks/envs.py [--seconds 0.5] [--cpu]

ir-sim runs headless with 16 beams in the small world, as two polylines. Our robots take random
actions with the full sonar model, and the resets after their collisions count as part of a step.
"""

import contextlib
import io
import itertools
import math
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import shapely
import tyro
import yaml

import sonargym
from sonargym.compiled import Floats
from sonargym.envs.vector import make_goal_envs, make_wall_envs
from sonargym.threads import cores
from sonargym.worlds.world import Shape, World, circle

NUM_ENVS = 256
WALL_ENV = "sonargym/WallFollowing-v0"

Timer = Callable[[Callable[[], object]], float]  # gives the seconds that one call takes


class Case(NamedTuple):
    env_id: str
    make_vector: Callable[..., gymnasium.vector.VectorEnv]
    family: str  # of generated worlds
    observations: tuple[str, ...]
    backends: tuple[str, ...]


class Times(NamedTuple):
    """In seconds. A vector env's `reset` and `step` are for each sub-env."""

    make: float  # with the first reset
    reset: float
    step: float


CASES = {
    "wall": Case(
        WALL_ENV,
        make_wall_envs,
        "generated",
        ("ranges", "timed", "wall"),
        ("kinematic", "bullet", "bullet-wheels"),
    ),
    "goal": Case(
        "sonargym/GoalSeeking-v0",
        make_goal_envs,
        "cluttered",
        ("ranges", "timed"),
        ("kinematic", "bullet"),
    ),
}


def small_world() -> World:
    """World E and a box: 40 segments."""
    return replace(sonargym.load_world("E"), obstacles=(Shape(shapely.box(5, 4.5, 7, 6), "wood"),))


def large_world() -> World:
    """A hall of 40 by 30 m with 30 round pillars: about 2,000 segments."""
    pillars = (Shape(circle(x, y, 0.4), "brick") for x in range(4, 40, 6) for y in range(3, 30, 6))
    return replace(
        small_world(),
        boundary=Shape(shapely.box(0, 0, 40, 30), "plaster"),
        obstacles=tuple(pillars),
    )


def peer_step(world: World) -> Callable[[], object]:
    """One step of ir-sim and its ranges, on a small circle that touches nothing."""
    lidar = {
        "name": "lidar2d",
        "number": 16,
        "angle_range": math.tau * 15 / 16,
        "range_min": 0.15,
        "range_max": 6.47,
    }
    robot = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "circle", "radius": 0.265},
        "sensors": [lidar],
    }
    outlines = [
        shapely.get_coordinates(shape.outline).tolist()
        for shape in (world.boundary, *world.obstacles)
    ]
    scene = {
        "world": {"width": 20, "height": 14, "step_time": 1 / 3},
        "robot": robot | {"state": [2.0, 1.0, 0.0], "goal": [15.0, 1.0, 0.0]},
        "obstacle": [
            {"shape": {"name": "linestring", "vertices": each}, "state": [0, 0, 0]}
            for each in outlines
        ],
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        import irsim

        path = Path(folder, "scene.yaml")
        path.write_text(yaml.safe_dump(scene))
        env = irsim.make(str(path), headless=True, log_level="ERROR")
    return lambda: (env.step([0.05, 0.5]), env.get_lidar_scan())


def random_actions(*shape: int) -> Iterator[Floats]:
    actions = np.random.default_rng(0).uniform(-1, 1, (997, *shape))
    return itertools.cycle(actions.astype(np.float32))


def mean_seconds(clock: Callable[[], float], duration: float, call: Callable[[], object]) -> float:
    """The mean time of a call, over as many as fill `duration` seconds of that clock."""
    call()  # compiles, and fills caches
    calls = 0
    spent = 0.0
    start = clock()
    while spent < duration:
        batch = 1 + calls // 4
        for _ in range(batch):
            call()
        calls += batch
        spent = clock() - start
    return spent / calls


def time_single(timer: Timer, make: Callable[[], gymnasium.Env[Any, Any]]) -> Times:
    def start() -> None:
        with make() as env:
            env.reset(seed=0)

    def step() -> None:
        _, _, terminated, truncated, _ = env.step(next(actions))
        if terminated or truncated:
            env.reset()

    actions = random_actions(2)
    with make() as env:
        env.reset(seed=0)
        return Times(timer(start), timer(env.reset), timer(step))


def time_vector(timer: Timer, make: Callable[[], gymnasium.vector.VectorEnv]) -> Times:
    envs = make()
    actions = random_actions(NUM_ENVS, 2)
    start = timer(lambda: make().reset(seed=0))
    reset = timer(envs.reset)
    for _ in range(50):  # until episodes end at their usual rate
        envs.step(next(actions))
    step = timer(lambda: envs.step(next(actions)))
    return Times(start, reset / NUM_ENVS, step / NUM_ENVS)


def time_frame(timer: Timer, world: World, camera: str) -> float:
    with gymnasium.make(WALL_ENV, world=world, render_mode="rgb_array", camera=camera) as env:
        env.reset(seed=0)
        return timer(env.render)


def print_steps(timer: Timer, worlds: dict[str, World], peer_seconds: float) -> None:
    """The table of all envs. `peer_seconds` is the time of a step of ir-sim."""

    def show(names: tuple[str, ...], times: Times) -> None:
        setup = f"{times.make * 1e3:9.1f}{times.reset * 1e6:10.0f}"
        rates = f"{1 / times.step:11,.0f}{peer_seconds / times.step:10.1f}"
        print("".join(f"{name:15}" for name in names) + setup + rates, flush=True)

    print("".join(f"{name:15}" for name in ("Task", "World", "Observation", "Backend")), end="")
    print(f"{'Make ms':>9}{'Reset µs':>10}{'Steps/s':>11}{'× ir-sim':>10}")
    for task, case in CASES.items():
        generated = [f"{case.family}-{number}" for number in range(500, 520)]
        choices = worlds | {f"20 {case.family}": generated}
        for (size, world), kind in itertools.product(choices.items(), case.observations):
            settings = {"world": world, "observation": kind}
            for backend in case.backends:
                make = partial(gymnasium.make, case.env_id, backend=backend, **settings)
                show((task, size, kind, backend), time_single(timer, make))
            make_vector = partial(case.make_vector, NUM_ENVS, backend="kinematic", **settings)
            show((task, size, kind, f"{NUM_ENVS} kinematic"), time_vector(timer, make_vector))


def main(seconds: float = 0.5, cpu: bool = False) -> None:
    """Print the tables.

    Args:
        seconds: How long to time each figure.
        cpu: Count CPU time, summed over threads, in place of the wall clock; for a busy machine.
    """
    timer = partial(mean_seconds, time.process_time if cpu else time.perf_counter, seconds)
    worlds = {"small": small_world(), "large": large_world()}
    peer_seconds = timer(peer_step(worlds["small"]))
    sizes = ", ".join(f"{name}: {len(world.edges):,} segments" for name, world in worlds.items())
    print(f"{sizes}; {cores()} cores; ir-sim: {1 / peer_seconds:,.0f} steps/s\n")
    print_steps(timer, worlds, peer_seconds)
    print(f"\n{'World':15}{'Camera':15}{'Frame ms':>9}")
    for (size, world), camera in itertools.product(worlds.items(), ("top", "3d")):
        print(f"{size:15}{camera:15}{time_frame(timer, world, camera) * 1e3:9.1f}")


if __name__ == "__main__":
    tyro.cli(main)
