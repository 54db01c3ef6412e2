import copy
import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym import (
    Controller,
    InputError,
    Policy,
    Rule,
    RuleBase,
    Variable,
    WallSetup,
    evaluate,
    export,
    load_agent,
    load_controller,
    save_controller,
)
from sonargym.controllers.inference import LEFT_OUT
from sonargym.envs.wall_following import WallFollowingEnv

FAR = np.append(np.full(16, 6.47), (0.3, 0.1, 0, 0))  # an observation at 0.3 m/s, with no echo
SPEED = Variable("speed", 0, 0.6, ("stop", "slow", "fast"))
TURN = Variable("turn", -45, 45, ("right", "none", "left"))


class Counter(Policy):
    """Asks for 0.4 m/s, and for one more degree a second in each period."""

    inputs = ("LV",)
    outputs = ("speed", "turn")
    bounds = {"speed": (0.2, 0.6)}  # noqa: RUF012
    state_size = 1

    @staticmethod
    def act(parameters, state, inputs):
        state[0] += 1
        return parameters[0], state[0]


def bare(policy, task=None):
    return Controller.of(policy, task).but(recovery=False)


@pytest.mark.parametrize(("side", "sign"), [("right", 1), ("left", -1)])
def test_outputs_in_real_units_are_what_the_robot_does_and_state_lasts_a_run(side, sign):
    env = WallFollowingEnv("B", backend="kinematic", side=side, noise=False)
    agent = bare(Counter()).agent(env.setup)
    for _ in range(2):
        observation, start = env.reset(seed=0)
        agent.reset()
        for _ in range(4):
            observation, *_, info = env.step(agent.act(observation))
        turned = np.angle(np.exp(1j * (info["pose"][2] - start["pose"][2])), deg=True)
        assert (info["speed"], turned) == pytest.approx((0.4, sign * (1 + 2 + 3 + 4) / 3), abs=1e-5)


def test_a_policy_that_gives_no_number_fails_its_run_and_does_not_hang_the_filter():
    controller = Controller.of(Counter())
    broken = replace(controller, policy=copy.copy(controller.policy))
    broken.policy.parameters = np.array([math.nan])
    (row,) = evaluate(broken, "B", runs=1, backend="kinematic").results
    assert row["errors"] == 1


def policy_with(**members):
    return type("Mine", (Policy,), {"inputs": ("RD",)} | members)()


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({}, "Mine needs a static method act"),
        ({"act": staticmethod(lambda p, s, x: (x[1], 0.0))}, "IndexError"),
        ({"act": staticmethod(lambda p, s, x: x[0])}, "Mine can't run"),
        ({"act": staticmethod(lambda p, s, x: (np.ones(2)[0], 0.0))}, "Mine can't run"),
        ({"act": staticmethod(lambda p, s, x: (bare(x[0]), 0.0))}, "bare.*@numba.njit"),
        ({"bounds": {"gain": 1}}, "bounds must be"),
        ({"bounds": {"gain": (1, 0)}}, "from low to high"),
        ({"inputs": ("range",)}, "no task has all the inputs range .wall has RD"),
        ({"outputs": ("turn", "speed")}, "unknown first output 'turn'"),
    ],
)
def test_a_broken_policy_is_refused_before_it_drives(members, message):
    with pytest.raises(InputError, match=message):
        load_agent(policy_with(**members))


def test_two_policies_of_one_name_each_run_their_own_code():
    go = policy_with(act=staticmethod(lambda p, s, x: (1.0, math.log(x[0]) * 0.0)))
    stop = policy_with(act=staticmethod(lambda p, s, x: (-1.0, 0.0)))
    assert [bare(policy).agent().act(FAR)[0] for policy in (go, stop, go)] == [1, -1, 1]


def test_state_is_zeroed_before_a_policys_own_reset_and_parameters_keep_to_their_bounds():
    class FromTen(Counter):
        state_size = 2

        @staticmethod
        def reset(state):
            state[1] = 10.0

    agent = bare(FromTen()).agent()
    for _ in range(2):
        agent.reset()
        agent.act(FAR)
        assert agent.state.policy.state.tolist() == [1, 10]
    with pytest.raises(InputError, match=r"speed must be from 0.2 to 0.6, not 5"):
        Counter([5])


def rules_over(function):
    rules = (Rule((0,), (0, 1)), Rule((1,), (2, 1)))
    rule_base = RuleBase((Variable("x", 0, 1, ("low", "high")),), (SPEED, TURN), rules)
    return bare(rule_base, WallSetup.of().with_input("x", function))


def test_controllers_in_one_evaluation_each_keep_their_own_input_of_a_name():
    agents = {"stands": rules_over(lambda o: 0.0), "drives": rules_over(lambda o: 1.0)}
    stands, drives = evaluate(agents, "B", runs=1, backend="kinematic").results
    assert (stands["stalls"], drives["collisions"]) == (1, 1)


