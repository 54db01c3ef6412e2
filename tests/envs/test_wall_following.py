import math

import gymnasium
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym import InputError
from sonargym.plane import Pose
from sonargym.worlds.world import Shape, World

RADIUS, PERIOD, TOP_SPEED = 0.265, 1 / 3, 0.61
# Its own mirror image about x = 0, so that turning round at the start swaps left and right.
HALL = World("hall", Shape(shapely.box(-12, 0, 12, 8), "brick"), start=Pose(0.0, 0.775, 0.0))


def make(world=HALL, **options):
    return gymnasium.make(
        "sonargym:sonargym/WallFollowing-v0",
        world=world,
        backend="kinematic",
        noise=False,
        **options,
    )


def rewards(env, action, steps):
    return np.array([env.step(action)[1] for _ in range(steps)])


def cruising_reward(env, pose, action=(1, 0)):
    env.reset(options={"pose": pose})
    return rewards(env, action, 45)[5:].mean()


def test_the_observation_is_laid_out_as_documented():
    env = make(observation="timed")
    env.reset()
    observation, _, _, _, info = env.step((1, 0.5))
    speed, turn = 0.76 * PERIOD, 0.5 * math.radians(45) * PERIOD
    arc_radius = speed * PERIOD / 2 / turn
    assert observation[:16] == pytest.approx(info["ranges"])
    assert observation[16:20] == pytest.approx(
        (speed, arc_radius * math.sin(turn), arc_radius * (1 - math.cos(turn)), turn)
    )
    assert observation[20:].tolist() == [0] * 16
    assert info["pose"] == pytest.approx(np.add(HALL.start, observation[17:20]))


def test_without_noise_ranges_are_exact_but_echoes_are_still_lost():
    ranges = make().reset()[1]["ranges"]
    glass = make(World("glass", Shape(HALL.boundary.outline, "glass"), start=HALL.start)).reset()[
        1
    ]["ranges"]
    assert ranges[12] == glass[12] == pytest.approx(0.51)
    assert ranges[14] < 1
    assert glass[14] == 6.47


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(-1, 1), st.floats(-1, 1)), min_size=1, max_size=8))
def test_either_side_mirrors_the_other(actions):
    right, left = make(side="right"), make(side="left")
    right.reset()
    left.reset()
    balance = 0.0
    for acceleration, turn in np.repeat(actions, 4, axis=0):
        seen, reward, over, _, info = right.step((acceleration, turn))
        mirrored, left_reward, left_over, _, left_info = left.step((acceleration, -turn))
        assert left_info["pose"][:2] == pytest.approx(info["pose"][:2] * (-1, 1), abs=1e-6)
        assert mirrored[-np.arange(16) % 16] == pytest.approx(seen[:16], abs=1e-4)
        assert mirrored[16:] == pytest.approx(seen[16:] * (1, 1, -1, -1), abs=1e-6)
        assert left_over == over
        balance += reward - left_reward
        assert (
            abs(balance) < 0.6
        )  # progress comes in steps of 5 cm, which fall elsewhere in the mirror


@pytest.mark.parametrize("perception", ["cones", "lines"])
def test_the_four_inputs_are_the_same_on_either_side(perception):
    right, left = (
        make(side=side, observation="wall", perception=perception) for side in ("right", "left")
    )
    askew = 0.03  # so that no two ranges tie
    close = (0.02, 0.02, 1.0, 0.02)  # OR is in degrees; echoes enter the map in the sensors' order
    first = right.reset(options={"pose": (0, 0.775, askew)})[0]
    assert (abs(left.reset(options={"pose": (0, 0.775, math.pi - askew)})[0] - first) < close).all()
    for turn in [0.3] * 3 + [-0.3] * 5 + [0.0] * 5:
        assert (abs(left.step((1, -turn))[0] - right.step((1, turn))[0]) < close).all()


@pytest.mark.parametrize("wall_distance", [0.3, 0.51, 0.9])
def test_the_reward_peaks_at_the_wall_distance(wall_distance):
    env = make(wall_distance=wall_distance)
    near, at, far = (
        cruising_reward(env, (-6, RADIUS + share * wall_distance, 0)) for share in (0.5, 1, 1.5)
    )
    assert (near, at, far) == pytest.approx((0.75, 1, 0.75), abs=0.01)


@pytest.mark.parametrize("top_speed", [0.2, TOP_SPEED])
def test_speed_stays_between_rest_and_the_top_speed(top_speed):
    env = make(top_speed=top_speed, wall_distance=0.7, observation="wall")
    assert cruising_reward(env, (-6, RADIUS + 0.7, 0)) == pytest.approx(1, abs=0.02)
    (distance, _, angle, speed), _, _, _, info = env.step((1, 0))
    assert (distance, speed) == pytest.approx((1, 1), abs=0.05)
    assert abs(angle) < 3
    assert info["speed"] == pytest.approx(top_speed)
    assert [env.step((-1, 0))[4]["speed"] for _ in range(5)][-2:] == [0, 0]


def test_the_reward_is_in_proportion_to_progress():
    env = make()
    env.reset()
    env.step((1, 0))
    assert rewards(env, (0, 0), 60).mean() == pytest.approx(0.76 * PERIOD / TOP_SPEED, abs=0.01)


def test_circling_earns_nothing_after_the_first_turn():
    env = make()
    env.reset()
    earned = rewards(env, (1, 1), 240)  # ten turns
    assert 0 < earned[:48].sum() < 5
    assert not earned[48:].any()


@pytest.mark.parametrize(
    ("pose", "action"),
    [((6, 0.775, math.pi), (1, 0)), ((-6, 4, 0), (1, 0)), ((0, 0.775, 0), (-1, 0))],
    ids=["the wrong way", "far from the wall", "at rest"],
)
def test_only_following_is_paid_for(pose, action):
    assert cruising_reward(make(), pose, action) == 0


def test_an_episode_is_truncated_after_the_time_of_four_circuits():
    env = make()
    env.reset()
    steps = next(step for step in range(1, 2000) if env.step((-1, 0))[3])
    assert steps == math.ceil(4 * 2 * (23 + 7) / (TOP_SPEED * PERIOD))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"side": "inner"}, "choose from right, left"),
        ({"perception": "lidar"}, "choose from cones, lines"),
        ({"wall_distance": 51}, "wall distance .* between"),
        ({"top_speed": math.nan}, "top_speed must be a finite number"),
        ({"world": []}, "empty"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InputError, match=message):
        make(**options)
