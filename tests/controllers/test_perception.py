import math
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym import WallSetup, load_robot
from sonargym.compiled import new_record
from sonargym.controllers.perception.lines import LINE, MAX_LINES, POINT, fit, normal_form, split_and_merge
from sonargym.controllers.perception.outline import OUTLINE, roll_ball
from sonargym.controllers.perception.points import POINT as WALL_POINT
from sonargym.controllers.perception.scan import build_scan
from sonargym.controllers.perception.senses import (
    INPUT_HIGH,
    INPUT_LOW,
    PerceptionSettings,
    build_senses,
    local_map,
    perceive,
)
from sonargym.controllers.perception.spots import MAX_SPOTS
from sonargym.controllers.perception.trail import TRAIL
from sonargym.envs.wall_following import WallFollowingEnv
from sonargym.plane import Pose
from sonargym.worlds.world import Shape, World

RECORDING = Path(__file__).parents[3] / "shared/data/sonar/scitos_g5_24.csv"
UNSHAPED = {"lookahead": 0, "overhang": 0, "blind_overhang": 0, "widening": 0}
HALL = shapely.box(0, 0, 20, 10)
seeded = settings(derandomize=True, deadline=None, max_examples=25)


def drive_straight(outline, pose, steps, material="plaster", side="right", seed=0, obstacles=(), **perception):
    """The senses, and the true pose, after driving straight on."""
    world = World("test", Shape(outline, material), obstacles, Pose(*pose))
    env = WallFollowingEnv(world, backend="kinematic", side=side)
    senses = build_senses(env.setup, PerceptionSettings(**perception))
    observation, info = env.reset(seed=seed, options={"pose": pose})
    perceive(senses, observation)
    for _ in range(steps):
        observation, *_, info = env.step(np.array([1.0, 0.0]))
        perceive(senses, observation)
    return senses, info["pose"]


def points_of(coordinates):
    points = np.zeros(len(coordinates), POINT)
    points["x"], points["y"] = np.transpose(coordinates)
    return points


@seeded
@given(st.floats(-math.pi, math.pi), st.floats(0.2, 5), st.integers(2, 12))
def test_eqs_6_and_7_find_any_line(angle, distance, count):
    along = np.linspace(-1, 2, count)[:, None] * (-math.sin(angle), math.cos(angle))
    line = np.zeros(1, LINE)[0]
    fit(points_of(along + distance * np.array([math.cos(angle), math.sin(angle)])), 0, count, line)
    found_angle, found_distance = normal_form(line)
    assert found_distance * np.exp(1j * found_angle) == pytest.approx(distance * np.exp(1j * angle), abs=1e-6)


def test_split_and_merge_cuts_a_scan_at_its_corner():
    points = points_of([(0, 0), (0.3, 0.01), (0.6, 0), (0.9, 0), (0.9, 0.3), (0.9, 0.6)])
    assert split_and_merge(points, 0, 6, 0.05) == 4
    assert split_and_merge(points, 4, 6, 0.05) == 6


@pytest.mark.parametrize("material", ["brick", "plaster", "wood", "glass"])
@pytest.mark.parametrize("degrees", [-10, 0, 7])
def test_cones_know_a_straight_wall(material, degrees):
    senses, (_, y, _) = drive_straight(HALL, (5, 1.0, math.radians(degrees)), 8, material, **UNSHAPED)
    assert senses.wall_view["right"] == pytest.approx(y - 0.265, abs=0.025)
    assert math.degrees(senses.wall_view["angle"]) == pytest.approx(-degrees, abs=2.5)


def test_lines_know_a_straight_wall_roughly():
    senses, _ = drive_straight(HALL, (5, 0.775, 0), 10, kind="lines")
    assert abs(math.degrees(senses.wall_view["angle"])) < 10
    assert senses.wall_view["right"] == pytest.approx(0.51, abs=0.06)


def test_dq_is_the_left_distance_over_the_right():
    senses, _ = drive_straight(shapely.box(0, 0, 20, 1.4), (5, 0.6, 0), 8, **UNSHAPED)
    assert senses.inputs[0, 1] == pytest.approx((0.8 - 0.265) / (0.6 - 0.265), abs=0.15)


def test_a_passage_is_shown_wider_so_that_its_right_lane_is_at_the_wall_distance():
    senses, _ = drive_straight(shapely.box(0, 0, 20, 1.4), (5, 0.7 - 0.17, 0), 8)
    assert senses.inputs[0, 0] == pytest.approx(1, abs=0.08)


def test_table_legs_are_placed_better_than_their_cones_are_wide():
    legs = shapely.points([(7, 1.0), (7.7, 1.0), (7, 3.2), (8.5, 3.1)])
    obstacles = tuple(Shape(leg.buffer(0.05), "plaster") for leg in legs)
    senses, (x, y, _) = drive_straight(shapely.box(0, -9, 20, 12), (4, 2, 0), 26, obstacles=obstacles)
    spots = shapely.points(local_map(senses)[:-1].mean(axis=1) + np.array([x, y]))
    apart = shapely.distance(legs[:, None], spots) - 0.05
    assert apart.min(axis=1).max() < 0.07 and np.median(apart.min(axis=0)) < 0.08