def test_a_broken_input_is_named_and_a_nan_drives_nothing():
    for function in (lambda o: o[20], lambda o: o, np.min):
        with pytest.raises(InputError, match="the input 'x' can't run"):
            rules_over(function).agent()
    assert np.isnan(rules_over(lambda o: math.nan).agent().act(FAR)).all()


def test_options_for_wall_followers_reach_a_bare_policy():
    (row,) = evaluate(Counter, "B", runs=1, backend="kinematic", recovery=False).results
    assert not row["safety"]


def test_code_goes_into_no_file(tmp_path):
    with pytest.raises(InputError, match="can't hold Counter"):
        save_controller(Controller.of(Counter()), tmp_path / "c.json")
    with pytest.raises(InputError, match="only a fuzzy controller"):
        export(Controller.of(Counter()), format="c")
    assert not list(tmp_path.iterdir())


def test_a_policy_in_a_file_is_an_agent(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import sonargym\n"
        "from sonargym.controllers.pid import GAINS, Pid\n"
        "controller = sonargym.Controller.of(Pid(GAINS))\n"
    )
    (row,) = evaluate(f"{tmp_path}/mine.py:controller", "B", runs=1, backend="kinematic").results
    assert row["completed"] == 1 and row["safety"]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda agent: pickle.loads(pickle.dumps(agent))])
@pytest.mark.parametrize("name", ["wall", "pid"])
def test_a_copy_of_an_agent_goes_on_as_the_original_does(name, clone):
    env = WallFollowingEnv("B", backend="kinematic")
    agent = load_agent(name)
    observation, _ = env.reset(seed=0)
    for _ in range(20):
        observation, *_ = env.step(agent.act(observation))
    twin = clone(agent)
    for _ in range(20):
        action = agent.act(observation)
        assert np.array_equal(twin.act(observation), action)
        observation, *_ = env.step(action)


def test_added_inputs_reach_the_rules_by_name_and_a_file_asks_for_them(tmp_path):
    task = WallSetup.of().with_input("ahead", lambda observation: observation[0])
    task = task.with_input("behind", lambda observation: observation[8])
    inputs = tuple(Variable(name, 0, 4, ("near", "far")) for name in ("BEHIND", "LV", "ahead"))
    rules = RuleBase(inputs, (SPEED, TURN), (Rule((LEFT_OUT, LEFT_OUT, 0), (0, 2)),))
    save_controller(bare(rules, task), tmp_path / "c.json")
    agent = load_agent(tmp_path / "c.json", task)
    observation = FAR.copy()
    observation[[0, 8]] = 1, 3
    assert agent.act(observation) == pytest.approx((-1, 1))
    assert agent.state.inputs == pytest.approx((3, 0.3 / 0.61, 1))
    assert "ahead: an input of your own" in export(tmp_path / "c.json", format="c")
    with pytest.raises(InputError, match=r"unknown input 'BEHIND'.*with_input"):
        load_agent(tmp_path / "c.json")
    with pytest.raises(InputError, match="already has an input 'rd'"):
        task.with_input("rd", abs)


def test_the_order_of_a_rule_bases_inputs_does_not_matter():
    paper = load_controller("paper")
    rules = tuple(rule._replace(antecedents=rule.antecedents[::-1]) for rule in paper.policy.rules)
    reversed_inputs = replace(paper.policy, inputs=paper.policy.inputs[::-1], rules=rules)
    agents = {"paper": paper, "reversed": replace(paper, policy=reversed_inputs)}
    first, second = evaluate(agents, "B", runs=1, backend="kinematic").runs.values()
    assert np.array_equal(first[0].track, second[0].track)


@settings(derandomize=True, deadline=None)
@given(st.floats(-1, 4), st.floats(-9, 9), st.floats(-9, 9))
def test_an_input_that_every_rule_leaves_out_changes_nothing(distance, first, second):
    inputs = (Variable("RD", 0, 3, ("near", "good", "far")), Variable("OR", -1, 1, ("a", "b")))
    rules = tuple(Rule((label, LEFT_OUT), (label, 2 - label)) for label in range(3))
    with_it = RuleBase(inputs, (SPEED, TURN), rules)
    without = RuleBase(inputs[:1], (SPEED, TURN), tuple(Rule(a[:1], c) for a, c, _ in rules))
    expected = pytest.approx(without([distance]))
    assert with_it([distance, first]) == expected and with_it([distance, second]) == expected


@pytest.mark.parametrize("rule", [Rule((2,), (0, 0)), Rule((0, 0), (0, 0)), Rule((0,), (-1, 0))])
def test_a_rule_with_a_label_that_does_not_exist_is_refused(rule):
    with pytest.raises(InputError, match="rule 1 needs"):
        RuleBase((Variable("RD", 0, 3, ("near", "far")),), (SPEED, TURN), (rule,))
