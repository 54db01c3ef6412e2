import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym import load_robot, load_world
from sonargym.plane import Pose
from sonargym.robots.backend import Start, make_backend
from sonargym.worlds.materials import CRITICAL_ANGLE_DEG
from sonargym.worlds.world import Shape, World

NOMAD = load_robot("nomad200")
EXACT = NOMAD.without_noise()
PENCIL = EXACT.but(sonar={"rays": 1, "sensors": [{"angle_deg": 0, "x": 0, "y": 0}]})
SILENCE = NOMAD.sonar.max_range
LAWS = settings(derandomize=True, deadline=None, database=None)


def wall_at(x, material="plaster"):
    return World("wall", Shape(shapely.box(-50, -50, x, 50), material))


def ranges(robot, world, heading_deg=0.0):
    start = Start(world, Pose(0, 0, math.radians(heading_deg)), 0)
    return make_backend("kinematic", robot).reset(start).ranges


@pytest.mark.parametrize(("material", "critical"), CRITICAL_ANGLE_DEG.items())
def test_a_ray_echoes_only_within_the_critical_angle(material, critical):
    world = wall_at(1, material)
    for sign in (1, -1):
        within = critical - 0.1
        assert ranges(PENCIL, world, sign * within) == pytest.approx(
            1 / math.cos(math.radians(within))
        )
        assert ranges(PENCIL, world, sign * (critical + 0.1)) == SILENCE


def test_without_reflection_every_hit_echoes():
    plain = PENCIL.but(sonar={"specular": False})
    assert ranges(plain, wall_at(1, "glass"), 60) == pytest.approx(2)


@pytest.mark.parametrize(("bounces", "heard"), [(0, False), (1, False), (2, True)])
def test_a_ghost_echo_is_as_long_as_its_unfolded_path(bounces, heard):
    """At 25° down a wooden corridor 1 m wide, a ray is mirrored twice before the plaster end."""
    corridor = World(
        "c",
        Shape(shapely.box(-1, -0.5, 9, 0.5), "wood"),
        (Shape(shapely.box(4, -1, 9, 1), "plaster"),),
    )
    expected = 4 / math.cos(math.radians(25)) if heard else SILENCE
    assert ranges(PENCIL.but(sonar={"bounces": bounces}), corridor, 25) == pytest.approx(expected)


def test_a_cone_reads_its_shortest_ray():
    cone = PENCIL.but(sonar={"rays": 7})
    assert ranges(cone, wall_at(2), 32.5) == pytest.approx(2 / math.cos(math.radians(20)))
    assert ranges(cone, wall_at(2), 43) == SILENCE


def test_sensors_sit_on_the_hull_and_count_counter_clockwise():
    room = World("room", Shape(shapely.box(-3, -4, 1, 2), "plaster"))
    assert ranges(EXACT, room)[::4] == pytest.approx(np.array([1, 2, 3, 4]) - NOMAD.radius)


def plain_reading(world, x, y, angle):
    """One ray, by the letter of docs/sonar.md, against every edge."""
    starts = world.edges[:, 0] @ (1, 1j)
    spans = np.diff(world.edges, axis=1)[:, 0] @ (1, 1j)
    place = complex(x, y)
    way = np.exp(1j * angle)
    path = 0.0
    for _ in range(3):
        closing = (way.conjugate() * spans).imag + 1e-300
        distance = ((starts - place).conj() * spans).imag / closing
        share = ((starts - place).conj() * way).imag / closing
        edge = np.where((distance > 1e-9) & (share >= 0) & (share <= 1), distance, np.inf).argmin()
        along = spans[edge] / abs(spans[edge])
        path = path + distance[edge]
        incidence_deg = math.degrees(math.asin(min(abs((way / along).real), 1)))
        if incidence_deg <= CRITICAL_ANGLE_DEG[world.materials[edge]]:
            return min(path, SILENCE)
        place = place + distance[edge] * way
        way = along**2 * way.conjugate()
    return SILENCE


def plain_corner_reading(world, mount, axis):
    """The nearest corner that echoes, by the letter of docs/sonar.md."""
    nearest = SILENCE
    for ring in shapely.get_rings(shapely.get_parts(world.free_space.simplify(1e-9))):
        points = shapely.get_coordinates(ring)[:-1] @ (1, 1j)
        for before, corner, after in zip(
            np.roll(points, 1), points, np.roll(points, -1), strict=True
        ):
            turn = np.angle((after - corner) / (corner - before), deg=True)
            way = corner - complex(*mount)
            shorter_wall = min(abs(after - corner), abs(corner - before))
            is_square = abs(turn - 90) <= 5 and shorter_wall >= 0.0999
            sight = shapely.LineString([mount, mount + 0.9999 * np.array([way.real, way.imag])])
            off_axis_deg = np.angle(way / np.exp(1j * axis), deg=True)
            is_seen = abs(off_axis_deg) <= 12.5 and world.free_space.contains(sight)
            if is_seen and (is_square or (turn <= -20 and abs(way) <= 1)):
                nearest = min(nearest, abs(way))
    return nearest


@settings(LAWS, max_examples=300)
@given(st.sampled_from(["F", "office"]), st.integers(0, 10**6))
def test_the_ring_agrees_with_a_plain_reading_of_the_model(name, seed):
    world = load_world(name)
    rng = np.random.default_rng(seed)
    place = rng.uniform(0, 18, 2)
    while world.clearance(*place) < 0.3:
        place = rng.uniform(0, 18, 2)
    heading = rng.uniform(-3, 3)
    sensor = rng.integers(16)
    axis = heading + sensor * math.pi / 8
    mount = place + NOMAD.radius * np.array([math.cos(axis), math.sin(axis)])
    expected = min(
        plain_reading(world, *mount, axis + off) for off in np.radians(np.linspace(-12.5, 12.5, 7))
    )
    expected = min(expected, plain_corner_reading(world, mount, axis))
    start = Start(world, Pose(*place, heading), 0)
    heard = make_backend("kinematic", EXACT).reset(start).ranges[sensor]
    assert heard == pytest.approx(max(expected, NOMAD.sonar.min_range))


def standing(robot, world, steps=2000):
    backend = make_backend("kinematic", robot)
    backend.reset(Start(world, Pose(0, 0, 0), 0))
    return np.array([backend.step(0, 0).ranges for _ in range(steps)])


@pytest.mark.parametrize("distance", [1, 5])
def test_noise_is_one_percent_of_the_range_and_fresh_each_time(distance):
    unrounded = NOMAD.but(sonar={"resolution": 0})
    heard = standing(unrounded, wall_at(distance + NOMAD.radius))[:, 0] / distance
    assert heard.mean() == pytest.approx(1, abs=0.001)
    assert heard.std() == pytest.approx(0.01, rel=0.06)
    assert abs(np.corrcoef(heard[1:], heard[:-1])[0, 1]) < 0.08


def test_readings_are_whole_inches_within_the_span_and_silence_stays_exact():
    heard = standing(NOMAD, wall_at(3), 200)
    assert heard[:, 0] / 0.0254 == pytest.approx(np.round(heard[:, 0] / 0.0254))
    assert len(set(heard[:, 0])) > 3
    assert (heard[:, 8] == SILENCE).all()
    assert (standing(NOMAD, wall_at(0.3), 50)[:, 0] == NOMAD.sonar.min_range).all()
    assert standing(NOMAD, wall_at(SILENCE + 0.25), 50).max() == SILENCE
