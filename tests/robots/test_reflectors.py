"""Echoes from corners and round things."""

import math
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pybullet_data
import pytest
import shapely
from shapely import affinity

from sonargym import Mover, load_robot, load_world
from sonargym.plane import Pose
from sonargym.robots.backend import SIMULATORS, Start, make_backend
from sonargym.robots.sensors.echoes import trace_ping
from sonargym.worlds.world import Shape, World, circle

PLATE = Path(__file__).parents[3] / "shared/data/sonar/plate/tilt_MB1603_plexiglas.csv"
NOISY = load_robot("nomad200").but(sonar={"sensors": [{"angle_deg": 0, "x": 0, "y": 0}]})
EXACT = NOISY.without_noise()
SILENCE = EXACT.sonar.max_range
ORIGIN = Pose(0, 0, 0)


def hall(*outlines):
    walls = Shape(shapely.box(-50, -50, 50, 50), "glass")
    return World("hall", walls, tuple(Shape(outline, "glass") for outline in outlines))


def wedge(distance, turn_deg=90, bearing_deg=0):
    """A convex corner that points at the origin."""
    back = 2 * np.exp(1j * math.radians(90 - turn_deg / 2))
    outline = shapely.Polygon([(0, 0), (back.real, -back.imag), (back.real, back.imag)])
    return affinity.rotate(affinity.translate(outline, distance), bearing_deg, origin=(0, 0))


def notch(distance, angle_deg=90, wall=0.15):
    """A concave corner that opens towards the origin, with its mouth's edges out of range."""
    mouth = distance - wall * np.exp(1j * math.radians(angle_deg / 2))
    x = mouth.real
    y = abs(mouth.imag)
    return shapely.Polygon(
        [(distance, 0), (x, y), (distance + 1, y + 0.1), (distance + 1, -y - 0.1), (x, -y)]
    )


def reading(world, robot=EXACT):
    return make_backend("kinematic", robot).reset(Start(world, ORIGIN, 0)).ranges[0]


def pings(world, count=1000):
    backend = make_backend("kinematic", NOISY)
    backend.reset(Start(world, ORIGIN, 0))
    return np.array([backend.step(0, 0).ranges[0] for _ in range(count)])


@pytest.mark.parametrize(
    ("outline", "expected"),
    [
        (wedge(0.99), 0.99),
        (wedge(1.01), SILENCE),
        (wedge(0.8, bearing_deg=12), 0.8),
        (wedge(0.8, bearing_deg=13), SILENCE),
        (notch(5), 5),
        (notch(5, angle_deg=94), 5),
        (notch(5, angle_deg=96), SILENCE),
        (notch(5, angle_deg=84), SILENCE),
        (notch(5, wall=0.09), SILENCE),
        (circle(4, 0.15, 0.01), math.hypot(4, 0.15) - 0.01),
        (shapely.Point(4, 0.15).buffer(0.05, quad_segs=2), math.hypot(4, 0.15) - 0.05),
        (circle(4, 1.0, 0.01), SILENCE),
    ],
)
def test_what_echoes(outline, expected):
    robot = EXACT.but(sonar={"bounces": 0, "rays": 2})
    assert reading(hall(outline), robot) == pytest.approx(expected)


@pytest.mark.parametrize(("turn_deg", "is_heard"), [(19, False), (21, True)])
def test_a_slight_bend_is_no_edge(turn_deg, is_heard):
    reflectors = hall(wedge(0.5, turn_deg)).walls.reflectors
    assert (reflectors["x"] == 0.5).any() == is_heard


def test_a_joint_in_a_wall_does_not_shorten_it():
    room = World(
        "room", Shape(shapely.Polygon([(-1, -1), (2.95, -1), (3, -1), (3, 2), (-1, 2)]), "glass")
    )
    assert len(room.walls.reflectors) == 4


def test_a_reflector_must_be_in_line_of_sight():
    screen = affinity.rotate(shapely.box(2, -2, 2.01, 2), 45)
    assert reading(hall(notch(5), circle(4, 0.15, 0.01), screen)) == SILENCE


def test_the_edge_range_is_a_setting_and_plain_rays_hear_no_reflectors():
    assert reading(hall(wedge(1.4)), EXACT.but(sonar={"edge_range": 1.5})) == pytest.approx(1.4)
    assert reading(hall(wedge(0.4)), EXACT.but(sonar={"edge_range": 0, "rays": 2})) == SILENCE
    assert reading(hall(circle(4, 0.15, 0.01)), EXACT.but(sonar={"specular": False})) == SILENCE


def test_a_thin_mover_cannot_slip_between_two_rays():
    mover = Mover.along([(4, 0.15), (4, 9)], radius=0.01, material="glass", speed=0.1)
    assert reading(replace(hall(), movers=(mover,))) == pytest.approx(math.hypot(4, 0.15) - 0.01)


def test_with_noise_an_edge_echoes_on_nine_pings_in_ten_and_a_post_on_all():
    assert (pings(hall(wedge(0.8, bearing_deg=2))) < 1).mean() == pytest.approx(0.9, abs=0.03)
    assert (pings(hall(circle(4, 0.15, 0.01))) < 5).all()


def test_more_reflectors_than_rays_are_all_tried():
    hidden = [circle(3 + 0.02 * k, 0.3, 0.005) for k in range(30)]
    world = hall(
        *hidden, affinity.rotate(shapely.box(2, 0.1, 2.01, 0.6), 45), circle(5, -0.2, 0.01)
    )
    assert reading(world) == pytest.approx(math.hypot(5, 0.2) - 0.01)


@pytest.mark.parametrize("backend", [*SIMULATORS, "with a model"])
def test_every_simulator_hears_the_same(backend):
    robot = load_robot("nomad200").without_noise()
    world = load_world("furnished-3")
    simulator = make_backend(backend if backend in SIMULATORS else "bullet", robot)
    if backend not in SIMULATORS:
        simulator.load_urdf(f"{pybullet_data.getDataPath()}/cube.urdf", (99, 99, 0.5))
    echoes = trace_ping(world, robot, world.start).echoes
    assert any(echo.is_from_reflector for echo in echoes)
    heard = simulator.reset(Start(world, world.start, 0)).ranges
    simulator.close()
    assert heard == pytest.approx([echo.length for echo in echoes], abs=1e-3)


@pytest.mark.skipif(not PLATE.exists(), reason="the plate measurements are not at hand")
@pytest.mark.parametrize(("metres", "tilt_deg"), [*product([1, 2], [0, 22, 45, 67]), (1, 90)])
def test_a_tilted_plate_is_heard_as_a_real_sonar_hears_it(metres, tilt_deg):
    """The plate's width isn't recorded; 22 cm fits. Its distance is what was read head-on."""
    measured = np.genfromtxt(PLATE, delimiter=",", names=True, deletechars="")
    distance = np.median(measured[f"{metres}m_0deg"])
    plate = affinity.rotate(shapely.box(distance, -0.11, distance + 0.004, 0.11), tilt_deg)
    real = measured[f"{metres}m_{tilt_deg}deg"]
    ours = pings(hall(plate))
    heard = [readings[readings < metres + 0.2] for readings in (real, ours)]
    assert len(heard[1]) / len(ours) == pytest.approx(len(heard[0]) / len(real), abs=0.17)
    if len(heard[1]) and tilt_deg < 90:
        assert np.median(heard[1]) == pytest.approx(np.median(heard[0]), abs=0.03)
