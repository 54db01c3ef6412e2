import math
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import shapely

from sonargym import InputError, load_robot, load_world
from sonargym.errors import SonargymError
from sonargym.plane import Pose, wrap
from sonargym.robots.backend import SIMULATORS, Start, make_backend
from sonargym.robots.simulators.client import import_pybullet
from sonargym.worlds.world import Shape, World

NOMAD = load_robot("nomad200")
EXACT = NOMAD.without_noise()
HALL = Start(World("hall", Shape(shapely.box(-30, -30, 30, 30), "plaster")), Pose(0, 0, 0), 0)
CELL = Start(World("cell", Shape(shapely.box(-2, -2, 2, 2), "plaster")), Pose(0, 0, 0), 0)
every_simulator = pytest.mark.parametrize("name", SIMULATORS)


def drive(robot, commands, name="kinematic", start=HALL):
    """The readings and the true poses after each command."""
    with closing(make_backend(name, robot)) as backend:
        backend.reset(start)
        readings = []
        poses = []
        for command in commands:
            readings.append(backend.step(*command))
            poses.append(backend.pose)
    return readings, np.array(poses)


def episode(backend, world, seed):
    """Everything that random commands bring about, bumps included."""
    world = load_world(world)
    backend.reset(Start(world, world.start, seed))
    commands = np.random.default_rng(0).uniform((0.3, -0.8), (0.6, 0.4), (40, 2))
    return np.array([np.hstack([*backend.step(*command), backend.pose]) for command in commands])


def test_commands_are_clamped_and_the_speed_ramps():
    readings, poses = drive(EXACT, [(9, 0)] * 4 + [(-9, 0)] * 4 + [(0, 9)] * 3)
    change = 0.76 / 3
    speeds = [change, 2 * change, 0.61, 0.61, 0.61 - change, 0.61 - 2 * change, 0, 0, 0, 0, 0]
    assert [reading.speed for reading in readings] == pytest.approx(speeds)
    assert poses[-1] == pytest.approx((sum(speeds) / 3, 0, math.pi / 4))
    assert readings[-1].time == pytest.approx(11 / 3)


def test_a_steady_command_drives_a_circle():
    poses = drive(EXACT, [(0.25, 0.5)] * 40)[1]
    centres = poses[:, :2] + 0.5 * np.column_stack([-np.sin(poses[:, 2]), np.cos(poses[:, 2])])
    assert np.ptp(centres, axis=0).max() < 1e-9


@pytest.mark.parametrize(("name", "share"), [("bullet", 0.001), ("bullet-wheels", 0.02)])
@pytest.mark.parametrize("radius", [0.265, 0.05])
def test_pybullet_drives_the_same_path(name, share, radius):
    size = radius / 0.265
    robot = EXACT.but(radius=radius, max_speed=0.61 * size, max_acceleration=0.76 * size)
    commands = (
        [(0.6 * size, 0)] * 9
        + [(0.4 * size, 0.7)] * 9
        + [(0.1 * size, -0.7)] * 6
        + [(0.6 * size, 0)] * 9
    )
    exact = drive(robot, commands)[1]
    poses = drive(robot, commands, name)[1]
    driven = np.hypot(*np.diff(exact[:, :2], axis=0).T).sum()
    assert np.hypot(*(poses - exact)[:, :2].T).max() < share * driven
    assert abs(wrap(poses[-1, 2] - exact[-1, 2])) < 2 * share


@pytest.mark.parametrize("latency", [0.1, 1 / 3, 0.5, 1.0])
def test_latency_delays_a_command_by_that_long(latency):
    headings = drive(EXACT.but(latency=latency), [(0, 0.3)] * 6)[1][:, 2]
    assert headings == pytest.approx(0.3 * np.maximum(np.arange(1, 7) / 3 - latency, 0))


def test_steering_lags_as_a_first_order_system():
    times = np.arange(1, 9) / 3
    headings = drive(EXACT.but(steering_lag=0.5), [(0, 0.6)] * 8)[1][:, 2]
    assert headings == pytest.approx(0.6 * (times - 0.5 * (1 - np.exp(-times / 0.5))))


def test_exact_odometry_counts_from_the_start():
    commands = [(0.5, 0.2)] * 20
    readings, _ = drive(EXACT, commands, start=HALL._replace(pose=Pose(3, -2, 2.5)))
    assert readings[-1].odometry == pytest.approx(drive(EXACT, commands)[1][-1])


def test_odometry_has_the_stated_biases_for_a_whole_run():
    backend = make_backend("kinematic", NOMAD)
    errors = []
    for seed in range(500):
        backend.reset(HALL._replace(seed=seed))
        turned = [backend.step(0, 0.6).odometry.heading for _ in range(2)]
        assert turned[1] == pytest.approx(2 * turned[0])
        x, y, heading = backend.step(0.24, 0).odometry
        drift_deg = math.degrees(heading - turned[1]) / 0.04
        errors.append((math.hypot(x, y) / 0.04 - 1, turned[1] / 0.4 - 1, drift_deg))
    assert np.std(errors, axis=0) == pytest.approx([0.01, 0.01, 0.1], rel=0.12)
    assert (abs(np.mean(errors, axis=0)) < [0.002, 0.002, 0.02]).all()


