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
from sonargym.compiled import Floats, kernel
from sonargym.plane import Pose
from sonargym.robots.backend import SIMULATORS
from sonargym.robots.simulators.kinematic import step_kinematic
from sonargym.robots.simulators.simulation import Simulation, build_simulation, place
from sonargym.worlds.files import write_world
from sonargym.worlds.walls import Walls
from sonargym.worlds.world import Shape, World

SEGMENTS = 5000
STEPS = 10  # from each pose
COMPILED_STEPS = 100  # from each pose, in one call of a kernel
ROUNDS = 5
MAP_KEYS = """resolution: 0.05
origin: [0, 0, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
"""
LOAD_SCRIPT = """
import sys, time
from sonargym import load_world

def peak_kb():
    return int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])

load_world("E").walls
before = peak_kb()
began = time.process_time()
world = load_world(sys.argv[1])
world.walls
print(len(world.edges), time.process_time() - began, (peak_kb() - before) / 1024)
"""


def rough_e() -> World:
    smooth = load_world("E")
    ring = smooth.boundary.outline.exterior
    shares = np.arange(SEGMENTS) / SEGMENTS
    points = shapely.get_coordinates(ring.interpolate(shares, normalized=True))
    points += np.random.default_rng(0).uniform(-0.002, 0.002, points.shape)
    return World("E, rough", Shape(shapely.Polygon(points), "plaster"), start=smooth.start)


def building() -> World:
    """Ten by ten rooms of 6 m, each with doorways and furniture."""
    rng = np.random.default_rng(0)
    pieces = []
    for x, y in 6 * np.indices((10, 10)).reshape(2, -1).T:
        pieces.append(shapely.box(x + 2, y + 5.9, x + 6, y + 6))
        pieces.append(shapely.box(x + 5.9, y + 2, x + 6, y + 6))
        for cell in rng.choice(16, 6, replace=False):
            centre = shapely.Point(x + 2.2 + cell % 4, y + 2.2 + cell // 4)
            pieces.append(centre.buffer(0.2, quad_segs=2))
    obstacles = tuple(Shape(piece, "wood") for piece in pieces)
    return World("building", Shape(shapely.box(0, 0, 60, 60), "plaster"), obstacles)


def poses_in(world: World, count: int = 60) -> list[Pose]:
    """Up to `count` random poses that are 0.6 to 1 m from a wall."""
    left, bottom, right, top = world.free_space.bounds
    draws = np.random.default_rng(0).uniform((left, bottom, -3), (right, top, 3), (40 * count, 3))
    poses = [Pose(*draw) for draw in draws.tolist()]
    return [pose for pose in poses if 0.6 < world.clearance(pose.x, pose.y) < 1.0][:count]


@kernel
def circle_round(simulation: Simulation, walls: Walls, pose: Pose, steps: int) -> None:
    place(simulation, walls, pose, 0)
    for _ in range(steps):
        step_kinematic(simulation, walls, 0.1, 0.7)


def step_seconds(world: World, backend: str) -> float:
    """Of one step of the env, or of the compiled simulator alone."""
    is_compiled = backend == "compiled"
    steps = COMPILED_STEPS if is_compiled else STEPS
    poses = poses_in(world)
    simulation = build_simulation(load_robot("nomad200"))
    action = np.array([0.04, 0.9], np.float32)
    rounds = np.zeros(ROUNDS)
    env_backend = "kinematic" if is_compiled else backend
    with gymnasium.make("sonargym/WallFollowing-v0", world=world, backend=env_backend) as env:
        for number in range(ROUNDS):
            for pose in poses:
                env.reset(seed=0, options={"pose": pose})
                began = time.process_time()
                if is_compiled:
                    circle_round(simulation, world.walls, pose, steps)
                else:
                    for _ in range(steps):
                        env.step(action)
                rounds[number] += time.process_time() - began
    return rounds.min() / (len(poses) * steps)


def write_map(folder: Path, floors: int) -> Path:
    """A ROS map of `floors` times 60 m by 30 m at 5 cm a pixel, with SLAM's ragged walls."""
    rng = np.random.default_rng(0)
    y, x = np.indices((600 * floors, 1200))
    u = (x + 0.05 * y) % 120  # pixels across a slightly turned room
    v = (y - 0.05 * x) % 120  # pixels along that room
    thickness = 3 + (rng.random(x.shape) < 0.2)
    is_wall = ((u < thickness) & (v > 35)) | ((v < thickness) & (u > 35))
    is_speck = rng.random(x.shape) < 2e-4
    pixels = np.where(is_wall | is_speck, 0, 254).astype(np.uint8)
    Image.fromarray(pixels).save(folder / f"{floors}.pgm")
    path = folder / f"{floors}.yaml"
    path.write_text(f"image: {floors}.pgm\n{MAP_KEYS}")
    return path


def load_cost(path: Path) -> Floats:
    """Segments, seconds, and MB of peak memory, in a process of its own."""
    command = [sys.executable, "-c", LOAD_SCRIPT, str(path)]
    outputs = [subprocess.check_output(command, text=True) for _ in range(3)]
    return np.array([output.split() for output in outputs], float).min(axis=0)


def print_stepping() -> None:
    def show(label: str, cells: list[str]) -> None:
        print(f"{label:26}" + "".join(f"{cell:>20}" for cell in cells))

    worlds = [load_world("E"), building(), rough_e()]
    show("us a step (speed over E)", [f"{world.name} ({len(world.edges):,})" for world in worlds])
    for backend in (*SIMULATORS, "compiled"):
        seconds = [step_seconds(world, backend) for world in worlds]
        show(backend, [f"{1e6 * each:.1f} ({seconds[0] / each:.2f})" for each in seconds])


def print_loading() -> None:
    def show(label: str, cost: Floats) -> None:
        segments, seconds, megabytes = cost
        print(f"{label:26}{segments:10,.0f}{seconds:10.2f}{megabytes:10.1f}")

    print(f"\n{'loading':26}{'segments':>10}{'s':>10}{'MB':>10}")
    with tempfile.TemporaryDirectory() as folder:
        maps = [write_map(Path(folder), floors) for floors in (1, 10)]
        files = [path.with_suffix(".world") for path in maps]
        for source, path in zip(maps, files, strict=True):
            write_world(load_world(source), path)
        for kind, paths in (("ROS map", maps), ("world file", files)):
            usual, large = map(load_cost, paths)
            show(kind, usual)
            show("  ten times as large", large)
            show("  ratio", large / usual)


if __name__ == "__main__":
    print_stepping()
    print_loading()
