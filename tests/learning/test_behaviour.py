import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sonargym.controllers.fuzzy import Variable
from sonargym.controllers.rule_files import load_rules
from sonargym.errors import InputError
from sonargym.learning.behaviour import Behaviour
from sonargym.learning.examples import generate_examples
from sonargym.learning.learn import learn
from sonargym.learning.methods import METHODS

TUTORIAL = Path(__file__).parents[2] / "docs" / "behaviours.md"
ERROR, PUSH = (
    Variable("error", -1, 1, ("under", "none", "over")),
    Variable("push", -1, 1, ["down", "off", "up"]),
)
CANCEL = Behaviour(
    [ERROR],
    [PUSH],
    [0.1, 0.1],
    model=lambda error, push: error + push,
    score=lambda e: abs(e) / 0.1,
)


def test_the_tutorials_follower_holds_its_distance_in_pybullet(tmp_path, monkeypatch):
    script = "\n".join(
        re.findall(r"```python\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL)
    )
    assert len(script.splitlines()) < 100
    monkeypatch.chdir(tmp_path)
    exec(script, names := {})
    rows = names["evaluation"].results
    assert all(row["completed"] == row["runs"] for row in rows)
    assert max(row["error_cm"] for row in rows) < 20
    assert min(row["clearance_cm"] for row in rows) > 50
    assert {path.name for path in Path("follower").iterdir()} >= {
        "controller.json",
        "report.html",
        "rules.c",
    }
    standing = names["evaluate"](lambda observation: (0, 0), task="target", runs=1).results
    assert [row["timeouts"] for row in standing] == [1, 1, 1]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_a_plain_numpy_behaviour(method, tmp_path):
    learned = learn(CANCEL, method, generations=40, out=tmp_path)
    errors = np.linspace(-1, 1, 9)[:, None]
    assert learned.rule_base(errors) == pytest.approx(-errors, abs=0.05)
    assert str(load_rules(tmp_path / "controller.json")) == str(learned.rule_base)
    assert json.loads((tmp_path / "report.json").read_text())["training"]["rules"] == len(
        learned.rule_base
    )
    with pytest.raises(InputError, match="already holds"):
        learn(CANCEL, method, out=tmp_path)


def test_a_model_may_change_its_arguments_in_place():
    def model(error, push):
        push += error
        error *= 0
        return push

    assert (
        learn(replace(CANCEL, model=model), generations=5).history
        == learn(CANCEL, generations=5).history
    )
    states, actions, _ = generate_examples(replace(CANCEL, model=model))
    assert actions == pytest.approx(-states)


def test_ctrl_c_leaves_the_best_rules_so_far(tmp_path):
    def interrupt(step, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        learn(CANCEL, out=tmp_path, progress=interrupt)
    assert str(load_rules(tmp_path / "controller.json")) == str(
        learn(CANCEL, generations=3).rule_base
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"outputs": ()}, "at least one input and one output"),
        ({"outputs": (ERROR,)}, "a name of its own"),
        ({"inputs": (ERROR._replace(low=2),)}, "range of error"),
        ({"inputs": (ERROR._replace(labels="low high"),)}, "labels: a list"),
        ({"inputs": (ERROR._replace(labels=("a", "A")),)}, "different labels"),
        ({"precisions": (0.1, float("nan"))}, "precisions must be"),
        ({"score": lambda error: error}, "at least 0, but it is -1 for error = -1, push = 0"),
        ({"score": lambda error: error * np.nan}, "it is nan"),
    ],
)
def test_a_faulty_behaviour_is_refused_with_the_cause(changes, message):
    with pytest.raises(InputError, match=message):
        learn(replace(CANCEL, **changes), generations=1)


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ('"push": "up"', '"push": "upp"', r"rules\[0\].then: unknown label"),
        ('"format": 2', '"format": 3', "reads .*2"),
    ],
)
def test_a_broken_file_is_refused_with_the_place(before, after, message, tmp_path):
    learn(CANCEL, "wm", out=tmp_path)
    path = tmp_path / "controller.json"
    path.write_text(path.read_text().replace(before, after))
    with pytest.raises(InputError, match=f"controller.json: .*{message}"):
        load_rules(path)