@pytest.mark.parametrize("ring_time", [0.2, 1 / 3, 0.9])
def test_sensors_fire_in_turn_from_where_the_robot_was(ring_time):
    robot = EXACT.but(max_acceleration=1000, sonar={"ring_time": ring_time})
    readings, poses = drive(robot, [(0.3, 0)] * 12, start=CELL)
    for reading, pose in list(zip(readings, poses, strict=True))[4:]:
        assert np.diff(np.sort(reading.ages)) == pytest.approx(ring_time / 16)
        assert reading.ages.max() < ring_time
        ahead = 2 - pose[0] + 0.3 * reading.ages[0]
        behind = 2 + pose[0] - 0.3 * reading.ages[8]
        assert reading.ranges[[0, 8]] + robot.radius == pytest.approx([ahead, behind])


@every_simulator
def test_a_wall_trips_the_bumper_holds_the_robot_and_lets_it_go(name):
    readings, poses = drive(EXACT, [(0.6, 0)] * 40 + [(0, 0.785)] * 13 + [(0.3, 0)] * 6, name, CELL)
    bumps = np.array([reading.bumper for reading in readings])
    assert not bumps[:9].any()
    assert bumps[10:40].all()
    assert not bumps[-3:].any()
    assert readings[20].speed == 0
    assert poses[:, 0].max() == pytest.approx(2 - EXACT.radius, abs=0.02)
    assert poses[-1, 0] < 1.4


@every_simulator
@pytest.mark.parametrize(("gap", "touches"), [(-0.004, True), (0.004, False)])
def test_a_corner_that_is_grazed_between_readings_counts(name, gap, touches):
    spike = shapely.Polygon([(1.5, EXACT.radius + gap), (1.51, 1), (1.49, 1)])
    world = World("spike", HALL.world.boundary, (Shape(spike, "wood"),))
    readings, _ = drive(EXACT, [(0.61, 0)] * 12, name, HALL._replace(world=world))
    assert any(reading.bumper for reading in readings) == touches


@every_simulator
def test_a_fast_robot_does_not_pass_through_a_thin_wall(name):
    world = World("thin", HALL.world.boundary, (Shape(shapely.box(4, -5, 4.02, 5), "glass"),))
    robot = EXACT.but(max_speed=5, max_acceleration=5, control_rate=2)
    readings, poses = drive(robot, [(5, 0)] * 8, name, HALL._replace(world=world))
    assert any(reading.bumper for reading in readings)
    assert poses[:, 0].max() < 4


@every_simulator
def test_one_seed_gives_one_trajectory_in_a_new_or_a_used_backend(name):
    robot = NOMAD.but(latency=0.4, steering_lag=0.1, sonar={"ring_time": 0.5})
    with closing(make_backend(name, robot)) as used, closing(make_backend(name, robot)) as new:
        first = episode(used, "B", 1)
        assert first[:, -5].any()  # it bumped
        assert not np.array_equal(episode(used, "B", 2), first)
        assert np.array_equal(episode(used, "B", 1), first)
        episode(used, "C", 1)
        assert np.array_equal(episode(used, "B", 1), first)
        assert np.array_equal(episode(new, "B", 1), first)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@every_simulator
def test_a_thousand_resets_do_not_grow_memory(name):
    def megabytes_after(resets):
        for number in range(resets):
            world = load_world("EF"[number // 5 % 2])
            backend.reset(Start(world, world.start, number))
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6

    with closing(make_backend(name, NOMAD)) as backend:
        before = megabytes_after(50)
        assert megabytes_after(1000) - before < 1


@pytest.mark.parametrize("name", SIMULATORS[1::-1])
def test_closing_one_leaves_another_working(name):
    first = make_backend(name, NOMAD)
    second = make_backend(name, NOMAD)
    expected = episode(first, "B", 0)
    first.close()
    third = make_backend(name, NOMAD)  # it gets the first one's client number
    first.close()
    with pytest.raises(SonargymError, match="closed"):
        first.step(0.1, 0)
    del first
    assert np.array_equal(episode(second, "B", 0), expected)
    assert np.array_equal(episode(third, "B", 0), expected)


def test_nothing_is_printed_and_pybullet_is_imported_only_when_needed():
    script = """
import sys, gymnasium
for backend in ("kinematic", "bullet", "bullet-wheels"):
    env = gymnasium.make("sonargym:sonargym/WallFollowing-v0", backend=backend)
    env.reset(seed=0), env.step(env.action_space.sample()), env.close()
    assert ("pybullet" in sys.modules) == (backend != "kinematic")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_without_pybullet_the_message_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "pybullet", None)
    import_pybullet.cache_clear()
    with pytest.raises(SonargymError, match=r"pip install pybullet.*kinematic"):
        make_backend("bullet", NOMAD)


def test_an_unknown_backend_lists_the_choices():
    with pytest.raises(InputError, match="bullet-wheels, kinematic"):
        make_backend("gazebo", NOMAD)
