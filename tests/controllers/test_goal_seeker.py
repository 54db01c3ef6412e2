import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym import GoalSetup, InputError, evaluate, load_agent, load_controller, load_robot
from sonargym.controllers.controller import Controller
from sonargym.controllers.files import save_controller
from sonargym.controllers.goal_seeker import GoalRule, GoalRules
from sonargym.controllers.rule_files import SHIPPED
from sonargym.tasks.goal.perception import RANGE_NAMES

conditions = st.dictionaries(st.sampled_from(RANGE_NAMES), st.sampled_from(["near", "far"]))
rule_lists = st.lists(
    st.builds(GoalRule, conditions, st.floats(-1, 1), st.floats(0, 1)), max_size=10
).map(tuple)
ranges = st.lists(st.sampled_from([0.0, 1.2]) | st.floats(0.01, 1.19), min_size=8, max_size=8)


def by_the_equations(rules, s, bearing):
    degrees = {f"s{j}": {"near": 1 - x, "far": x} for j, x in enumerate(s)}
    strengths = [
        math.prod(degrees[name][label] for name, label in rule.given.items()) for rule in rules
    ]
    tracing = np.array([1, np.clip(math.degrees(bearing) / 30, -1, 1)])
    if not any(strengths):
        return tracing
    fuzzy = np.average([(rule.speed, rule.steering) for rule in rules], axis=0, weights=strengths)
    return min(s) * tracing + (1 - min(s)) * fuzzy


@settings(max_examples=200, deadline=None, derandomize=True)
@given(rule_lists, ranges, st.floats(-math.pi, math.pi))
def test_the_agent_follows_the_equations(rules, ranges, bearing):
    agent = Controller.of(GoalRules(rules)).but(recovery=False).agent()
    action = agent.act([*ranges, 0, 0, 0, 0, bearing, 5])
    assert action == pytest.approx(
        by_the_equations(rules, np.divide(ranges, 1.2), bearing), abs=1e-4
    )


@settings(max_examples=25, deadline=None, derandomize=True)
@given(rule_lists)
def test_rules_survive_a_genome_and_a_file(tmp_path_factory, rules):
    controller, path = (
        Controller.of(GoalRules(rules), GoalSetup.of(top_speed=0.2)),
        tmp_path_factory.mktemp("c") / "c.json",
    )
    assert GoalRules.from_genome(controller.policy.genome).rules == rules
    save_controller(controller, path)
    assert load_controller(path) == controller


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            {"if": {"s8": "near"}, "then": {"steering": 0, "speed": 1}},
            r"rules\[9\].if: unknown input 's8'",
        ),
        (
            {"if": {"s1": "close"}, "then": {"steering": 0, "speed": 1}},
            "choose from any, near, far",
        ),
        ({"if": {"s1": "near", "S1": "far"}, "then": {"steering": 0, "speed": 1}}, "given twice"),
        ({"if": {}, "then": {"steering": 30, "speed": 1}}, r"rules\[9\].then.steering"),
    ],
)
def test_a_bad_rule_is_named(tmp_path, rule, message):
    content = json.loads(SHIPPED["human"].read_text())
    content["rules"].append(rule)
    (tmp_path / "c.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        load_controller(tmp_path / "c.json")


def test_another_robot_lends_all_its_forward_sensors_and_no_others():
    perception = load_agent("goal", GoalSetup.of("nomad200")).state.perception
    assert set(perception.sources[:, 1]) == {0, 1, 2, 3, 4, 12, 13, 14, 15}
    with pytest.raises(InputError, match="no sensor within"):
        load_agent("goal", GoalSetup.of(load_robot("seeker").but(sonar={"sensors": [0, -45, -90]})))


@pytest.mark.parametrize("observation", [np.ones(12), np.full(14, np.nan)])
def test_a_bad_observation_is_refused(observation):
    with pytest.raises(InputError, match="observation"):
        load_agent("goal").act(observation)


@pytest.mark.parametrize(
    ("agent", "options"),
    [
        ("goal", {"task": "wall"}),
        ("paper", {"task": "goal"}),
        ("goal", {"side": "left"}),
        ("paper", {"goal": (1, 0)}),
    ],
)
def test_the_tasks_are_not_mixed(agent, options):
    with pytest.raises(InputError, match="task"):
        evaluate(agent, "A", runs=1, backend="kinematic", **options)


def test_the_shipped_agent_beats_the_human_rules_in_unseen_layouts():
    evaluation = evaluate(
        ["goal", "human"], [f"cluttered-{n}" for n in range(50)], runs=1, backend="kinematic"
    )
    goal, human = (
        sum(row["completed"] for row in evaluation.results if row["agent"] == a)
        for a in evaluation.agents
    )
    assert goal >= 45 and goal > human + 5
