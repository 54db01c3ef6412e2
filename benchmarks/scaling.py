"""How stepping and loading grow with a world's size: `python benchmarks/scaling.py`.

Times are CPU times, the best of several rounds. Stepping is compared with world E in two worlds of
5,000 segments: a building of 100 rooms, and E itself with rough walls, where all of them are near.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np
import shapely
from PIL import Image

from sonargym import load_robot, load_world
from sonargym.compiled import kernel
from sonargym.plane import Pose
from sonargym.robots.backend import SIMULATORS
from sonargym.robots.simulators.kinematic import step_kinematic
from sonargym.robots.simulators.simulation import Simulation, build_simulation, place
from sonargym.worlds.files import write_world
from sonargym.worlds.walls import Walls
from sonargym.worlds.world import Shape, World

SEGMENTS = 5000
STEPS = 10  # from each pose
ROUNDS = 5
LOAD = """
import sys, time
from sonargym import load_world
load_world("E").walls
peak = lambda: int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
before, began = peak(), time.process_time()
world = load_world(sys.argv[1])
world.walls
print(len(world.edges), time.process_time() - began, (peak() - before) / 1024)
"""


def rough_e() -> World:
    smooth = load_world("E")
    ring = smooth.boundary.outline.exterior
    points = shapely.get_coordinates(
        ring.interpolate(np.arange(SEGMENTS) / SEGMENTS, normalized=True)
    )
    points += np.random.default_rng(0).uniform(-0.002, 0.002, points.shape)
    return World("E, rough", Shape(shapely.Polygon(points), "plaster"), start=smooth.start)


def building() -> World:
    """Ten by ten rooms of 6 m, each with doorways and furniture."""
    rng, pieces = np.random.default_rng(0), []
    for x, y in 6 * np.indices((10, 10)).reshape(2, -1).T:
        pieces += [
            shapely.box(x + 2, y + 5.9, x + 6, y + 6),
            shapely.box(x + 5.9, y + 2, x + 6, y + 6),
        ]
        for spot in rng.choice(16, 6, replace=False):
            pieces.append(
                shapely.Point(x + 2.2 + spot % 4, y + 2.2 + spot // 4).buffer(0.2, quad_segs=2)
            )
    return World(
        "building",
        Shape(shapely.box(0, 0, 60, 60), "plaster"),
        tuple(Shape(p, "wood") for p in pieces),
    )


def poses_in(world: World, count: int = 60) -> list[Pose]:
    rng, (left, bottom, right, top) = np.random.default_rng(0), world.free_space.bounds
    poses = (
        Pose(*rng.uniform((left, bottom, -3), (right, top, 3)).tolist()) for _ in range(40 * count)
    )
    return [pose for pose in poses if 0.6 < world.clearance(pose.x, pose.y) < 1.0][:count]


@kernel
def circle_round(simulation: Simulation, walls: Walls, pose: Pose, steps: int) -> None:
    place(simulation, walls, pose, 0)
    for _ in range(steps):
        step_kinematic(simulation, walls, 0.1, 0.7)


def step_seconds(world: World, backend: str) -> float:
    """Of one step of the env, or of the compiled simulator alone."""
    poses, rounds = poses_in(world), np.zeros(ROUNDS)
    simulation, action = build_simulation(load_robot("nomad200")), np.array([0.04, 0.9], np.float32)
    env = gymnasium.make(
        "sonargym/WallFollowing-v0", world=world, backend=backend.replace("compiled", "kinematic")
    )
    for number in range(ROUNDS):
        for pose in poses:
            env.reset(seed=0, options={"pose": pose})
            began = time.process_time()
            if backend == "compiled":
                circle_round(simulation, world.walls, pose, 10 * STEPS)
            else:
                for _ in range(STEPS):
                    env.step(action)
            rounds[number] += time.process_time() - began
    env.close()
    return rounds.min() / (len(poses) * STEPS * (10 if backend == "compiled" else 1))


def write_map(folder: Path, floors: int) -> Path:
    """A ROS map of `floors` times 60 m by 30 m at 5 cm a pixel, with ragged walls, as SLAM leaves them."""
    rng = np.random.default_rng(0)
    y, x = np.indices((600 * floors, 1200))
    u, v = (x + 0.05 * y) % 120, (y - 0.05 * x) % 120
    thickness = 3 + (rng.random(x.shape) < 0.2)
    solid = (u < thickness) & (v > 35) | (v < thickness) & (u > 35) | (rng.random(x.shape) < 2e-4)
    Image.fromarray(np.where(solid, 0, 254).astype(np.uint8)).save(folder / f"{floors}.pgm")
    path = folder / f"{floors}.yaml"
    keys = "resolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    path.write_text(f"image: {floors}.pgm\n{keys}")
    return path


def load_cost(path: Path) -> np.ndarray:
    """Segments, seconds, and MB of peak memory, in a process of its own."""
    outputs = [
        subprocess.check_output([sys.executable, "-c", LOAD, path], text=True) for _ in range(3)
    ]
    return np.array([output.split() for output in outputs], float).min(axis=0)


def main() -> None:
    worlds = [load_world("E"), building(), rough_e()]
    print(
        f"{'us a step (speed over E)':26}"
        + "".join(f"{f'{w.name} ({len(w.edges):,})':>20}" for w in worlds)
    )
    for backend in (*SIMULATORS, "compiled"):
        seconds = [step_seconds(world, backend) for world in worlds]
        print(
            f"{backend:26}"
            + "".join(f"{f'{1e6 * each:.1f} ({seconds[0] / each:.2f})':>20}" for each in seconds)
        )

    print(f"\n{'loading':26}{'segments':>10}{'s':>10}{'MB':>10}")
    with tempfile.TemporaryDirectory() as folder:
        maps = [write_map(Path(folder), floors) for floors in (1, 10)]
        files = [path.with_suffix(".world") for path in maps]
        for source, path in zip(maps, files, strict=True):
            write_world(load_world(source), path)
        for kind, paths in (("ROS map", maps), ("world file", files)):
            usual, large = map(load_cost, paths)
            for label, row in (
                (kind, usual),
                ("  ten times as large", large),
                ("  ratio", large / usual),
            ):
                print(f"{label:26}{row[0]:10,.0f}{row[1]:10.2f}{row[2]:10.1f}")


if __name__ == "__main__":
    main()
