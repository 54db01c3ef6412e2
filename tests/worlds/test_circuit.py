import math

import numpy as np
import pytest
import shapely

from sonargym import InputError, load_world
from sonargym.worlds.circuit import SPACING, circuits
from sonargym.worlds.scale import NOMAD_SCALE, Scale
from sonargym.worlds.world import Shape, World, circle


def room(width, height, *obstacles):
    return World(
        "room",
        Shape(shapely.box(0, 0, width, height), "brick"),
        tuple(Shape(o, "wood") for o in obstacles),
    )


@pytest.mark.parametrize("name", ["A", "C", "E", "office"])
def test_a_circuit_runs_half_a_metre_from_the_wall_on_its_right(name):
    world = load_world(name)
    points, length = circuits(world, NOMAD_SCALE).nearest(*world.start[:2])
    steps = np.roll(points, -1, axis=0) - points
    assert np.hypot(*steps.T).max() <= SPACING + 1e-9 and np.hypot(*steps.T).sum() == pytest.approx(
        length, rel=0.01
    )
    assert shapely.distance(world.free_space.boundary, shapely.points(points)) == pytest.approx(
        0.5, abs=0.005
    )
    to_the_right = points + 0.5 * steps[:, ::-1] * (1, -1) / np.hypot(*steps.T)[:, None]
    assert (
        np.median(shapely.distance(world.free_space.boundary, shapely.points(to_the_right))) < 1e-6
    )


@pytest.mark.parametrize(("width", "enters"), [(0.95, False), (1.05, True)])
def test_it_enters_only_passages_wider_than_a_metre(width, enters):
    points = circuits(room(9, 4, shapely.box(4, width, 9, 4)), NOMAD_SCALE).nearest(1, 1).points
    assert (points[:, 0].max() > 8) == enters


def test_the_ring_nearest_the_start_is_chosen():
    rings = circuits(room(10, 8, circle(5, 4, 1)), NOMAD_SCALE)
    assert rings.nearest(1, 1).length == pytest.approx(32)
    assert rings.nearest(5, 2.2).length == pytest.approx(3 * math.pi, rel=0.01)


def test_it_scales_with_the_robot():
    with pytest.raises(InputError, match="nowhere wider than 1 m"):
        circuits(room(0.9, 0.9), NOMAD_SCALE)
    assert circuits(room(0.9, 0.9), Scale.of(0.0265, 0.051)).nearest(
        0.1, 0.1
    ).length == pytest.approx(3.2)


def test_a_missing_start_is_found_beside_the_longest_wall():
    x, y, heading = room(4, 9).start_beside_wall(0.265, 0.775)
    assert (x, y, heading) in (
        pytest.approx((3.225, 4.5, math.pi / 2)),
        pytest.approx((0.775, 4.5, -math.pi / 2)),
    )
    with pytest.raises(InputError, match="no room"):
        room(0.5, 0.5).start_beside_wall(0.265, 0.775)
