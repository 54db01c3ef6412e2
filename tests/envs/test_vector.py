import copy
import gc
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st

import sonargym
from sonargym.envs.native import NativeVectorEnv
from sonargym.envs.vector import make_goal_envs, make_wall_envs
from sonargym.robots.simulators.bullet import BulletBackend

WALL, GOAL = "sonargym/WallFollowing-v0", "sonargym/GoalSeeking-v0"
MAKERS = {WALL: make_wall_envs, GOAL: make_goal_envs}
WORLDS = {
    WALL: ["generated-1", "generated-2", "generated-3"],
    GOAL: ["cluttered-1", "cluttered-2", "three-goals"],
}
SLOW_RING = sonargym.load_robot("nomad200").but(
    latency=0.2, steering_lag=0.1, sonar={"ring_time": 0.8}
)


def pair(task, count, autoreset_mode=AutoresetMode.NEXT_STEP, **options):
    """Our vector env, and Gymnasium's own loop over single envs."""
    options = {"backend": "kinematic", "world": WORLDS[task]} | options
    theirs = gymnasium.make_vec(task, count, "sync", {"autoreset_mode": autoreset_mode}, **options)
    return MAKERS[task](count, autoreset_mode=autoreset_mode, **options), theirs


def random_actions(steps, count, seed=0):
    """Mostly forwards, so that episodes end, and now and then out of range."""
    return (
        np.random.default_rng(seed)
        .uniform((-0.5, -1.2), (1.2, 1.2), (steps, count, 2))
        .astype(np.float32)
    )


def assert_same(ours, theirs):
    assert data_equivalence(ours, theirs, exact=True)


def step_both(ours, theirs, actions):
    """Returns how many episodes were terminated and how many truncated."""
    ends = np.zeros(2, int)
    for action in actions:
        result = ours.step(action)
        assert_same(result, theirs.step(action))
        ends += result[2].sum(), result[3].sum()
    return ends


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(
    ("task", "options"),
    [
        (WALL, {}),
        (WALL, {"observation": "timed", "robot": SLOW_RING, "side": "left", "top_speed": 0.5}),
        (WALL, {"observation": "wall"}),
        (WALL, {"observation": "wall", "perception": "lines", "noise": False}),
        (GOAL, {}),
        (GOAL, {"observation": "timed", "world": "slalom", "goal": (0.6, 0.0)}),
    ],
)
def test_each_step_equals_the_single_envs(task, options, mode):
    ours, theirs = pair(task, 5, mode, max_episode_steps={WALL: 18, GOAL: 50}[task], **options)
    assert isinstance(ours, NativeVectorEnv)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    assert_same(ours.reset(seed=7), theirs.reset(seed=7))
    assert step_both(ours, theirs, random_actions(150, 5)).all()


@pytest.mark.parametrize("task", MAKERS)
def test_threads_change_nothing(task, monkeypatch):
    monkeypatch.setattr("sonargym.envs.native.cores", lambda: 2)
    ours, theirs = pair(task, 67)
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    assert step_both(ours, theirs, random_actions(60, 67))[0] > 0


@pytest.mark.parametrize("task", MAKERS)
def test_the_tasks_own_time_limit_holds_in_each_world(task):
    ours, theirs = pair(task, 3)
    assert_same(ours.reset(seed=1), theirs.reset(seed=1))
    steps = max(episode.step_limit for episode in ours.get_attr("episode")) + 2
    terminated, truncated = step_both(ours, theirs, np.full((steps, 3, 2), -1.0))
    assert terminated == 0
    assert truncated >= 3


@pytest.fixture(scope="module")
def resettable():
    return pair(WALL, 3, AutoresetMode.DISABLED, observation="wall")


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    seeds=st.lists(st.integers(0, 2**40), min_size=3, max_size=3),
    masks=st.lists(st.lists(st.booleans(), min_size=3, max_size=3).filter(any), max_size=4),
)
def test_any_sub_envs_can_be_reset_alone(resettable, seeds, masks):
    ours, theirs = resettable
    assert_same(ours.reset(seed=seeds), theirs.reset(seed=seeds))
    for mask in masks:
        step_both(ours, theirs, np.full((2, 3, 2), (-0.1, 0.5)))
        assert_same(
            *(envs.reset(options={"reset_mask": np.array(mask)}) for envs in (ours, theirs))
        )


def test_without_autoreset_an_ended_sub_env_must_be_reset(resettable):
    envs = resettable[0]
    envs.reset(seed=0)
    while not envs.step(np.full((3, 2), (1.0, -0.3)))[2].any():
        pass
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(np.zeros((3, 2)))


