from dataclasses import replace

import pytest
import shapely

from sonargym import WallSetup, evaluate, load_robot, load_world
from sonargym.envs.wall_following import wall_start
from sonargym.evaluation.wall_trial import is_alongside
from sonargym.plane import Pose
from sonargym.worlds.circuit import circuits
from sonargym.worlds.world import Shape, World

ROOM = World("room", Shape(shapely.box(0, 0, 10, 6), "brick"))


def laps(world, agent="pid", **settings):
    (result,) = evaluate(agent, [world], runs=2, backend="kinematic", **settings).results
    return result


@pytest.mark.parametrize("side", ["right", "left"])
def test_a_lap_from_the_middle_of_a_room_begins_at_the_wall(side):
    result = laps(replace(ROOM, start=Pose(5, 3, 1.0)), side=side)
    assert result["completed"] == 2
    assert 1 < result["time_s"] / laps(ROOM, side=side)["time_s"] < 1.5


def test_a_small_robot_laps_from_a_start_that_was_placed_for_the_nomad():
    small = load_robot("nomad200").but(
        radius=0.075, wall_distance=0.12, max_speed=0.2, max_turn_rate_deg=90, sonar={"min_range": 0.02}
    )
    assert laps("B", robot=small)["completed"] == 2


def test_circling_in_the_open_is_no_lap():
    assert laps(replace(ROOM, start=Pose(5, 2, 0)), lambda observation: (1.0, 1.0))["completed"] == 0


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("name", [*"ABCDEF", "office", "generated-0", "roomy-0"])
def test_our_own_starts_keep_their_line(name, side):
    setup, world = WallSetup.of(side=side), load_world(name)
    start = wall_start(world, setup)
    circuit = circuits(world, setup.scale).nearest(start.x, start.y)
    assert is_alongside(circuit, setup, start)
    assert not is_alongside(circuit, setup, start._replace(heading=start.heading + 1.0))
