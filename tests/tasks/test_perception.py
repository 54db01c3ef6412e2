import math
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym import Mover, WallSetup, evaluate, load_robot
from sonargym.envs.wall_following import WallFollowingEnv
from sonargym.plane import Pose
from sonargym.tasks.wall.perception.echo_map import MAX_ECHOES
from sonargym.tasks.wall.perception.inputs import INPUT_BOUNDS
from sonargym.tasks.wall.perception.lane import Turning, ball_factor, find_lane
from sonargym.tasks.wall.perception.lines import Line, Point, fit, normal_form, split_and_merge
from sonargym.tasks.wall.perception.settings import VERSIONS, WallPerceptionSettings
from sonargym.tasks.wall.perception.wall_line import MAX_LINE_POINTS
from sonargym.worlds.world import Shape, World

RECORDING = Path(__file__).parents[3] / "shared/data/sonar/scitos_g5_24.csv"
HALL = shapely.box(0, 0, 20, 10)
seeded = settings(derandomize=True, deadline=None, max_examples=25)


def build_perception(task, settings):
    return task.perception(settings)


def drive_straight(
    outline, pose, steps, material="plaster", side="right", seed=0, obstacles=(), **changes
):
    """The perception, and the true pose, after driving straight on."""
    world = World("test", Shape(outline, material), obstacles, Pose(*pose))
    env = WallFollowingEnv(world, backend="kinematic", side=side)
    perception = build_perception(env.setup, WallPerceptionSettings(**changes))
    observation, info = env.reset(seed=seed, options={"pose": pose})
    perception.update(observation)
    for _ in range(steps):
        observation, *_, info = env.step(np.array([1.0, 0.0]))
        perception.update(observation)
    return perception, info["pose"]


def view(perception):
    return perception.state["wall"]


def points_of(coordinates):
    points = Point.array(len(coordinates))
    points["x"], points["y"] = np.transpose(coordinates)
    return points


@seeded
@given(st.floats(-math.pi, math.pi), st.floats(0.2, 5), st.integers(2, 12))
def test_eqs_6_and_7_find_any_line(angle, distance, count):
    along = np.linspace(-1, 2, count)[:, None] * (-math.sin(angle), math.cos(angle))
    line = Line.new()
    fit(points_of(along + distance * np.array([math.cos(angle), math.sin(angle)])), 0, count, line)
    found_angle, found_distance = normal_form(line)
    assert found_distance * np.exp(1j * found_angle) == pytest.approx(
        distance * np.exp(1j * angle), abs=1e-6
    )


def test_split_and_merge_cuts_a_scan_at_its_corner():
    points = points_of([(0, 0), (0.3, 0.01), (0.6, 0), (0.9, 0), (0.9, 0.3), (0.9, 0.6)])
    assert split_and_merge(points, 0, 6, 0.05) == 4
    assert split_and_merge(points, 4, 6, 0.05) == 6


@pytest.mark.parametrize("material", ["brick", "plaster", "wood", "glass"])
@pytest.mark.parametrize("degrees", [-10, 0, 7])
def test_cones_know_a_straight_wall(material, degrees):
    perception, (_, y, _) = drive_straight(
        HALL, (5, 1.0, math.radians(degrees)), 8, material, lookahead=0
    )
    assert view(perception)["right"] == pytest.approx(y - 0.265, abs=0.025)
    assert math.degrees(view(perception)["angle"]) == pytest.approx(-degrees, abs=3)


def test_lines_know_a_straight_wall_roughly():
    perception, _ = drive_straight(HALL, (5, 0.775, 0), 10, kind="lines")
    assert abs(math.degrees(view(perception)["angle"])) < 10
    assert view(perception)["right"] == pytest.approx(0.51, abs=0.06)


def test_dq_is_the_left_distance_over_the_right():
    perception, _ = drive_straight(shapely.box(0, 0, 20, 1.8), (5, 0.8, 0), 8)
    assert perception.inputs[1] == pytest.approx((1.0 - 0.265) / (0.8 - 0.265), abs=0.15)


