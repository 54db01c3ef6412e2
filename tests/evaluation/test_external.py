import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

from sonargym import load_agent, load_robot
from sonargym.errors import InputError
from sonargym.evaluation.external import ExternalAgent, RandomAgent
from sonargym.evaluation.external_names import external_name, is_external

SOURCE = """
from __future__ import annotations
from dataclasses import dataclass
from beside_the_agent import TURN

def function(observation):
    return observation[0], TURN

@dataclass
class Acts:
    steps: int = 0
    observation = "wall"
    def reset(self):
        self.steps = 0
    def act(self, observation):
        self.steps += 1
        return [observation[0], TURN * self.steps]

class Predicts:
    def predict(self, observation):
        return observation[0], TURN

class Recurrent:
    def predict(self, observation, state=None, deterministic=False):
        steps = (state or 0) + 1
        return [observation[0] * deterministic, TURN * steps], steps

class Needy:
    def __init__(self, gain): ...

instance, number = Acts(), 3
"""
SEEN = np.array([0.5, 1.0], np.float32)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("my_agents.py").write_text(SOURCE, encoding="utf-8-sig")
    Path("beside_the_agent.py").write_text("TURN = 0.25")
    yield
    for name in ("my_agents", "beside_the_agent"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("source", ["my_agents", "my_agents.py"])
@pytest.mark.parametrize(
    "name", ["function", "Acts", "Predicts", "Recurrent", "instance", "instance.act"]
)
def test_every_form_acts(source, name):
    assert is_external(f"{source}:{name}")
    assert external_name(f"{source}:{name}") == name
    assert list(load_agent(f"{source}:{name}").act(SEEN)) == [0.5, 0.25]


@pytest.mark.parametrize("name", ["Acts", "Recurrent"])
def test_state_lasts_until_a_reset(name):
    agent = load_agent(f"my_agents.py:{name}")
    assert [agent.act(SEEN)[1] for _ in range(2)] == [0.25, 0.5]
    agent.reset()
    assert agent.act(SEEN)[1] == 0.25


def test_an_agent_may_ask_for_a_kind_of_observation():
    assert load_agent("my_agents.py:Acts").observation == "wall"
    assert ExternalAgent(lambda observation: (0, 0)).observation == "ranges"


@pytest.mark.parametrize("task", ["WallFollowing", "GoalSeeking"])
@pytest.mark.parametrize("kind", ["ranges", "timed"])
@pytest.mark.parametrize("max_range", [2, 10])  # the bound of an age is 10 too
def test_the_kind_of_observation_is_told_from_the_space(task, kind, max_range):
    robot = load_robot("seeker").but(sonar={"max_range": max_range})
    env = gymnasium.make(f"sonargym/{task}-v0", backend="kinematic", observation=kind, robot=robot)
    assert (
        ExternalAgent(
            SimpleNamespace(act=print, observation_space=env.observation_space)
        ).observation
        == kind
    )


def test_a_file_hides_no_module_of_its_name():
    Path("json.py").write_text("def act(observation): return 1, 0")
    assert load_agent("json.py:act").act(SEEN) == (1, 0)
    assert hasattr(sys.modules["json"], "dumps")


def test_controller_files_are_not_foreign():
    Path("12:30.json").touch()
    assert not any(
        map(is_external, ["paper", "runs/controller.json", "12:30.json", Path("random")])
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("my_agents.py", "name the function"),
        ("my_agents.py:", "name the function"),
        ("my_agents.py:acts", "no 'acts'; it defines function, Acts"),
        ("my_agents.py:number", "this is of type int"),
        ("my_agents.py:Needy", "missing 1 required positional argument: 'gain'"),
        ("absent.py:act", "no file absent.py"),
        ("absent_module:act", "act': ModuleNotFoundError: No module named 'absent_module'"),
        ("raises.py:act", r"raises.py: line 2: ZeroDivisionError"),
        ("exits.py:act", "SystemExit"),
        ("typo.py:act", r"SyntaxError.*typo.py, line 1"),
        ("model.zip", "sb3:ppo:model.zip"),
        ("sb3:model.zip", "name the algorithm and the file"),
        ("sb3:dqn:model.zip", "choose from a2c"),
        ("sb3:ppo:model.zip", "no file model.zip"),
    ],
)
def test_errors_name_the_cause(name, message):
    for stem, text in {
        "raises": "\n1 / 0",
        "exits": "raise SystemExit",
        "typo": "def act(:",
    }.items():
        Path(f"{stem}.py").write_text(text)
    assert is_external(name)
    with pytest.raises(InputError, match=message):
        load_agent(name)


def test_random_runs_depend_on_the_seed_and_not_on_earlier_runs():
    def run(agent, observation):
        agent.reset()
        return np.array([agent.act(observation) for _ in range(200)])

    used = load_agent("Random")
    other = run(used, SEEN + 1)
    actions = run(used, SEEN)
    assert np.array_equal(actions, run(RandomAgent(), SEEN))
    assert not np.array_equal(actions, other)
    assert not np.array_equal(actions, run(RandomAgent(1), SEEN))
    assert -1 <= actions.min() < -0.9 < 0.9 < actions.max() <= 1


def test_sb3_models_act_deterministically_on_their_own_kind_of_observation():
    sb3 = pytest.importorskip("stable_baselines3")
    for kind in ("ranges", "timed", "wall"):
        env = gymnasium.make(
            "sonargym:sonargym/WallFollowing-v0", backend="kinematic", observation=kind
        )
        model = sb3.PPO("MlpPolicy", env, device="cpu")
        model.save("model")
        agent, observation = load_agent("sb3:PPO:model"), env.observation_space.sample()
        assert agent.observation == kind
        assert np.array_equal(
            agent.act(observation), model.predict(observation, deterministic=True)[0]
        )
    assert external_name("sb3:ppo:runs/model.zip") == "model"
    with pytest.raises(InputError, match="not a model saved by SAC"):
        load_agent("sb3:sac:model.zip")


def test_a_model_of_another_task_is_told_so_and_other_errors_stay_its_own():
    model = SimpleNamespace(
        observation_space=gymnasium.spaces.Box(0, 1, (14,)), predict=lambda seen: seen.reshape(3)
    )
    with pytest.raises(InputError, match=r"\(14,\), not \(20,\).*--task"):
        ExternalAgent(model).act(np.zeros(20))
    with pytest.raises(ValueError, match="cannot reshape"):
        ExternalAgent(model).act(np.zeros(14))
