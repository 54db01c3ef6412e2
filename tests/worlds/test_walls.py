import math

import numpy as np
import pytest
import shapely
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sonargym import load_world
from sonargym.worlds.walls import cast, distance_to_walls, distance_within, nearest
from sonargym.worlds.world import Shape, World, circle

ROUND_HALL = World(
    "round",
    Shape(circle(0, 0, 9), "brick"),
    tuple(Shape(circle(x, x / 3, 0.3), "wood") for x in (-5, 1, 6)),
)
WORLDS = [*map(load_world, ("B", "office", "three-goals", "generated-5")), ROUND_HALL]
ANGLES = st.floats(-math.pi, math.pi) | st.sampled_from(np.radians(np.arange(0, 360, 45)).tolist())
LAWS = settings(max_examples=300, derandomize=True, deadline=None, database=None)


def free_point(world, seed):
    rng = np.random.default_rng(seed)
    left, bottom, right, top = world.free_space.bounds
    while True:
        point = rng.uniform((left, bottom), (right, top))
        if world.clearance(*point) > 0:
            return point


@LAWS
@given(st.sampled_from(WORLDS), st.integers(0, 10**6), ANGLES, st.floats(0.1, 30))
def test_cast_finds_the_first_crossing(world, seed, angle, limit):
    origin = free_point(world, seed)
    direction = np.array([math.cos(angle), math.sin(angle)])
    ray = shapely.LineString([origin, origin + limit * direction])
    crossings = ray.intersection(world.free_space.boundary)
    distance, segment = cast(world.walls, *origin, *direction, limit)
    assert (segment < 0) == crossings.is_empty
    assert distance == pytest.approx(
        limit if segment < 0 else crossings.distance(shapely.Point(origin))
    )


@LAWS
@given(st.sampled_from(WORLDS), st.integers(0, 10**6), ANGLES)
def test_nearest_finds_the_nearest_wall_in_a_half_plane(world, seed, angle):
    origin = free_point(world, seed)
    side = np.array([math.cos(angle), math.sin(angle)])
    along = side[::-1] * (1, -1)
    half = shapely.Polygon(origin + 100 * np.array([along, along + side, side - along, -along]))
    found = nearest(world.walls, *origin, *side)
    expected = half.intersection(world.free_space.boundary).distance(shapely.Point(origin))
    assert math.hypot(*found) == pytest.approx(expected)
    assert np.dot(found, side) >= -1e-9


@LAWS
@given(st.sampled_from(WORLDS), st.floats(-30, 40), st.floats(-30, 40))
def test_the_distance_to_walls_holds_inside_and_far_outside(world, x, y):
    assert distance_to_walls(world.walls, x, y) == pytest.approx(
        abs(world.clearance(x, y)), abs=1e-9
    )


@LAWS
@given(st.sampled_from(WORLDS), st.floats(-10, 20), st.floats(-10, 20), st.floats(0.01, 8))
def test_the_distance_within_a_limit_is_the_distance_or_infinite(world, x, y, limit):
    distance = abs(world.clearance(x, y))
    assume(abs(distance - limit) > 1e-9)
    expected = distance if distance < limit else math.inf
    assert distance_within(world.walls, x, y, limit) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("world", [WORLDS[0], ROUND_HALL], ids=["B", "round"])
def test_no_ray_slips_out_through_a_corner(world):
    origin = np.array([5.0, 4.0])
    for corner in world.edges[:, 0]:
        direction = (corner - origin) / math.dist(corner, origin)
        assert cast(world.walls, *origin, *direction, 100.0)[1] >= 0
