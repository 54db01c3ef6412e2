import re
from dataclasses import dataclass
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import SyncVectorEnv

import sonargym
from sonargym import (
    Behaviour,
    InputError,
    TargetSetup,
    Variable,
    evaluate,
    export,
    learn,
    load_controller,
    save_controller,
)
from sonargym.cli.main import main
from sonargym.tasks.task import KNOWN_TASKS

ENV = "sonargym/Task-v0"
PACKAGE = Path(sonargym.__file__).parent


@pytest.fixture(scope="module")
def follower(tmp_path_factory):
    """The file of a behaviour's rules over the inputs of the task `target`."""
    behaviour = Behaviour(
        (
            Variable("gap", 0.5, 1.5, ("near", "good", "far")),
            Variable("bearing", -60, 60, ("right", "ahead", "left")),
        ),
        (
            Variable("speed", 0, 0.6, ("stop", "slow", "fast", "full")),
            Variable("turn", -45, 45, ("right", "straight", "left")),
        ),
        (0.1, 10, 0.05, 5),
        lambda gap, bearing, speed, turn: (gap + 0.35 - speed, bearing - turn),
        lambda gap, bearing: abs(gap - 1) / 0.1 + abs(bearing) / 10,
    )
    folder = tmp_path_factory.mktemp("follower")
    learn(behaviour, "wm", out=folder)
    return folder / "controller.json"


@pytest.mark.parametrize("task", ["wall", "goal", "target"])
def test_every_task_is_an_env_and_a_vector_env(task):
    check_env(gymnasium.make(ENV, task=task, backend="kinematic").unwrapped, skip_render_check=True)
    native = gymnasium.make_vec(ENV, 3, task=task, backend="kinematic")
    plain = SyncVectorEnv([lambda: gymnasium.make(ENV, task=task, backend="kinematic")] * 3)
    assert np.array_equal(native.reset(seed=0)[0], plain.reset(seed=0)[0])
    for actions in np.random.default_rng(0).uniform(-0.5, 1, (60, 3, 2)).astype(np.float32):
        for ours, theirs in zip(native.step(actions)[:4], plain.step(actions)[:4], strict=True):
            assert np.array_equal(ours, theirs)


def test_learned_rules_are_an_agent_for_the_task_that_has_their_inputs(follower, tmp_path):
    evaluation = evaluate([follower, "random"], runs=2, backend="kinematic", seconds=60)
    learned, _, _, random, *_ = evaluation.results
    assert evaluation.task == TargetSetup.of(seconds=60)
    assert learned["completed"] == 2 and learned["error_cm"] < 50 and random["completed"] == 0
    controller = load_controller(follower).for_task(TargetSetup.of(gap=1.2))
    save_controller(controller, tmp_path / "c.json")
    assert load_controller(tmp_path / "c.json") == controller
    assert "gap: the distance from the hull to the walker" in export(controller, format="fll")


def test_the_command_line_reports_and_films_the_target_task(follower, tmp_path):
    options = ["--worlds", "hall-4", "--runs", "1", "--seconds", "5", "--video"]
    assert main(["evaluate", str(follower), *options, "--out", str(tmp_path)]) == 0
    assert "IF gap" in (tmp_path / "report.html").read_text() and list(tmp_path.rglob("*.gif"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"worlds": "A"}, "has no mover"),
        ({"side": "left"}, "side is not a setting of the task 'target'"),
        ({"task": "wall"}, "unknown input 'gap'"),
        ({"perception": "lines"}, "not settings of the task 'target'"),
    ],
)
def test_what_does_not_suit_a_task_is_refused(follower, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(follower, runs=1, backend="kinematic", **options)


def test_a_users_own_task_is_known_by_its_name(monkeypatch):
    monkeypatch.setitem(KNOWN_TASKS, "escort", None)  # so that it is forgotten afterwards

    @dataclass(frozen=True, kw_only=True)
    class Escort(TargetSetup):
        name = "escort"
        default_worlds = ("hall-9",)

    (row,) = evaluate("random", task="escort", runs=1, backend="kinematic").results
    assert (row["world"], row["runs"], row["errors"]) == ("hall-9", 1, 0)


def test_no_code_outside_the_tasks_asks_which_task_it_has():
    asking = re.compile(r"""isinstance\([^)]*Setup|(task|\.name) *(==|!=|in) *\(?["'](wall|goal)""")
    files = [path for path in PACKAGE.rglob("*.py") if PACKAGE / "tasks" not in path.parents]
    assert len(files) > 100
    assert [path.name for path in files if asking.search(path.read_text("utf-8"))] == []
    assert asking.search('if trial.task == "goal":') and asking.search("isinstance(x, WallSetup)")
