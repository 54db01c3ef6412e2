import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym.worlds.movers import Mover
from sonargym.worlds.walls import cast
from sonargym.worlds.world import Shape, World

ROOM = Shape(shapely.box(-10, -10, 10, 10), "plaster")


def walker(path, **timing):
    return Mover.along(path, radius=0.2, material="brick", **timing)


@pytest.mark.parametrize(
    ("timing", "places"),
    [
        ({"speed": 1}, {0: (0, 0), 5: (3, 2), 1e6: (3, 4)}),
        ({"speed": 1, "repeat": "loop"}, {9.5: (1.5, 2), 12: (0, 0), 13: (1, 0)}),
        ({"speed": 1, "repeat": "back-and-forth"}, {8: (3, 3), 14: (0, 0), 15: (1, 0)}),
        ({"times": [2, 3, 7]}, {1: (0, 0), 2.5: (1.5, 0), 4: (3, 1), 9: (3, 4)}),
    ],
)
def test_a_mover_keeps_its_timetable(timing, places):
    movers = (walker([(9, 9), (8, 8)], speed=2), walker([(0, 0), (3, 0), (3, 4)], **timing))
    world = World("room", ROOM, movers=movers)
    for time, place in places.items():
        disc = world.discs_at(time)[1]
        assert (disc.x, disc.y) == pytest.approx(place)
        assert (disc.radius, disc.material) == (0.2, "brick")


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6), st.integers(2, 40), st.floats(0, 200))
def test_a_timed_path_is_linear_interpolation(seed, count, time):
    rng = np.random.default_rng(seed)
    path = rng.uniform(-5, 5, (count, 2))
    times = rng.uniform(1, 5, count).cumsum()
    (disc,) = World("room", ROOM, movers=(walker(path, times=times),)).discs_at(time)
    assert disc[:2] == pytest.approx([np.interp(time, times, axis) for axis in path.T])


def test_a_path_is_no_wall():
    world = World("room", ROOM, movers=(walker([(1, -5), (1, 5)], speed=1, repeat="loop"),))
    assert cast(world.walls, 0.0, 0.0, 1.0, 0.0, 50.0)[0] == pytest.approx(10)
