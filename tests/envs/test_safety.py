"""The safety filter: behind an env, a vector env, and an evaluation."""

import copy
import json
import math
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
import shapely
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym import InputError, Mover, evaluate, load_robot, load_world, with_safety
from sonargym.envs.goal_seeking import GoalSeekingEnv
from sonargym.envs.wall_following import WallFollowingEnv
from sonargym.plane import Pose
from sonargym.worlds.world import Shape, World

NOMAD = load_robot("nomad200")
ROOM = World("room", Shape(shapely.box(0, 0, 9, 7), "plaster"), start=Pose(2, 3.5, 0))
WALL = "sonargym:sonargym/WallFollowing-v0"
GOAL = "sonargym:sonargym/GoalSeeking-v0"


def drive(env, turns, seed=0):
    """The infos of a run at full throttle."""
    env.reset(seed=seed)
    return [env.step(np.array([1.0, turn]))[4] for turn in turns]


def safe(world=ROOM, **options):
    return with_safety(WallFollowingEnv(world, backend="kinematic", **options))


@settings(derandomize=True, deadline=None, database=None, max_examples=20)
@given(st.sampled_from(["generated", "furnished"]), st.integers(0, 10**6))
def test_a_reckless_agent_touches_nothing_and_keeps_moving(family, seed):
    infos = drive(safe(f"{family}-{seed}"), np.random.default_rng(seed).uniform(-1, 1, 360), seed)
    assert not any(info["bumper"] for info in infos)
    assert np.mean([info["speed"] for info in infos]) > 0.15


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"latency": 0.5},
        {"steering_lag": 0.4},
        {"sonar": {"ring_time": 1.0}},
        {"control_rate": 20, "latency": 0.3},
    ],
)
def test_it_stops_short_of_a_wall_in_spite_of_delays_and_then_turns_away(changes):
    robot = NOMAD.but(**changes)
    infos = drive(safe(robot=robot), np.zeros(round(40 * robot.control_rate)))
    least = min(ROOM.clearance(*info["pose"][:2]) for info in infos) - robot.radius
    assert 0.04 < least < 0.25
    assert np.ptp([info["pose"][1] for info in infos]) > 1
    assert any(
        info["bumper"] for info in drive(WallFollowingEnv(ROOM, backend="kinematic"), np.zeros(60))
    )


def test_a_corner_that_slips_between_two_cones_is_remembered():
    wedge = Shape(shapely.Polygon([(5, 3.6), (6, 4.6), (6, 2.6)]), "glass")
    infos = drive(safe(replace(ROOM, obstacles=(wedge,)), noise=False), np.zeros(25))
    stop = next(info for info in infos[1:] if info["speed"] < 0.2)
    assert stop["ranges"][[15, 0, 1]].min() > 1 and not any(info["bumper"] for info in infos)


@pytest.mark.parametrize("heading", [0.0, math.pi])
@pytest.mark.parametrize("x", [2.0, 3.3, 4.7])
def test_a_wall_within_the_least_range_beside_it_bars_only_a_turn_towards_it(x, heading):
    env = safe(robot=NOMAD.but(sonar={"sensors": [0, 90, 270]}), noise=False)
    towards = -0.5 * math.cos(heading)
    for turn in (0.0, -towards, towards):
        env.reset(options={"pose": (x, NOMAD.radius + 0.1, heading)})
        assert env.step((1.0, turn))[4]["filtered"] == (turn == towards)


def test_safe_actions_pass_unchanged():
    turns = np.full(20, 0.3)
    plain, filtered = (
        drive(WallFollowingEnv(ROOM, backend="kinematic"), turns[:12]),
        drive(safe(), turns[:12]),
    )
    assert not any(info["filtered"] for info in filtered)
    assert (plain[-1]["pose"] == filtered[-1]["pose"]).all()


def test_it_never_outdrives_the_range_at_which_corners_are_heard():
    infos = drive(safe(robot=NOMAD.but(sonar={"edge_range": 0.5})), np.zeros(10))
    speed = infos[-1]["speed"]
    assert speed / 3 + speed**2 / (2 * 0.76) == pytest.approx(0.133, abs=0.005)


