"""What holds for every task."""

import math

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym import InputError

WALL, GOAL = "sonargym:sonargym/WallFollowing-v0", "sonargym:sonargym/GoalSeeking-v0"
KINDS = [(WALL, "ranges"), (WALL, "timed"), (WALL, "wall"), (GOAL, "ranges"), (GOAL, "timed")]
BACKENDS = ["kinematic", "bullet", "bullet-wheels"]
every_task = pytest.mark.parametrize("task", [WALL, GOAL], ids=["wall", "goal"])
every_kind = pytest.mark.parametrize(("task", "observation"), KINDS)
every_backend = pytest.mark.parametrize("backend", BACKENDS)


def make(task, backend, **options):
    robot = {"robot": "nomad200"} if backend == "bullet-wheels" else {}  # the seeker has no wheels
    return gymnasium.make(task, backend=backend, **robot, **options)


def trajectory(env, seed, steps=25):
    results = [env.reset(seed=seed)]
    return results + [
        env.step(action) for action in np.random.default_rng(5).uniform((0, -1), 1, (steps, 2))
    ]


@pytest.mark.parametrize("backend", BACKENDS)
@every_kind
def test_gymnasiums_checker_has_no_complaint(task, observation, backend):
    with make(task, backend, observation=observation) as env:
        check_env(env.unwrapped, skip_render_check=True)


@every_task
@pytest.mark.parametrize(
    ("mode", "camera"), [("rgb_array", "top"), ("rgb_array", "3d"), ("human", "top")]
)
def test_nor_of_any_render_mode(task, mode, camera, monkeypatch):
    monkeypatch.setattr("sonargym.envs.viewer.SIZE", (160, 120))
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with gymnasium.make(task, backend="kinematic", render_mode=mode, camera=camera) as env:
        check_env(env.unwrapped)


@every_task
def test_frames_follow_the_robot(task):
    with gymnasium.make(task, backend="kinematic", render_mode="rgb_array") as env:
        env.reset(seed=0)
        first = env.render()
        trajectory(env, 0, steps=5)
        assert (first.shape, first.dtype) == ((480, 640, 3), np.uint8)
        assert (env.render() != first).any()
        env.reset(seed=0)
        assert (env.render() == first).all()


@every_kind
def test_observations_stay_within_finite_bounds(task, observation):
    env = gymnasium.make(task, world="B", observation=observation, backend="kinematic")
    assert env.observation_space.is_bounded()

    @settings(max_examples=15, deadline=None, derandomize=True)
    @given(
        st.integers(0, 2**32),
        st.lists(st.tuples(st.floats(-3, 3), st.floats(-3, 3)), min_size=1, max_size=8),
    )
    def drive(seed, actions):
        assert env.reset(seed=seed)[0] in env.observation_space
        for action in np.repeat(actions, 8, axis=0):  # on past any collision
            seen, reward, *_ = env.step(action)
            assert seen in env.observation_space
            assert math.isfinite(reward)

    drive()


@every_task
def test_an_action_out_of_range_is_clamped(task):
    env = gymnasium.make(task, backend="kinematic")
    results = [(env.reset(seed=0), env.step(action)) for action in ((1, -1), (7.5, -2))]
    assert data_equivalence(*results, exact=True)


@every_backend
@every_task
def test_one_seed_gives_one_trajectory_in_a_new_or_a_reused_env(task, backend):
    options = {
        "world": ["B", "E"],
        "backend": backend,
        "observation": "wall" if task == WALL else "ranges",
    }
    with make(task, **options) as new, make(task, **options) as reused:
        others = [trajectory(reused, seed) for seed in (1, 2)]
        expected = trajectory(new, 3)
        new.close()  # which the other env must not notice
        assert data_equivalence(trajectory(reused, 3), expected, exact=True)
        assert not any(data_equivalence(other, expected) for other in others)


@every_backend
@every_task
def test_a_given_pose_is_used_exactly(task, backend):
    with make(task, backend, world="B") as env:
        assert env.reset(seed=0, options={"pose": (6.1, 2.2, -0.3)})[1]["pose"].tolist() == [
            6.1,
            2.2,
            -0.3,
        ]
        assert env.step((-1, 0))[4]["pose"] == pytest.approx((6.1, 2.2, -0.3), abs=1e-3)


@every_task
def test_without_noise_the_seed_does_not_matter(task):
    exact, noisy = (
        gymnasium.make(task, world="B", backend="kinematic", noise=noise) for noise in (False, True)
    )
    assert data_equivalence(trajectory(exact, 1), trajectory(exact, 2), exact=True)
    assert exact.reset()[1]["pose"].tolist() == [3, 0.775, 0]
    first, second = (noisy.reset(seed=seed, options={"pose": (3, 0.775, 0)})[0] for seed in (1, 2))
    assert (first != second).any()


@every_backend
@every_task
def test_contact_ends_the_episode_with_a_penalty(task, backend):
    with make(task, backend, world="B") as env:
        env.reset(seed=0, options={"pose": (3, 0.775, -math.pi / 2)})
        _, reward, _, truncated, info = next(
            step for step in (env.step((1, 0)) for _ in range(20)) if step[2]
        )
        assert info["bumper"]
        assert not truncated
        assert reward < -9
        assert info["pose"][1] == pytest.approx(env.unwrapped.robot.radius, abs=0.03)


@every_task
@pytest.mark.parametrize(
    ("action", "message"),
    [
        ((math.nan, 0), "NaN"),
        ((0, math.inf), "infinity"),
        ((1, 2, 3), "two numbers"),
        (None, "two numbers"),
    ],
)
def test_a_bad_action_is_refused_and_moves_nothing(task, action, message):
    env = gymnasium.make(task, backend="kinematic", disable_env_checker=True)
    env.reset(seed=0)
    with pytest.raises(InputError, match=message):
        env.step(action)
    assert env.step((0, 0))[4]["time"] == pytest.approx(1 / 3)


@every_task
@pytest.mark.parametrize(
    ("setting", "a_choice"),
    [
        ("world", "office"),
        ("backend", "kinematic"),
        ("robot", "nomad200"),
        ("observation", "timed"),
        ("camera", "3d"),
    ],
)
def test_an_unknown_name_gets_the_choices(task, setting, a_choice):
    with pytest.raises(InputError, match=f"nonesuch.*{a_choice}") as error:
        gymnasium.make(task, **{"world": "B", "backend": "kinematic", setting: "nonesuch"})
    assert len(str(error.value)) < 250


@every_task
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pose": (1, 7, 0)}, r"world 'B': the pose \(1, 7\) is inside a wall"),
        ({"pose": (3, 0.1, 0)}, "0.100 m from a wall"),
        ({"Pose": (3, 1)}, "pose must be"),
        ({"pose": (3, 1, math.nan)}, "pose must be"),
        ({"start": (3, 1, 0)}, "choose from pose"),
    ],
)
def test_a_bad_pose_is_refused(task, options, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(task, world="B", backend="kinematic").reset(options=options)


@every_task
def test_a_start_inside_a_wall_is_refused(task, tmp_path):
    room = "boundary: {material: brick, points: [[0, 0], [5, 0], [5, 5], [0, 5]]}"
    (tmp_path / "room.yaml").write_text(
        f"{room}\ngoals: [[4, 4]]\nstart: {{x: 6, y: 1, heading_deg: 0}}\n"
    )
    with pytest.raises(InputError, match=r"room.*start.*inside a wall"):
        gymnasium.make(task, world=tmp_path / "room.yaml", backend="kinematic")
