"""Exports against gcc, and against pyfuzzylite as an oracle (install it with `--no-deps`)."""

import ctypes
import math
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from sonargym.cli.main import main
from sonargym.controllers.exports.export import export
from sonargym.controllers.files import load_controller
from sonargym.controllers.fuzzy import Rule, RuleBase, Variable
from sonargym.controllers.goal_seeker import GoalRule, GoalRules
from sonargym.controllers.inference import LEFT_OUT
from sonargym.controllers.rule_files import SHIPPED, load_rules, save_rules

PAPER, HUMAN = load_controller("paper"), load_controller("human")
NAMES = ("*/ int x = ; /*", "is", "a b", "a_b", "2\n#error\\", "??/", "größe", "", "max", "{{ 1 }}")
ODD = RuleBase(
    (Variable("not", -0.3, 0.7, NAMES), Variable(NAMES[0], 1e-5, 3e-5, ("not", "very"))),
    tuple(Variable(name, -2.0, 5.0, NAMES) for name in NAMES[2:5]),
    tuple(
        Rule((k, k % 2), (k, 9 - k, k // 2), 10.0**-k) for k in (0, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9)
    ),
)
LEAVING_OUT = (
    Rule((LEFT_OUT, 1), (0, 1, 2), 0.5),
    Rule((7, LEFT_OUT), (9, 3, 4)),
    Rule((LEFT_OUT, LEFT_OUT), (5, 5, 5), 0.01),
)


def goal_seeker(*rules):
    return replace(HUMAN, policy=GoalRules(rules))


CONTROLLERS = {
    "paper": PAPER,
    "left": replace(
        PAPER,
        task=replace(
            PAPER.task,
            side="left",
            robot=PAPER.task.robot.model_copy(update={"name": NAMES[4] + NAMES[0]}),
        ),
    ),
    "odd": ODD,
    "human": HUMAN,
    "sparse": goal_seeker(GoalRule({"s1": "near", "s4": "far"}, -1e-7, 0.3)),
    "always": goal_seeker(GoalRule({}, 0.5, 0.1), GoalRule({"s7": "near"}, -1.0, 0.0)),
    "tracing": goal_seeker(),
    "left out": replace(ODD, rules=(*LEAVING_OUT, *ODD.rules[:3])),
}


def cases(controller):
    """10,000 inputs, some out of range, and our outputs for them."""
    rng = np.random.default_rng(0)
    if isinstance(getattr(controller, "policy", None), GoalRules):
        rows = rng.uniform([-0.1] * 8 + [-math.pi], [1.5] * 8 + [math.pi], (10_000, 9))
        policy = controller.agent().state.policy
        clamped = np.column_stack([rows[:, :8].clip(0, 1), rows[:, 8]])
        return rows, np.array([policy.decide(row) for row in clamped])
    rule_base = getattr(controller, "rule_base", controller)
    rows = np.transpose(
        [v.low + (v.high - v.low) * rng.uniform(-0.1, 1.1, 10_000) for v in rule_base.inputs]
    )
    rows[:500] = np.transpose([rng.choice(variable.peaks, 500) for variable in rule_base.inputs])
    return rows, rule_base(rows) * (1 if controller is rule_base else (1, controller.task.mirror))


def compiled(controller, folder, *flags, real=np.float64):
    if not shutil.which("gcc"):
        pytest.skip("gcc is not installed")
    export(controller, folder / "rules.c")
    strict = [
        "-std=c99",
        "-pedantic",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-nostdinc",
        "-nostdlib",
        "-shared",
        "-fPIC",
    ]
    subprocess.run(["gcc", *strict, *flags, "rules.c", "-o", "rules.so"], cwd=folder, check=True)
    function = ctypes.CDLL(str(folder / "rules.so")).sonargym_infer
    function.argtypes = [np.ctypeslib.ndpointer(real, flags="C")] * 2
    return function


@pytest.mark.parametrize("name", CONTROLLERS)
def test_c_gives_our_outputs(name, tmp_path):
    infer, (rows, expected) = compiled(CONTROLLERS[name], tmp_path), cases(CONTROLLERS[name])
    results = np.full(expected.shape, np.nan)
    for row, result in zip(np.ascontiguousarray(rows), results, strict=True):
        assert infer(row, result) >= 0
    assert np.abs(results - expected).max() < 1e-6
    assert infer(np.full(rows.shape[1], np.nan), results[0]) == -1
    assert not results[0].any()


def test_c_works_in_single_precision(tmp_path):
    infer = compiled(
        PAPER, tmp_path, "-DSONARGYM_REAL=float", "-Wdouble-promotion", real=np.float32
    )
    row, result = np.array([1.2, 1.5, 10, 0.7], np.float32), np.empty(2, np.float32)
    assert infer(row, result) > 1
    assert result == pytest.approx(PAPER.rule_base(row), abs=1e-5)


@pytest.mark.filterwarnings("ignore::RuntimeWarning:fuzzylite")
@pytest.mark.parametrize("name", CONTROLLERS)
def test_fll_gives_our_outputs(name):
    fuzzylite = pytest.importorskip("fuzzylite", minversion="8")
    engine = fuzzylite.FllImporter().from_string(export(CONTROLLERS[name], format="fll"))
    rows, expected = cases(CONTROLLERS[name])
    for variable, column in zip(engine.input_variables, rows.T, strict=True):
        variable.value = column
    engine.process()
    for variable, column in zip(
        engine.output_variables[-len(expected.T) :], expected.T, strict=True
    ):
        assert np.abs(variable.value - column).max() < 1e-6


def test_a_behaviours_file_keeps_its_names_and_can_be_exported(tmp_path):
    save_rules(ODD, tmp_path / "odd.json", {})
    assert load_rules(tmp_path / "odd.json") == ODD
    assert export(tmp_path / "odd.json", format="c") == export(ODD, format="c")


@pytest.mark.parametrize(
    ("format", "name"), [("c", "x.fll"), ("fll", "x.C"), ("fll", "x.h"), ("c", "x.json")]
)
def test_a_name_that_contradicts_the_format_is_refused(tmp_path, format, name):
    assert main(["export", "paper", "--format", format, "--out", str(tmp_path / name)]) == 2
    assert not list(tmp_path.iterdir())


def test_a_controller_is_not_replaced_by_its_export(tmp_path):
    mine = str(shutil.copy(SHIPPED["paper"], tmp_path / "mine"))
    assert main(["export", mine, "--format", "c", "--out", mine, "--overwrite"]) == 2
    assert (tmp_path / "mine").read_bytes() == SHIPPED["paper"].read_bytes()


def test_the_command_writes_or_prints_and_overwrites_only_when_asked(tmp_path, capsys):
    out = tmp_path / "paper.fll"
    assert main(["export", "paper", "--out", str(out)]) == 0
    assert main(["export", "wall", "--out", str(out)]) == 2
    assert "already there" in capsys.readouterr().err
    assert main(["export", "Paper", "--format", "FLL"]) == 0
    assert capsys.readouterr().out == out.read_text()
    assert main(["export", "goal", "--out", str(out), "--overwrite"]) == 0
    assert "Seeks a goal" in out.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("paper", "give --format"),
        ("paper --format java", "choose from fll, c"),
        ("paper --format c --out .", "is a folder"),
        ("random --format c", "only a fuzzy controller"),
        ("mine.py:act --format c", "only a fuzzy controller"),
        ("absent.json --format c", "unknown controller"),
    ],
)
def test_the_command_refuses_bad_input(arguments, message, capsys):
    assert main(["export", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
