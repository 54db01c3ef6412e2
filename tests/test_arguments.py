"""Every argument of every public call refuses what is wrong, and takes what plainly is right."""

import inspect
import itertools
import math
import re
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Union, get_args, get_origin

import gymnasium
import numpy as np
import pytest

import sonargym
from sonargym import GoalSetup, InputError, Mover, Variable, WallSetup, load_agent, load_robot
from sonargym.arguments import Seed, check
from sonargym.cli.main import main
from sonargym.controllers.controller import Controller
from sonargym.envs.base import RobotEnv
from sonargym.envs.checked_vector import CheckedVectorEnv
from sonargym.envs.goal_seeking import GoalSeekingEnv
from sonargym.envs.vector import make_envs
from sonargym.envs.wall_following import WallFollowingEnv
from sonargym.robots.simulators.bullet import BulletBackend
from sonargym.worlds.world import World

ROOT = Path(__file__).parents[1]
WALL = "sonargym/WallFollowing-v0"
OTHER_CALLS = [
    *(
        WallFollowingEnv,
        GoalSeekingEnv,
        RobotEnv,
        RobotEnv.reset,
        make_envs,
        CheckedVectorEnv.reset,
    ),
    *(WallSetup.of, WallSetup.but, GoalSetup.of, GoalSetup.but, Mover.along, World.discs_at),
    *(
        Controller.but,
        Controller.agent,
        Controller.of,
        WallSetup.with_input,
        sonargym.TargetSetup.of,
    ),
    *(BulletBackend.load_urdf, BulletBackend.reset),
]
CHECKED_WHERE_USED = {"Pose", "Shape", "Task"}
# Each value is wrong, unless the annotation has one of the kinds beside it.
WRONG = [
    *((value, ()) for value in (object(), math.nan, math.inf, np.float32("nan"), 1j, {1, 2}, b"1")),
    *((value, ()) for value in ([object()], (math.nan, math.nan), {"A"}, {1: 2})),
    (None, (NoneType,)),
    (True, (bool,)),
    (np.True_, (bool,)),
    (0.05, (float,)),
    (2.5, (float,)),
    (-1, (float,)),
    ("3", (str, Path)),
    ("false", (str, Path)),
]


def public_calls():
    """Those of `__all__`, and all that the examples in the docs import."""
    found = {name: getattr(sonargym, name) for name in sonargym.__all__}
    for page in (ROOT / "docs").glob("*.md"):
        for module, names in re.findall(
            r"^from (sonargym\S*) import (.*)", page.read_text("utf-8"), re.M
        ):
            found |= {name: getattr(import_module(module), name) for name in names.split(", ")}
    calls = [each for name, each in found.items() if name not in CHECKED_WHERE_USED]
    errors = [each for each in calls if inspect.isclass(each) and issubclass(each, Exception)]
    return [each for each in calls + OTHER_CALLS if callable(each) and each not in errors]


