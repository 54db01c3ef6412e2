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
from typing import Any

import gymnasium
import numpy as np
import shapely
import tyro
import yaml

import sonargym
from sonargym.envs.vector import make_goal_envs, make_wall_envs
from sonargym.threads import cores
from sonargym.worlds.world import Shape, World, circle

NUM_ENVS = 256
TASKS = {
    "wall": ("sonargym/WallFollowing-v0", make_wall_envs, "generated", ("ranges", "timed", "wall")),
    "goal": ("sonargym/GoalSeeking-v0", make_goal_envs, "cluttered", ("ranges", "timed")),
}
BACKENDS = {"wall": ("kinematic", "bullet", "bullet-wheels"), "goal": ("kinematic", "bullet")}
Timer = Callable[[Callable[[], Any]], float]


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


def peer_step(world: World) -> Callable[[], Any]:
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

        (path := Path(folder, "scene.yaml")).write_text(yaml.safe_dump(scene))
        env = irsim.make(str(path), headless=True, log_level="ERROR")
    return lambda: (env.step([0.05, 0.5]), env.get_lidar_scan())


def random_actions(*shape: int) -> Iterator[np.ndarray]:
    return itertools.cycle(
        np.random.default_rng(0).uniform(-1, 1, (997, *shape)).astype(np.float32)
    )


def time_single(
    timer: Timer, make: Callable[[], gymnasium.Env[Any, Any]]
) -> tuple[float, float, float]:
    """Seconds to make an env and reset it once, to reset it again, and to step it."""

    def start() -> None:
        with make() as env:
            env.reset(seed=0)

    def step() -> None:
        if any(env.step(next(actions))[2:4]):
            env.reset()

    actions = random_actions(2)
    with make() as env:
        env.reset(seed=0)
        return timer(start), timer(env.reset), timer(step)


def time_vector(
    timer: Timer, make: Callable[[], gymnasium.vector.VectorEnv]
) -> tuple[float, float, float]:
    """The same for a vector env; the last two for each sub-env."""
    envs, actions = make(), random_actions(NUM_ENVS, 2)
    start, reset = timer(lambda: make().reset(seed=0)), timer(envs.reset)
    for _ in range(50):  # until episodes end at their usual rate
        envs.step(next(actions))
    return start, reset / NUM_ENVS, timer(lambda: envs.step(next(actions))) / NUM_ENVS


def time_frame(timer: Timer, world: World, camera: str) -> float:
    with gymnasium.make(
        TASKS["wall"][0], world=world, render_mode="rgb_array", camera=camera
    ) as env:
        env.reset(seed=0)
        return timer(env.render)


def main(seconds: float = 0.5, cpu: bool = False) -> None:
    """Print the tables.

    Args:
        seconds: How long to time each figure.
        cpu: Count CPU time, summed over threads, in place of the wall clock; for a busy machine.
    """
    clock = time.process_time if cpu else time.perf_counter

    def timer(call: Callable[[], Any]) -> float:
        call()  # compiles, and fills caches
        calls, start = 0, clock()
        while (spent := clock() - start) < seconds:
            batch = 1 + calls // 4
            for _ in range(batch):
                call()
            calls += batch
        return spent / calls

    def show(names: tuple[str, ...], start: float, reset: float, step: float) -> None:
        figures = f"{start * 1e3:9.1f}{reset * 1e6:10.0f}{1 / step:11,.0f}{peer / step:10.1f}"
        print("".join(f"{name:15}" for name in names) + figures, flush=True)

    worlds = {"small": small_world(), "large": large_world()}
    peer = timer(peer_step(worlds["small"]))
    print(
        ", ".join(f"{name}: {len(world.edges):,} segments" for name, world in worlds.items()),
        end="; ",
    )
    print(f"{cores()} cores; ir-sim: {1 / peer:,.0f} steps/s\n")
    print("".join(f"{name:15}" for name in ("Task", "World", "Observation", "Backend")), end="")
    print(f"{'Make ms':>9}{'Reset µs':>10}{'Steps/s':>11}{'× ir-sim':>10}")
    for task, (name, make_envs, family, kinds) in TASKS.items():
        choices = worlds | {f"20 {family}": [f"{family}-{number}" for number in range(500, 520)]}
        for (size, world), kind in itertools.product(choices.items(), kinds):
            for backend in BACKENDS[task]:
                make = partial(gymnasium.make, name, world=world, observation=kind, backend=backend)
                show((task, size, kind, backend), *time_single(timer, make))
            make_all = partial(
                make_envs, NUM_ENVS, world=world, observation=kind, backend="kinematic"
            )
            show((task, size, kind, f"{NUM_ENVS} kinematic"), *time_vector(timer, make_all))
    print(f"\n{'World':15}{'Camera':15}{'Frame ms':>9}")
    for (size, world), camera in itertools.product(worlds.items(), ("top", "3d")):
        print(f"{size:15}{camera:15}{time_frame(timer, world, camera) * 1e3:9.1f}")


if __name__ == "__main__":
    tyro.cli(main)
