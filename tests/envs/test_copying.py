import copy
import pickle
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pybullet_data
import pytest
from gymnasium.utils.env_checker import data_equivalence

from sonargym.errors import SonargymError

WALL = "sonargym:sonargym/WallFollowing-v0"
GOAL = "sonargym:sonargym/GoalSeeking-v0"
MODELS = Path(pybullet_data.getDataPath())
BULLETS = ["bullet", "bullet-wheels"]
COPIERS = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


def drive(env, steps, seed=0):
    """The results of random actions that mostly go ahead, on past any contact."""
    rng = np.random.default_rng(seed)
    actions = rng.uniform((0, -0.3), (1, 0.3), (steps, *env.action_space.shape))
    return [env.step(action) for action in actions]


def future(env):
    """The rest of this episode, and the start of the next."""
    return [*drive(env, 12, seed=1), env.reset(), *drive(env, 4, seed=2)]


def assert_copies_go_on_alike(env):
    copies = [copier(env) for copier in COPIERS]
    expected = future(env)
    env.close()
    for each in copies:
        assert data_equivalence(future(each), expected, exact=True)
        each.close()


@pytest.mark.parametrize("backend", [*BULLETS, "kinematic"])
@pytest.mark.parametrize("steps", [0, 3, 9, 20])
@pytest.mark.parametrize(("task", "settings"), [(WALL, {"observation": "wall"}), (GOAL, {})])
def test_a_copy_goes_on_alike_in_the_open_and_against_a_wall(task, settings, backend, steps):
    world = "B" if task == WALL else "slalom"
    env = gymnasium.make(task, world=world, backend=backend, robot="nomad200", **settings)
    env.reset(seed=1, options={"pose": (1.2, 0.9, -2.2)})
    bumps = [info["bumper"] for *_, info in drive(env, steps)]
    assert steps < 20 or any(bumps[-3:])
    assert_copies_go_on_alike(env)


@pytest.mark.parametrize("backend", BULLETS)
def test_copying_leaves_the_original_as_it_was(backend):
    envs = [gymnasium.make(WALL, world=["A", "B"], backend=backend) for _ in range(2)]
    for env in envs:
        env.reset(seed=1)
        drive(env, 10)
    copy.deepcopy(envs[0]).close()
    assert data_equivalence(*map(future, envs), exact=True)


@pytest.mark.parametrize("backend", BULLETS)
@pytest.mark.parametrize("has_model", [False, True])
def test_an_env_can_be_copied_before_its_first_reset(backend, has_model):
    env = gymnasium.make(WALL, world="B", backend=backend)
    if has_model:
        env.unwrapped.backend.load_urdf(MODELS / "cube.urdf", (6, 2, 0.5))
    envs = [env, *(copier(env) for copier in COPIERS)]
    runs = [[each.reset(seed=3), *future(each)] for each in envs]
    assert all(data_equivalence(run, runs[0], exact=True) for run in runs)


@pytest.mark.parametrize("backend", BULLETS)
@pytest.mark.parametrize("steps", [2, 14])
def test_a_copy_has_the_models_moved_driven_or_added_late(backend, steps, tmp_path):
    (tmp_path / "gate.urdf").write_text(
        '<robot name="gate"><link name="post"/><link name="leaf"><collision><geometry>'
        '<box size="0.2 1 1"/></geometry></collision></link><joint name="hinge" type="continuous">'
        '<parent link="post"/><child link="leaf"/><axis xyz="0 0 1"/></joint></robot>'
    )
    env = gymnasium.make(WALL, world="B", backend=backend)
    bullet = env.unwrapped.backend
    cube = bullet.load_urdf(MODELS / "cube.urdf", (6, 2, 0.5))
    env.reset(seed=0, options={"pose": (3, 2, 0)})
    gate = bullet.load_urdf(tmp_path / "gate.urdf", (3, 3.2, 0.6), material="brick")
    client = bullet.scene.client
    client.resetBasePositionAndOrientation(cube.body, (4.5, 2, 0.5), (0, 0, 0, 1))
    client.setJointMotorControl2(gate.body, 0, client.VELOCITY_CONTROL, targetVelocity=0.5)
    drive(env, steps)
    assert_copies_go_on_alike(env)


def test_a_body_made_through_the_client_is_not_dropped_silently():
    env = gymnasium.make(WALL, world="B")
    env.reset(seed=0)
    env.unwrapped.backend.scene.client.loadURDF(str(MODELS / "cube.urdf"))
    with pytest.raises(SonargymError, match="load_urdf"):
        copy.deepcopy(env)


@pytest.mark.parametrize("camera", ["top", "3d"])
def test_a_copy_renders_the_same_frame(camera):
    env = gymnasium.make(WALL, world="B", render_mode="rgb_array", camera=camera)
    env.reset(seed=0)
    drive(env, 3)
    frame = env.render()
    assert all((copier(env).render() == frame).all() for copier in COPIERS)


@pytest.mark.parametrize("backend", [*BULLETS, "kinematic"])
@pytest.mark.parametrize("task", [WALL, GOAL])
def test_a_copy_of_a_vector_env_goes_on_alike(task, backend):
    envs = gymnasium.make_vec(task, 2, backend=backend, robot="nomad200", max_episode_steps=9)
    envs.reset(seed=0)
    drive(envs, 5)
    assert_copies_go_on_alike(envs)


def test_a_pickle_goes_on_alike_in_another_process():
    env = gymnasium.make(WALL, world="B", backend="bullet-wheels")
    env.reset(seed=0)
    drive(env, 5)
    script = (
        "import pickle, sys; env = pickle.load(sys.stdin.buffer);"
        "pickle.dump([env.step((1, 0.1)) for _ in range(9)], sys.stdout.buffer)"
    )
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, input=pickle.dumps(env), capture_output=True, check=True)
    expected = [env.step((1, 0.1)) for _ in range(9)]
    assert data_equivalence(pickle.loads(done.stdout), expected, exact=True)