def test_it_allows_for_sensors_that_fire_seldom():
    speed = drive(safe(robot=NOMAD.but(sonar={"ring_time": 0.67})), np.zeros(10))[-1]["speed"]
    assert speed * (1 / 3 + 0.67) + speed**2 / (2 * 0.76) == pytest.approx(0.46, abs=0.005)


def test_hard_braking_lowers_the_top_speed_for_a_while():
    speeds = [info["speed"] for info in drive(safe(), np.zeros(300))]
    assert max(speeds[:30]) == pytest.approx(0.61) and max(speeds[150:]) == pytest.approx(
        0.7 * 0.61
    )


def test_it_waits_for_no_one_who_has_left():
    person = Mover.along([(4, 3.5), (4, 6.5)], radius=0.2, material="plaster", times=[3, 4])
    infos = drive(safe(replace(ROOM, movers=(person,))), np.zeros(30))
    assert not any(info["bumper"] for info in infos) and infos[-1]["speed"] > 0.3


def test_it_filters_goal_seeking_and_the_four_inputs_too():
    seeking = with_safety(GoalSeekingEnv(ROOM, goal=(0, 2), backend="kinematic"))
    for env in (seeking, safe(observation="wall")):
        infos = drive(env, np.zeros(100))
        assert any(info["filtered"] for info in infos) and not any(info["bumper"] for info in infos)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(
    ("name", "backend"), [(WALL, "kinematic"), (WALL, "bullet"), (GOAL, "kinematic")]
)
def test_a_vector_env_is_filtered_as_its_single_envs_are(name, backend, mode):
    options = {
        "world": "cluttered-1" if name == GOAL else "B",
        "backend": backend,
        "max_episode_steps": 60,
    }
    ours = with_safety(gymnasium.make_vec(name, 3, autoreset_mode=mode, **options))
    singles = [lambda: with_safety(gymnasium.make(name, **options))] * 3
    theirs = gymnasium.vector.SyncVectorEnv(singles, autoreset_mode=mode)
    assert (ours.reset(seed=1)[0] == theirs.reset(seed=1)[0]).all()
    filtered = 0
    for actions in np.random.default_rng(0).uniform((0.5, -1), (1, 0.5), (150, 3, 2)):
        asked = actions.copy()
        observations, *_, infos = ours.step(actions)
        assert (observations == theirs.step(asked)[0]).all() and (actions == asked).all()
        filtered += infos["filtered"].sum()
    assert filtered > 20
    ours.close()
    theirs.close()


def test_a_wrapped_env_is_a_sound_env_and_can_be_copied():
    env = with_safety(gymnasium.make(WALL, world=load_world("B"), backend="kinematic"))
    with pytest.warns(UserWarning, match="different from the unwrapped"):
        check_env(env, skip_render_check=True)
    drive(env, np.zeros(40))
    twin = copy.deepcopy(env)
    for _ in range(40):
        assert (env.step(np.array([1.0, 0.0]))[0] == twin.step(np.array([1.0, 0.0]))[0]).all()


def test_other_envs_are_refused():
    with pytest.raises(InputError, match="sonargym's envs"):
        with_safety(gymnasium.make("CartPole-v1"))
    with pytest.raises(InputError, match="sonargym's envs"):
        with_safety(gymnasium.make_vec("CartPole-v1", 2))


def test_a_report_says_who_had_the_filter_and_how_often_it_acted(tmp_path):
    agents = {"reckless": lambda observation: (1, 0), "wall": "wall"}
    plain = evaluate(agents, "B", runs=2, backend="kinematic").results
    guarded = evaluate(agents, "B", runs=2, backend="kinematic", safety=True, out=tmp_path).results
    assert (plain[0]["collisions"], plain[0]["safety"], plain[0]["safety_share"]) == (
        2,
        False,
        None,
    )
    assert (
        guarded[0]["collisions"] == 0 and guarded[0]["safety"] and guarded[0]["safety_share"] > 0.1
    )
    assert guarded[1] == plain[1] and plain[1]["safety"]
    reported = json.loads((tmp_path / "report.json").read_bytes())["results"][0]
    assert reported["safety_share"] == guarded[0]["safety_share"]
    assert "Filter %" in (tmp_path / "results.md").read_text(encoding="utf-8")
