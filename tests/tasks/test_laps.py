import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym import WallSetup, generate_world
from sonargym.plane import Pose
from sonargym.tasks.track import OUTCOMES, RUNNING
from sonargym.tasks.wall.following import follows_wall
from sonargym.worlds.circuit import circuits
from sonargym.worlds.world import Shape, World

SETUP = WallSetup.of()
ROOM = World("room", Shape(shapely.box(0, 0, 10, 6), "plaster"))
ROUND_THE_ROOM = [(2, 0.8), (9.2, 0.8), (9.2, 5.2), (0.8, 5.2), (0.8, 0.8), (2.5, 0.8)]


def poses_along(corners, stride=0.2):
    line = shapely.LineString(corners)
    points = shapely.get_coordinates(line.interpolate(np.arange(0, line.length, stride)))
    headings = np.angle(np.diff(points, axis=0) @ (1, 1j))
    return np.column_stack([points[:-1], headings])


def track_of(poses):
    return np.column_stack([np.arange(len(poses)) / 3, poses, np.zeros(len(poses))])


def verdict(world, poses, bump_at=None):
    start = Pose(*poses[0].tolist())
    episode = SETUP.episode(world, start)
    episode.begin(start, start)
    track = track_of(poses)
    for step in range(1, len(poses)):
        outcome = episode.judge(track[: step + 1], step == bump_at)
        if outcome != RUNNING:
            return OUTCOMES[outcome], step
    return "running", len(poses)


def follows(poses):
    episode = SETUP.but(seconds=len(poses) / 3).episode(ROOM, Pose(2.0, 0.8, 0.0))
    return follows_wall(episode.state, episode.walls, track_of(poses), episode.passed)


def test_a_lap_ends_at_the_start_line():
    poses = poses_along(ROUND_THE_ROOM)
    outcome, step = verdict(ROOM, poses)
    assert outcome == "completed" and poses[step - 1, 0] < 2 <= poses[step, 0]


def test_contact_ends_a_run():
    assert verdict(ROOM, poses_along(ROUND_THE_ROOM), bump_at=30) == ("collision", 30)


def test_skipping_a_passage_is_no_lap_but_skipping_a_gap_is():
    for width, expected in ((1.2, "running"), (0.8, "completed")):
        outline = ROOM.boundary.outline.union(shapely.box(5, -3, 5 + width, 1))
        assert (
            verdict(World("", Shape(outline, "plaster")), poses_along(ROUND_THE_ROOM))[0]
            == expected
        )


def test_crossing_the_line_backwards_or_far_from_the_start_is_no_lap():
    backwards = poses_along(ROUND_THE_ROOM[::-1])
    backwards[0, 2] = 0
    assert verdict(ROOM, backwards)[0] == "running"
    assert (
        verdict(ROOM, poses_along([*ROUND_THE_ROOM[:4], (0.8, 0.8), (1.5, 2.0), (3, 2.0)]))[0]
        == "running"
    )


def test_standing_still_is_a_stall_after_15_seconds():
    assert verdict(ROOM, np.tile((2, 0.8, 0.0), (100, 1))) == ("stall", 45)


@pytest.mark.parametrize(("radius", "outcome"), [(0.24, "stall"), (0.26, "running")])
def test_coming_back_to_a_place_is_a_stall_only_without_having_left_it(radius, outcome):
    angles = np.arange(100) * 2 * np.pi / 45  # once round in 15 s
    poses = np.column_stack([2 + radius * np.cos(angles), 2 + radius * np.sin(angles), angles])
    assert verdict(ROOM, poses)[0] == outcome


def test_a_slow_run_times_out_after_four_circuits_at_top_speed():
    assert verdict(ROOM, poses_along(ROUND_THE_ROOM, 0.03)) == (
        "timeout",
        math.ceil(4 * 28 / 0.61 * 3),
    )


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.integers(0, 1000), st.sampled_from(["right", "left"]))
def test_metrics_agree_with_shapely(seed, side):
    world, setup, rng = generate_world(seed), WallSetup.of(side=side), np.random.default_rng(seed)
    points = circuits(world, setup.scale).nearest(*world.start[:2]).points[::40]
    speeds = rng.uniform(0, 0.6, len(points))
    track = np.column_stack(
        [np.arange(len(points)) / 3, points, rng.uniform(-3, 3, len(points)), speeds]
    )
    walls, distances, errors = world.free_space.boundary, [], []
    for _, x, y, heading, _ in track:
        here, ahead = complex(x, y), 100 * np.exp(1j * heading)
        aside = -1j * setup.mirror * ahead
        half = shapely.Polygon(
            [
                (z.real, z.imag)
                for z in here + np.array([ahead, ahead + aside, aside - ahead, -ahead])
            ]
        )
        ray = shapely.LineString([(x, y), ((here - aside).real, (here - aside).imag)])
        distance, opposite = (
            walls.intersection(part).distance(shapely.Point(x, y)) - 0.265 for part in (half, ray)
        )
        distances.append(distance)
        errors.append(abs(distance - min(0.51, (distance + opposite) / 2)))
    clearance = shapely.distance(walls, shapely.points(points)).min() - 0.265
    expected = 100 * np.array(
        [np.mean(distances), np.mean(errors), speeds.mean(), abs(np.diff(speeds)).mean(), clearance]
    )
    assert tuple(setup.measure(world, track).values()) == pytest.approx(
        (*expected, track[-1, 0]), abs=1e-6
    )


def test_laps_follow_the_wall_but_circles_and_the_wrong_side_do_not():
    assert follows(poses_along(ROUND_THE_ROOM[:-1] * 3))
    assert not follows(poses_along(ROUND_THE_ROOM[::-1]))
    for radius in (0.15, 0.3, 0.4, 0.8):
        angles = np.arange(0, 40, 0.05 / radius)
        circles = np.column_stack(
            [5 + radius * np.sin(angles), 0.4 + radius * (1 - np.cos(angles)), angles]
        )
        assert not follows(circles)