def test_the_middle_of_a_narrow_passage_is_shown_at_the_wall_distance():
    perception, _ = drive_straight(shapely.box(0, 0, 20, 1.4), (5, 0.7, 0), 8)
    assert perception.inputs[0] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("cone_deg", [25, 0])
def test_what_has_moved_away_is_forgotten_on_coming_nearer(cone_deg):
    perception = build_perception(
        WallSetup.of(load_robot("nomad200").but(sonar={"cone_deg": cone_deg})),
        WallPerceptionSettings(),
    )
    scan = np.append(np.full(16, 6.47), (0.3, 0.1, 0, 0)).astype(np.float32)
    perception.update(np.append(1.0, scan[1:]).astype(np.float32))
    found = []
    for _ in range(5):
        perception.update(scan)
        found.append(view(perception)["found"])
    assert found == [True, True, True, False, False]


@pytest.mark.parametrize(
    "path", [[(5, 1.2), (5, 15)], [(4.5, 0.9), (4.5, -3)], [(6, 1.7), (2, 1.7), (-1, 1.7)]]
)
def test_the_robot_does_not_go_on_circling_where_someone_stood(path):
    times = [4, *(5 + 3 * np.arange(1, len(path)))]
    person = Mover.along(path, radius=0.2, material="plaster", times=times)
    world = World(
        "room",
        Shape(shapely.box(0, 0, 12, 14), "plaster"),
        start=Pose(1, 0.775, 0),
        movers=(person,),
    )
    (row,) = evaluate("wall", world, runs=5, backend="kinematic").results
    assert row["completed"] == 5 and row["time_s"] < 125


def lane_direction(points, heading=0.0, factor=1.0):
    """Of the lane of a robot at the origin with that heading, for points in its own frame."""
    perception, turn = (
        build_perception(WallSetup.of(), WallPerceptionSettings(passage=1.1)),
        np.exp(1j * heading),
    )
    state, points = perception.state, turn * np.array(points, complex)
    found = find_lane(
        perception.scan.estimate, state["wanted"], state, points, -0.775j * turn, factor
    )
    return np.angle(found[1] / turn, deg=True)


@seeded
@given(
    st.floats(0.6, 1.6).filter(lambda width: abs(width - 1.1) > 0.01), st.floats(-math.pi, math.pi)
)
def test_the_lane_goes_through_just_the_openings_that_are_wider_than_the_ball(width, heading):
    wall, post = np.arange(-5, 30) / 10 - 0.775j, 0.9 + (width - 0.775) * 1j
    assert (lane_direction([*wall, post], heading) > 20) == (width < 1.1)


def factor_after(turns, speed):
    """On the ball, after that many turns to the left at 45°/s and that speed."""
    perception = build_perception(WallSetup.of(), WallPerceptionSettings())
    estimate = perception.scan.estimate
    estimate["speed"] = speed
    turning = Turning.new()
    for heading in np.linspace(0, 2 * math.pi * turns, round(24 * abs(turns))):
        estimate["heading"] = heading
        factor = ball_factor(estimate, perception.state["wanted"], turning)
    return factor


def test_a_robot_that_has_gone_round_an_island_bridges_a_wider_opening():
    points = [*(np.arange(-5, 30) / 10 - 0.775j), 0.9 + (1.3 - 0.775) * 1j]
    before, after = (lane_direction(points, factor=factor_after(-n, 0.6)) for n in (1, 1.25))
    assert before < 20 < after


def test_a_robot_that_circles_in_a_pocket_takes_a_narrower_opening():
    points = [*(np.arange(-5, 30) / 10 - 0.775j), 0.9 + (0.95 - 0.775) * 1j]
    before, after = (lane_direction(points, factor=factor_after(n, 0.2)) for n in (0.5, 1))
    assert after < 20 < before
    assert factor_after(1, 0.6) == 1


