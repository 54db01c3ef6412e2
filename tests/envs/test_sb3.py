"""Stable-Baselines3 on both tasks, and the example that trains it."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import sonargym
from sonargym.evaluation.external_names import load_external

pytest.importorskip("stable_baselines3")
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

WALL, GOAL = "sonargym:sonargym/WallFollowing-v0", "sonargym:sonargym/GoalSeeking-v0"
EXAMPLES = Path(__file__).parents[2] / "examples"


def assert_same_steps(ours, theirs, steps):
    """Returns how many episodes ended."""
    ours.seed(3)
    theirs.seed(3)
    assert (ours.reset() == theirs.reset()).all()
    ended = 0
    for actions in (
        np.random.default_rng(0).uniform((0, -1), 1, (steps, ours.num_envs, 2)).astype(np.float32)
    ):
        (seen, rewards, dones, infos), expected = ours.step(actions), theirs.step(actions)
        assert (seen == expected[0]).all()
        assert rewards == pytest.approx(expected[1])
        assert (dones == expected[2]).all()
        for row in np.flatnonzero(dones):
            assert (
                infos[row]["terminal_observation"] == expected[3][row]["terminal_observation"]
            ).all()
            assert infos[row]["TimeLimit.truncated"] == expected[3][row]["TimeLimit.truncated"]
        ended += dones.sum()
    ours.close()
    theirs.close()
    return ended


@pytest.mark.parametrize(
    ("task", "observation"), [(WALL, "ranges"), (WALL, "wall"), (GOAL, "ranges")]
)
def test_its_checker_has_no_complaint(task, observation):
    with gymnasium.make(task, observation=observation) as env:
        check_env(env)


@pytest.mark.parametrize("task", [WALL, GOAL])
def test_a_subprocess_gives_the_same_steps(task):
    make = partial(make_vec_env, task, env_kwargs={"max_episode_steps": 20})
    assert assert_same_steps(make(vec_env_cls=SubprocVecEnv), make(), 30) > 0


def test_the_examples_adapter_gives_the_same_steps(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    from sb3_envs import Sb3Envs

    from sonargym.envs.vector import make_wall_envs

    options = {"backend": "kinematic", "max_episode_steps": 18}
    ours = Sb3Envs(make_wall_envs(4, autoreset_mode="SameStep", **options))
    assert (
        assert_same_steps(ours, DummyVecEnv([partial(gymnasium.make, WALL, **options)] * 4), 80) > 4
    )


@pytest.mark.parametrize(("algorithm", "task"), [("ppo", "wall"), ("sac", "goal")])
def test_the_example_saves_a_model_that_works_alone(algorithm, task, tmp_path):
    budget = ["--steps", "5200", "--worlds", "2", "--validation-worlds", "1", "--checkpoints", "1"]
    command = [
        sys.executable,
        EXAMPLES / "train_sb3.py",
        algorithm,
        "--task",
        task,
        *budget,
        "--out",
        tmp_path,
    ]
    subprocess.run(command, check=True, capture_output=True)
    assert json.loads((tmp_path / "training.json").read_text())["kept"]["steps"] >= 5200
    agent = load_external(f"sb3:{algorithm}:{tmp_path / 'model.zip'}")
    [row] = sonargym.evaluate(agent, "B", task=task, runs=1, backend="kinematic").results
    assert (row["runs"], row["errors"]) == (1, 0)
