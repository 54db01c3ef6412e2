import math

import numpy as np
import pytest
import shapely

from sonargym.plane import Pose
from sonargym.robots.backend import SIMULATORS, Start, make_backend
from sonargym.robots.description import load_robot
from sonargym.robots.simulators.kinematic import step_kinematic
from sonargym.robots.simulators.simulation import build_simulation, place
from sonargym.worlds.movers import Mover
from sonargym.worlds.world import Shape, World, circle

ROBOT = load_robot("nomad200").without_noise()
HALL = Shape(shapely.box(-20, -20, 20, 20), "plaster")


def hall(path, material="brick", **timing):
    return World("hall", HALL, movers=(Mover.along(path, radius=0.2, material=material, **timing),))


@pytest.fixture(params=SIMULATORS)
def backend(request):
    made = make_backend(request.param, ROBOT)
    yield made
    made.close()


def test_a_walker_is_heard_where_it_is_at_the_time(backend):
    world = hall([(1, 0), (9, 0)], speed=0.4)
    for _ in range(2):  # the clock starts again at a reset
        reading = backend.reset(Start(world, Pose(0, 0, 0), 0))
        for _ in range(12):
            assert reading.ranges[0] == pytest.approx(
                1 + 0.4 * reading.time - 0.2 - ROBOT.radius, abs=1e-3
            )
            assert reading.ranges[8] == ROBOT.sonar.max_range
            reading = backend.step(0, 0)


def test_driving_into_a_mover_stops_the_robot_at_its_edge(backend):
    backend.reset(Start(hall([(2, 0), (2, 5)], times=[100, 110]), Pose(0, 0, 0), 0))
    bumps = [backend.step(0.5, 0).bumper for _ in range(20)]
    assert not any(bumps[:9])
    assert bumps[-1]
    backend_has_wheels = getattr(backend, "wheels", False)  # they take a moment to brake
    assert backend.pose.x == pytest.approx(
        2 - 0.2 - ROBOT.radius, abs=0.06 if backend_has_wheels else 0.001
    )


@pytest.mark.parametrize(("aside", "hits"), [(0.46, True), (0.47, False)])
def test_a_fast_mover_that_grazes_between_two_readings_trips_the_bumper(backend, aside, hits):
    backend.reset(Start(hall([(-5, aside), (15, aside)], speed=10), Pose(0, 0, 0), 0))
    assert [backend.step(0, 0).bumper for _ in range(3)] == [False, hits, False]


@pytest.mark.parametrize("material", ["brick", "wood"])
def test_a_waiting_mover_sounds_like_a_round_obstacle(material):
    room = Shape(shapely.box(-3, -2, 3, 2), "brick")
    mover = Mover.along([(1, 0), (2, 0)], radius=0.4, material=material, times=[50, 60])
    worlds = (
        World("a", room, movers=(mover,)),
        World("b", room, (Shape(circle(1, 0, 0.4), material),)),
    )
    backend = make_backend("kinematic", ROBOT)
    rng = np.random.default_rng(0)
    poses = [Pose(*rng.uniform((-2, -1.5, -3), (0.2, 1.5, 3))) for _ in range(100)]
    moving, fixed = (
        [backend.reset(Start(world, pose, 0)).ranges for pose in poses] for world in worlds
    )
    assert np.mean(np.abs(np.subtract(moving, fixed)) < 0.01) > 0.93


def test_a_sensor_that_fired_earlier_heard_the_mover_where_it_was_then():
    backend = make_backend("kinematic", ROBOT.but(sonar={"ring_time": 0.8}))
    backend.reset(Start(hall([(1, 0), (9, 0)], speed=1), Pose(0, 0, -math.pi / 2), 0))
    for _ in range(10):
        reading = backend.step(0, 0)
        fired = reading.time - reading.ages[4]
        assert reading.ranges[4] == pytest.approx(0.8 + fired - ROBOT.radius, abs=1e-6)


def test_compiled_rollouts_meet_movers_through_the_walls_alone():
    walls = hall([(2, 0), (-9, 0)], speed=1).walls
    simulation = build_simulation(ROBOT)
    place(simulation, walls, Pose(0.0, 0.0, 0.0), 0)
    bumps = []
    for _ in range(9):
        step_kinematic(simulation, walls, 0.0, 0.0)
        bumps.append(simulation.body["bumper"])
    assert bumps == [0, 0, 0, 0, 1, 1, 1, 1, 0]