@pytest.mark.parametrize("cone_deg", [25, 0])
def test_what_has_moved_away_is_forgotten(cone_deg):
    senses = build_senses(WallSetup.of(load_robot("nomad200").but(sonar={"cone_deg": cone_deg})), PerceptionSettings())
    scan = np.append(np.full(16, 6.47), (0.01, 0.001, 0, 0)).astype(np.float32)
    for front, is_blocked in ((0.5, True), (6.47, False)):
        scan[0] = front
        for _ in range(10):
            perceive(senses, scan)
        assert (senses.wall_view["room"] < 0.5) == is_blocked


@seeded
@given(st.floats(0.2, 2.0).filter(lambda gap: abs(gap - 1.1) > 0.01), st.floats(-math.pi, math.pi))
def test_the_ball_bridges_just_the_openings_that_are_narrower_than_itself(gap, heading):
    turn, frame, outline = np.exp(1j * heading), build_scan(WallSetup.of()).frame, new_record(OUTLINE)
    points = np.zeros(12, WALL_POINT)
    points["at"] = turn * (np.append(np.arange(6) / 10, 0.5 + gap + np.arange(6) / 10) - 0.775j)
    frame["cos"], frame["sin"] = turn.real, turn.imag
    outline["ball"], outline["anchor"] = 1.1, points["at"][0]
    roll_ball(frame, points, new_record(TRAIL), outline)
    assert (points["at"][-1] in outline["contacts"]["at"][: outline["count"]]) == (gap < 1.1)


def test_the_left_wall_looks_like_the_right():
    senses, _ = drive_straight(HALL, (15, 1.0, math.pi + 0.1), 8, side="left", **UNSHAPED)
    assert math.degrees(senses.wall_view["angle"]) == pytest.approx(5.7, abs=2.5)
    assert (local_map(senses)[..., 1] > 0).all()


def test_a_wall_ahead_is_rounded_before_it_is_the_nearest():
    senses, (x, _, _) = drive_straight(HALL, (15.5, 0.775, 0), 18)
    assert 20 - x > 1.0
    assert math.degrees(senses.wall_view["angle"]) > 20


def test_a_passage_is_not_closed_by_rounding():
    island = (Shape(shapely.box(8, 1.2, 11, 3), "plaster"),)
    for steps in range(15, 30, 2):
        senses, _ = drive_straight(HALL, (3, 0.65, 0), steps, obstacles=island)
        assert abs(math.degrees(senses.wall_view["angle"])) < 8


def test_a_silent_corner_is_remembered():
    outline = HALL.union(shapely.box(8, -5, 20, 1))
    senses, (x, y, _) = drive_straight(outline, (5, 0.775, 0), 20, **UNSHAPED)
    assert x > 8.7  # both faces of the corner are now too oblique to echo
    assert senses.wall_view["right"] == pytest.approx(math.hypot(x - 8, y) - 0.265, abs=0.15)


@seeded
@given(st.integers(0, 10**6), st.sampled_from(["cones", "lines"]))
def test_any_scans_give_inputs_in_range_and_a_bounded_map(seed, kind):
    rng, senses = np.random.default_rng(seed), build_senses(WallSetup.of(), PerceptionSettings(kind=kind))
    for _ in range(60):
        ranges = rng.choice([0.0, 0.15, 6.47, *rng.uniform(0.15, 2.5, 5)], 16)
        perceive(senses, np.append(ranges, rng.uniform((0, 0, -0.05, -0.3), (0.61, 0.2, 0.05, 0.3))).astype("f4"))
        assert (senses.inputs >= INPUT_LOW).all() and (senses.inputs <= INPUT_HIGH).all()
    assert 0 < len(local_map(senses)) <= max(MAX_LINES, MAX_SPOTS + 1)


@pytest.mark.skipif(not RECORDING.exists(), reason="the recording is not here")
@pytest.mark.parametrize("kind", ["cones", "lines"])
def test_a_real_recording_without_odometry(kind):
    scans = np.loadtxt(RECORDING, delimiter=",", skiprows=1, usecols=range(24)).clip(0, 5)
    angles = (np.arange(1, 25) - 13) * 15.0
    robot = load_robot("nomad200").but(control_rate=9, sonar={"sensors": angles.tolist(), "max_range": 5})
    senses, distances = build_senses(WallSetup.of(robot, "left"), PerceptionSettings(kind=kind)), []
    for scan in scans:
        perceive(senses, np.append(scan, np.zeros(4)).astype(np.float32))
        assert np.isfinite(senses.inputs).all()
        distances.append(senses.wall_view["right"])
    echo = scans[:, (angles > 0) & (angles < 180)].min(axis=1)
    counted = (echo < 1) & (scans[:, np.abs(angles) <= 30].min(axis=1) > 1.5)
    assert np.mean(np.abs(distances - echo)[counted] < 0.1) >= 0.85