def test_each_sub_env_can_keep_a_world_of_its_own():
    envs = make_wall_envs(3, backend="kinematic", world_per_env=WORLDS[WALL])
    observations, _ = envs.reset(seed=4)
    for row, world in enumerate(WORLDS[WALL]):
        single = gymnasium.make(WALL, world=world, backend="kinematic")
        assert_same(observations[row], single.reset(seed=4 + row)[0])
    assert [world.name for world in envs.get_attr("world")] == WORLDS[WALL]


@pytest.mark.parametrize("task", MAKERS)
@pytest.mark.parametrize("options", [{}, {"backend": "bullet"}])
def test_another_backend_is_honoured(task, options):
    ours = MAKERS[task](2, world=WORLDS[task], max_episode_steps=5, **options)
    theirs = gymnasium.make_vec(
        task, 2, "sync", world=WORLDS[task], max_episode_steps=5, backend="bullet"
    )
    assert all(type(backend) is BulletBackend for backend in ours.get_attr("backend"))
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    assert step_both(ours, theirs, random_actions(8, 2))[1] == 2
    ours.close()
    theirs.close()


def test_frames_equal_the_single_envs():
    ours, theirs = pair(WALL, 2, render_mode="rgb_array")
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    step_both(ours, theirs, random_actions(5, 2))
    assert_same(ours.render(), theirs.render())


def test_results_are_the_callers_to_keep():
    envs = make_wall_envs(2, backend="kinematic")
    results = [envs.reset(seed=0), envs.step(np.ones((2, 2)))]
    kept = copy.deepcopy(results)
    envs.step(np.ones((2, 2)))
    envs.reset(seed=1)
    assert_same(results, kept)


def test_a_copy_goes_on_by_itself():
    ours, theirs = pair(WALL, 2, observation="wall")
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    step_both(ours, theirs, random_actions(5, 2))
    twin = copy.deepcopy(ours)
    ours.step(np.ones((2, 2)))
    del ours
    gc.collect()
    assert step_both(twin, theirs, random_actions(80, 2))[0] > 0


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([[0, 0], [np.nan, 0]], "sub-env 1: the action .* NaN"),
        ([0, 0], r"shape \(2,\), not \(2, 2\)"),
        ("left", "array of numbers"),
    ],
)
def test_bad_actions_are_refused_before_anything_moves(actions, message):
    ours, theirs = pair(WALL, 2)
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    with pytest.raises(sonargym.InputError, match=message):
        ours.step(actions)
    step_both(ours, theirs, random_actions(2, 2))


def test_stepping_needs_a_reset_that_worked():
    envs = make_wall_envs(2, backend="kinematic")
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(np.zeros((2, 2)))
    envs.reset()
    with pytest.raises(sonargym.InputError, match="inside a wall"):
        envs.reset(options={"pose": (-5, -5, 0)})
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(np.zeros((2, 2)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_envs": 0}, "num_envs"),
        ({"max_episode_steps": 2.5}, "max_episode_steps"),
        ({"autoreset_mode": "never"}, "choose from NextStep"),
        ({"num_envs": 3, "world_per_env": ["A", "B"]}, "list of 3 worlds"),
        ({"world": "A", "world_per_env": ["A"]}, "in place of world"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(sonargym.InputError, match=message):
        make_wall_envs(backend="kinematic", **options)


@pytest.mark.parametrize("task", MAKERS)
def test_make_vec_can_call_the_entry_points(task):
    spec = replace(
        gymnasium.spec(task), vector_entry_point=f"sonargym.envs.vector:{MAKERS[task].__name__}"
    )
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(
        gymnasium.make_vec(spec, num_envs=3, backend="kinematic", max_episode_steps=2)
    )
    assert isinstance(envs.unwrapped, NativeVectorEnv)
    envs.reset(seed=0)
    assert [envs.step(np.zeros((3, 2))) for _ in range(2)][-1][4]["episode"]["l"].tolist() == [
        2,
        2,
        2,
    ]


def test_an_env_has_metadata_of_its_own_for_a_vector_env_to_write_to():
    first = gymnasium.make("sonargym:sonargym/WallFollowing-v0", backend="kinematic")
    second = gymnasium.make("sonargym:sonargym/WallFollowing-v0", backend="kinematic")
    first.unwrapped.metadata["autoreset_mode"] = "SameStep"
    assert "autoreset_mode" not in second.unwrapped.metadata
