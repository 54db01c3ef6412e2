"""The errors of RD and OR against the true geometry, and real sonar scans beside simulated ones.

    python benchmarks/perception.py [RECORDING.csv]

The recording is the UCI "Wall-Following Robot Navigation" data set of Freire, Veloso and Barreto.
"""

import math
import sys
from dataclasses import replace

import numpy as np
import shapely
from markdown_table import print_heading, print_row

from sonargym import WallSetup, load_controller, load_robot
from sonargym.compiled import Floats
from sonargym.envs.base import RobotEnv
from sonargym.plane import Pose
from sonargym.tasks.observation import MOTION_FIELDS
from sonargym.tasks.wall.perception.inputs import ANGLE, DISTANCE
from sonargym.tasks.wall.perception.settings import WallPerceptionSettings
from sonargym.worlds.walls import nearest
from sonargym.worlds.world import Shape, World

KINDS = ("lines", "cones")
RUNS = 40
STEPS = 60  # of a run
FEATURE = (8, 0)  # m, where each situation has its corner, gap or door
NEAR = 1.5  # m from the feature, within which errors count
RECORDED_RANGE = 5  # m; the recording's reading for a lost echo
RECORDED_ANGLES = (np.arange(1, 25) - 13) * 15.0  # degrees, of its sensors
ROOM = World("", Shape(shapely.box(0, 0, 16, 8), "plaster"), start=Pose(2.0, 0.775, 0.0))


def with_recess(*box: float) -> Shape:
    """The room's boundary, widened by a box: its least x and y, and its greatest."""
    return Shape(ROOM.boundary.outline.union(shapely.box(*box)), "plaster")


SITUATIONS = {
    "Straight wall": ROOM,
    "Concave corner": replace(ROOM, boundary=Shape(shapely.box(0, 0, 8, 8), "plaster")),
    "Convex corner": replace(ROOM, boundary=with_recess(8, -6, 16, 1)),
    "Gap of 0.7 m": replace(ROOM, boundary=with_recess(7.65, -1, 8.35, 1)),
    "Wooden door": replace(
        ROOM,
        boundary=with_recess(7.55, -0.1, 8.45, 1),
        obstacles=(Shape(shapely.box(7.55, -0.1, 8.45, -0.06), "wood"),),
    ),
    "Glass wall": replace(ROOM, boundary=ROOM.boundary._replace(material="glass")),
}


def perceived(task: WallSetup, kind: str, observations: Floats) -> Floats:
    """The wall's distance (m) and angle (rad) after each of a run's observations."""
    perception = task.perception(WallPerceptionSettings(kind=kind))
    perception.reset()
    views = []
    for observation in observations:
        perception.update(observation)
        views.append(perception.inputs[[DISTANCE, ANGLE]])
    return np.array(views)


def true_view(task: WallSetup, world: World, pose: Floats) -> tuple[float, float]:
    """The distance (m) and angle (rad) of the nearest wall on the right."""
    x, y, heading = pose
    dx, dy = nearest(world.walls, x, y, math.sin(heading), -math.cos(heading))
    return math.hypot(dx, dy) - task.robot.radius, math.atan2(dy, dx) - heading + math.pi / 2


def drive_past(env: RobotEnv, seed: int) -> tuple[Floats, Floats]:
    """The observations and the true poses of a run of `wall`."""
    agent = load_controller("wall").agent()
    observation, info = env.reset(seed=seed)
    observations = []
    poses = []
    for _ in range(STEPS):
        observations.append(observation)
        poses.append(info["pose"])
        observation, *_, info = env.step(agent.act(observation))
    return np.array(observations), np.array(poses)


def print_errors(situation: str, world: World) -> None:
    """A row with each perception's mean absolute error in distance and angle."""
    task = WallSetup.of()
    with RobotEnv(task, world, backend="kinematic") as env:
        runs = [drive_past(env, seed) for seed in range(RUNS)]
    cells = []
    for kind in KINDS:
        errors = []
        for observations, poses in runs:
            for view, pose in zip(perceived(task, kind, observations), poses, strict=True):
                if math.dist(pose[:2], FEATURE) < NEAR:
                    distance, angle = view - true_view(task, world, pose)
                    errors.append((distance, math.remainder(angle, math.tau)))
        distance, angle = np.abs(errors).mean(axis=0)
        cells.append(f"{100 * distance:.1f} cm, {math.degrees(angle):.1f}°")
    print_row(situation, *cells)


def print_agreement(task: WallSetup, scans: Floats) -> None:
    """How often the wall is found at the nearest echo on the left, while nothing is ahead."""
    is_left = (RECORDED_ANGLES > 0) & (RECORDED_ANGLES < 180)
    is_ahead = np.abs(RECORDED_ANGLES) <= 30
    echoes = scans[:, is_left].min(axis=1)
    counts = (echoes < 1) & (scans[:, is_ahead].min(axis=1) > 1.5)
    no_odometry = np.zeros((len(scans), MOTION_FIELDS))
    observations = np.hstack([scans, no_odometry]).astype(np.float32)
    for kind in KINDS:
        distances = perceived(task, kind, observations)[:, 0]
        agrees = np.abs(distances - echoes)[counts] < 0.1
        print(f"{kind}: within 10 cm on {agrees.mean():.0%} of {len(agrees)} scans")


def simulated_scans(task: WallSetup, world: str) -> Floats:
    """The ranges in a slow run of `wall`, which a collision ends."""
    task = task.but(top_speed=0.2)
    agent = load_controller("wall").agent(task)
    scans = []
    with RobotEnv(task, world, backend="kinematic") as env:
        observation, _ = env.reset(seed=0)
        for _ in range(1000):
            observation, _, bumped, _, info = env.step(agent.act(observation))
            scans.append(info["ranges"])
            if bumped:
                break
    return np.array(scans)


def print_scan_statistics(name: str, runs: list[Floats]) -> None:
    is_lost = np.concatenate(runs) >= RECORDED_RANGE
    changes = np.concatenate([np.diff(scans, axis=0) for scans in runs])
    print_row(name, f"{is_lost.mean():.0%}", f"{np.mean(np.abs(changes) > 0.5):.0%}")


def compare_with_recording(path: str) -> None:
    recorded = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(len(RECORDED_ANGLES)))
    recorded = recorded.clip(0, RECORDED_RANGE)
    sonar = {"sensors": RECORDED_ANGLES.tolist(), "max_range": RECORDED_RANGE}
    task = WallSetup.of(load_robot("nomad200").but(control_rate=9, sonar=sonar), "left")
    print_agreement(task, recorded)
    print_heading("Scans", "Lost echoes", "Jumps over 0.5 m")
    print_scan_statistics("Recorded", [recorded])
    for name, family in (("roomy", "roomy"), ("hard", "generated")):
        runs = [simulated_scans(task, f"{family}-{number}") for number in range(20)]
        print_scan_statistics(f"Simulated, {name} worlds", runs)


def main(recordings: list[str]) -> None:
    print_heading("Situation", *(f"`{kind}`" for kind in KINDS))
    for situation, world in SITUATIONS.items():
        print_errors(situation, world)
    for path in recordings:
        compare_with_recording(path)


if __name__ == "__main__":
    main(sys.argv[1:])
