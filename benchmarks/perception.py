"""The errors of RD and OR against the true geometry, and a real sonar recording beside the simulator.

    python benchmarks/perception.py [RECORDING.csv]

The recording is the UCI "Wall-Following Robot Navigation" data set of Freire, Veloso and Barreto.
"""

import math
import sys
from dataclasses import replace

import numpy as np
import shapely

from sonargym import WallSetup, load_controller, load_robot
from sonargym.compiled import Floats
from sonargym.tasks.wall.perception.inputs import PerceptionSettings, build_senses, perceive
from sonargym.envs.wall_following import WallFollowingEnv
from sonargym.plane import Pose
from sonargym.worlds.walls import nearest
from sonargym.worlds.world import Shape, World

RUNS = 40
ROOM = World("", Shape(shapely.box(0, 0, 16, 8), "plaster"), start=Pose(2.0, 0.775, 0.0))
NEAR = 1.5  # m from the feature, which is at (8, 0) in each world


def dug(*box: float) -> Shape:
    return Shape(ROOM.boundary.outline.union(shapely.box(*box)), "plaster")


SITUATIONS = {
    "Straight wall": ROOM,
    "Concave corner": replace(ROOM, boundary=Shape(shapely.box(0, 0, 8, 8), "plaster")),
    "Convex corner": replace(ROOM, boundary=dug(8, -6, 16, 1)),
    "Gap of 0.7 m": replace(ROOM, boundary=dug(7.65, -1, 8.35, 1)),
    "Wooden door": replace(
        ROOM,
        boundary=dug(7.55, -0.1, 8.45, 1),
        obstacles=(Shape(shapely.box(7.55, -0.1, 8.45, -0.06), "wood"),),
    ),
    "Glass wall": replace(ROOM, boundary=ROOM.boundary._replace(material="glass")),
}
PERCEPTIONS = {
    "`lines`": PerceptionSettings(kind="lines"),
    "`cones`": PerceptionSettings(),
}


def errors(world: World) -> Floats:
    """The mean absolute error of each perception's distance (cm) and angle (degrees), as `wall` drives by."""
    setup, agent, found = WallSetup.of(), load_controller("wall").agent(), []
    env = WallFollowingEnv(world, backend="kinematic")
    for seed in range(RUNS):
        observation, info = env.reset(seed=seed)
        agent.reset()
        senses = [build_senses(setup, settings) for settings in PERCEPTIONS.values()]
        for _ in range(60):
            for each in senses:
                perceive(each, observation)
            x, y, heading = info["pose"]
            if math.dist((x, y), (8, 0)) < NEAR:
                dx, dy = nearest(world.walls, x, y, math.sin(heading), -math.cos(heading))
                distance, angle = (
                    math.hypot(dx, dy) - setup.robot.radius,
                    math.atan2(dy, dx) - heading + math.pi / 2,
                )
                views = [each.state[0]["wall"] for each in senses]
                found.append(
                    [
                        (v["right"] - distance, math.remainder(v["angle"] - angle, math.tau))
                        for v in views
                    ]
                )
            observation, *_, info = env.step(agent.act(observation))
    return np.abs(found).mean(axis=0) * (100, 180 / math.pi)


def compare_with_recording(path: str) -> None:
    real = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(24)).clip(0, 5)
    angles = (np.arange(1, 25) - 13) * 15.0
    robot = load_robot("nomad200").but(
        control_rate=9, sonar={"sensors": angles.tolist(), "max_range": 5}
    )
    setup = WallSetup.of(robot, "left")
    echo = real[:, (angles > 0) & (angles < 180)].min(axis=1)
    counted = (echo < 1) & (real[:, np.abs(angles) <= 30].min(axis=1) > 1.5)
    for kind in ("cones", "lines"):
        senses, distances = build_senses(setup, PerceptionSettings(kind=kind)), []
        for scan in real:
            perceive(senses, np.append(scan, np.zeros(4)).astype(np.float32))
            distances.append(senses.state[0]["wall"]["right"])
        print(
            f"{kind}: within 10 cm on {np.mean(np.abs(distances - echo)[counted] < 0.1):.0%} of {counted.sum()} scans"
        )

    print("\n| Scans | Lost echoes | Jumps over 0.5 m |\n|---|---|---|")
    runs = {"Recorded": [real]}
    for name, kind in (
        ("Simulated, roomy worlds", "roomy"),
        ("Simulated, hard worlds", "generated"),
    ):
        runs[name] = [simulated_scans(f"{kind}-{number}", setup) for number in range(20)]
    for name, scans in runs.items():
        jumps = np.concatenate([np.abs(np.diff(each, axis=0)) > 0.5 for each in scans])
        print(f"| {name} | {np.mean(np.concatenate(scans) >= 5):.0%} | {jumps.mean():.0%} |")


def simulated_scans(world: str, setup: WallSetup) -> Floats:
    setup = setup.but(top_speed=0.2)
    env, agent = (
        WallFollowingEnv(world, backend="kinematic", **vars(setup)),
        load_controller("wall").agent(setup),
    )
    observation, scans = env.reset(seed=0)[0], []
    for _ in range(1000):
        observation, _, bumped, _, info = env.step(agent.act(observation))
        scans.append(info["ranges"])
        if bumped:
            break
    return np.array(scans)


if __name__ == "__main__":
    print(f"| Situation | {' | '.join(PERCEPTIONS)} |\n|---|---|---|")
    for situation, world in SITUATIONS.items():
        print(
            f"| {situation} | {' | '.join(f'{cm:.1f} cm, {degrees:.1f}°' for cm, degrees in errors(world))} |"
        )
    if len(sys.argv) > 1:
        compare_with_recording(sys.argv[1])