@pytest.mark.parametrize(
    ("kind", "version", "inputs"), [("cones", 2, [0.777, 2, 36.936]), ("lines", 1, [0.956, 2, 2.1])]
)
def test_a_change_of_perception_raises_its_version(kind, version, inputs):
    """Stored rules were tuned to these inputs. If they change, raise the version and retrain."""
    perception, _ = drive_straight(HALL, (15.5, 0.9, -0.04), 17, kind=kind)
    assert VERSIONS[kind] == version and perception.inputs[:3] == pytest.approx(inputs, abs=1e-3)


def test_the_left_wall_looks_like_the_right():
    perception, _ = drive_straight(HALL, (15, 1.0, math.pi + 0.1), 8, side="left", lookahead=0)
    assert math.degrees(view(perception)["angle"]) == pytest.approx(5.7, abs=2.5)
    assert np.median(perception.local_map()[..., 1]) == pytest.approx(0.9, abs=0.15)


def test_the_lane_bends_at_a_wall_ahead_before_it_is_the_nearest():
    perception, (x, _, _) = drive_straight(HALL, (15.5, 0.775, 0), 18)
    assert 20 - x > 1.0
    assert math.degrees(view(perception)["angle"]) > 20


def test_the_lane_leads_into_a_passage():
    island = (Shape(shapely.box(8, 1.2, 11, 3), "plaster"),)
    for steps in range(15, 30, 2):
        perception, _ = drive_straight(HALL, (3, 0.65, 0), steps, obstacles=island)
        assert abs(math.degrees(view(perception)["angle"])) < 25


def test_a_corner_is_remembered():
    outline = HALL.union(shapely.box(8, -5, 20, 1))
    perception, (x, y, _) = drive_straight(outline, (5, 0.775, 0), 20, lookahead=0)
    assert (
        x > 8.7
    )  # the corner is now out of the edge range, and both its faces are too oblique to echo
    assert view(perception)["right"] == pytest.approx(math.hypot(x - 8, y) - 0.265, abs=0.15)


@seeded
@given(st.integers(0, 10**6), st.sampled_from(["cones", "lines"]))
def test_any_scans_give_inputs_in_range_and_a_bounded_map(seed, kind):
    rng, perception = (
        np.random.default_rng(seed),
        build_perception(WallSetup.of(), WallPerceptionSettings(kind=kind)),
    )
    for _ in range(60):
        ranges = rng.choice([0.0, 0.15, 6.47, *rng.uniform(0.15, 2.5, 5)], 16)
        perception.update(
            np.append(ranges, rng.uniform((0, 0, -0.05, -0.3), (0.61, 0.2, 0.05, 0.3))).astype(
                "f4"
            ),
        )
        assert np.array_equal(
            perception.inputs[:4], perception.inputs[:4].clip(*np.transpose(INPUT_BOUNDS))
        )
    assert 0 < len(perception.local_map()) <= MAX_ECHOES + MAX_LINE_POINTS


@pytest.mark.skipif(not RECORDING.exists(), reason="the recording is not here")
@pytest.mark.parametrize("kind", ["cones", "lines"])
def test_a_real_recording_without_odometry(kind):
    scans = np.loadtxt(RECORDING, delimiter=",", skiprows=1, usecols=range(24)).clip(0, 5)
    angles = (np.arange(1, 25) - 13) * 15.0
    robot = load_robot("nomad200").but(
        control_rate=9, sonar={"sensors": angles.tolist(), "max_range": 5}
    )
    perception, distances = (
        build_perception(WallSetup.of(robot, "left"), WallPerceptionSettings(kind=kind)),
        [],
    )
    for scan in scans:
        perception.update(np.append(scan, np.zeros(4)).astype(np.float32))
        assert np.isfinite(perception.inputs).all()
        distances.append(view(perception)["right"])
    echo = scans[:, (angles > 0) & (angles < 180)].min(axis=1)
    counted = (echo < 1) & (scans[:, np.abs(angles) <= 30].min(axis=1) > 1.5)
    assert np.mean(np.abs(distances - echo)[counted] < 0.1) >= 0.85