def kinds(annotation):
    if get_origin(annotation) is Annotated:
        return kinds(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return set().union(*map(kinds, get_args(annotation)))
    return {annotation}


@pytest.mark.parametrize("call", public_calls(), ids=lambda call: call.__qualname__)
def test_every_public_argument_refuses_wrong_values(call):
    """The other arguments are left out, so a call that went on would raise a TypeError, or work."""
    for name, parameter in inspect.signature(call).parameters.items():
        if name == "self" or parameter.kind == parameter.VAR_KEYWORD:
            continue
        for value, right_for in WRONG:
            if kinds(parameter.annotation).isdisjoint(right_for):
                with pytest.raises(
                    InputError, match=rf"^{name} must be|^unknown .*{name}.*choose from"
                ):
                    call(**{name: value})


@pytest.mark.parametrize(
    ("annotation", "value", "expected"),
    [
        (bool, 0, False),
        (bool, np.True_, True),
        (Seed, np.uint8(3), 3),
        (Seed, 1e3, 1000),
        (Seed, np.array(3), 3),
        (float, np.float32(0.5), 0.5),
        (float, 2, 2.0),
        (str, np.str_("A"), "A"),
        (Path, "a", Path("a")),
        (Sequence[Seed], range(2), [0, 1]),
        (Sequence[str], np.array(["A", "B"]), ["A", "B"]),
        (Iterable[Seed], iter([1]), [1]),
        (tuple[float, float], np.array([1, 2]), (1.0, 2.0)),
        (tuple[Variable, ...], [("x", 0, 1, ["a", "b"])], (Variable("x", 0, 1, ("a", "b")),)),
    ],
)
def test_what_is_plainly_meant_becomes_a_plain_value(annotation, value, expected):
    assert repr(check("it", value, annotation)) == repr(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gymnasium.make(WALL, noise=0.05), "noise must be True or False, not 0.05"),
        (lambda: gymnasium.make_vec(WALL, 2, nois=False), "unknown argument 'nois'; .* noise"),
        (lambda: sonargym.train_goal(sed=1), "unknown argument 'sed'"),
        (lambda: sonargym.evaluate("wall", "A", runs=0), "a whole number between 1 and 100000"),
        (lambda: sonargym.sweep(refine="false"), "refine must be True or False"),
        (lambda: sonargym.sweep(generations=[1, True]), "generations must be a whole number"),
        (lambda: sonargym.sweep(beta={0.1, 0.2}), "beta must be a list"),
        (lambda: sonargym.sweep(seeds=itertools.count()), "seeds has more than"),
        (lambda: sonargym.generate_world(1, (0, 1)), "scale must be"),
        (lambda: Variable("gap", 0, 1, "near far"), "labels must be a list"),
        (lambda: WallSetup.of(side=""), "unknown side '';"),
        (lambda: load_robot("seeker").but(latency=True), "latency must be a finite number"),
        (lambda: load_robot("seeker").but(sonar={"noise": "0.1"}), "noise must be a finite"),
        (lambda: load_robot("seeker").but(sonar={"sensors": {0, 90}}), "sensors must be a list"),
        (lambda: load_robot("seeker").but(ros2={"domain": True}), "domain must be a whole number"),
        (lambda: load_agent("wall").act((np.zeros(20), {})), "observation must be an array of"),
        (lambda: load_agent("goal").act(["1"] * 14), "observation must be an array of"),
        (lambda: sonargym.load_rules("paper")(["1", "1", "0", "1"]), "inputs must be an array of"),
    ],
)
def test_the_message_says_what_is_taken(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_limit_that_went_through_float32_is_still_within_it():
    robot = load_robot("nomad200").but(max_speed=0.1)
    assert WallSetup.of(robot, top_speed=np.float32(0.1)).top_speed == pytest.approx(0.1)


@pytest.mark.parametrize("action", [(True, False), np.ones(2, bool), {0.1, 0.2}, b"ab", ("1", "0")])
def test_an_action_is_two_numbers(action):
    with gymnasium.make(WALL, backend="kinematic").unwrapped as env:
        env.reset(seed=np.int64(1))
        with pytest.raises(InputError, match="an action is two numbers"):
            env.step(action)
        with pytest.raises(InputError, match="turn_rate must be a finite number"):
            env.backend.step(0.1, math.nan)


@pytest.mark.parametrize("backend", ["kinematic", "bullet"])
def test_a_vector_env_refuses_before_any_sub_env_moves(backend):
    envs = gymnasium.make_vec(WALL, np.int64(2), backend=backend)
    envs.reset(seed=np.arange(2))
    envs.reset(options={"reset_mask": [1, 0]})
    for actions in ([(1, 0)], [(1, 0), (0, math.nan)], [("1", "0")] * 2, None):
        with pytest.raises(InputError, match="action"):
            envs.step(actions)
    assert envs.step(np.ones((2, 2)))[4]["time"] == pytest.approx([1 / 3] * 2)
    for options in ({"seed": [1]}, {"seed": -1}, {"options": {"reset_mask": [0.5, 1]}}):
        with pytest.raises(InputError, match=r"(seed|reset_mask) must be"):
            envs.reset(**options)
    envs.close()


def numeric_options():
    commands = {
        "evaluate": ["wall"],
        "import-map": ["plan.png"],
        "run-robot": ["wall", "--backend", "nomad://127.0.0.1:9"],
        "serve": ["--backend", "nomad://127.0.0.1:0"],
        **{name: [] for name in ("train-wall", "train-goal", "sweep", "reproduce")},
    }
    for command, required in commands.items():
        module = import_module(f"sonargym.cli.commands.{command.replace('-', '_')}")
        for name, field in module.Command.__dataclass_fields__.items():
            if kinds(field.type) & {int, float, list[int], list[float]}:
                yield pytest.param([command, *required], name, id=f"{command} {name}")


@pytest.mark.parametrize(("command", "name"), list(numeric_options()))
def test_a_negative_option_exits_with_2_and_leaves_nothing(
    command, name, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main([*command, f"--{name.replace('_', '-')}", "-1"]) == 2
    assert name in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
