import numpy as np
import pytest

from sonargym import (
    Controller,
    InputError,
    Objective,
    Rule,
    RuleBase,
    Variable,
    load_controller,
    rollout,
    tune,
)
from sonargym.controllers.pid import Pid, pid_controller
from sonargym.envs.base import RobotEnv

CHASER = RuleBase(
    (Variable("gap", 0.5, 1.5, ("near", "far")), Variable("bearing", -60, 60, ("right", "left"))),
    (
        Variable("speed", 0, 0.6, ("stop", "slow", "medium", "fast", "full")),
        Variable("turn", -45, 45, ("right", "none", "left")),
    ),
    (Rule((0, -1), (0, 1)), Rule((1, -1), (2, 1)), Rule((-1, 0), (1, 0)), Rule((-1, 1), (1, 2))),
)


def cost(controller):
    objective = Objective(controller, 60, seed=99)
    return objective([objective.start])[0]


@pytest.mark.parametrize(
    ("controller", "world"),
    [
        (load_controller("wall"), "generated-3"),
        (pid_controller(), "generated-3"),
        (load_controller("goal"), "cluttered-3"),
        (Controller.of(CHASER), "hall-3"),
    ],
    ids=["wall", "pid", "goal", "target"],
)
def test_a_rollout_is_the_envs_own_run(controller, world):
    env = RobotEnv(controller.task, world, backend="kinematic", observation="timed")
    start = controller.task.start(env.world)
    rng = np.random.default_rng(5)  # as the env draws its world, and then the seed of its noise
    rng.integers(1)
    run = rollout(controller, world, int(rng.integers(2**63)))
    agent = controller.agent()
    observation, _ = env.reset(seed=5, options={"pose": start})
    assert len(run.track) > 20
    for row in run.track[1:]:
        observation, *_, info = env.step(agent.act(observation))
        assert info["pose"].tolist() == row[1:4].tolist()


@pytest.mark.parametrize(
    "controller",
    [Controller.of(Pid()), Controller.of(CHASER), load_controller("human").but(recovery=True)],
    ids=["a vector", "rules that leave inputs out", "goal rules"],
)
def test_one_optimiser_improves_any_policy(controller):
    tuned = tune(controller, generations=20, pairs=24)
    assert cost(tuned) < 0.95 * cost(controller)
    assert tuned.origin["tuning"]["generations"] == 20


def test_tuning_is_repeatable_stays_within_bounds_and_can_drop_rules():
    first, again, other = (tune(Pid(), generations=3, pairs=4, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.policy.parameters, again.policy.parameters)
    assert not np.array_equal(first.policy.parameters, other.policy.parameters)
    low, high = np.transpose(list(Pid.bounds.values()))
    assert (low <= first.policy.parameters).all() and (first.policy.parameters <= high).all()
    assert len(tune(CHASER, rules=3, generations=3, pairs=4).rule_base) == 3


def test_a_batch_shares_its_drives_and_the_next_batch_has_new_ones():
    objective = Objective(pid_controller(), 8)
    first, second = objective([objective.start] * 2)
    assert first == second != objective([objective.start])[0]
    assert objective.drives == 3 * 8
    decoded = objective.controller(objective.start)
    assert decoded.policy.parameters == pytest.approx(pid_controller().policy.parameters)
    for genomes in (objective.start, [objective.start[1:]], [objective.start * np.nan]):
        with pytest.raises(InputError, match="genomes must"):
            objective(genomes)


def test_a_policy_that_never_gives_a_number_is_not_tuned_quietly():
    controller = Controller.of(Pid())
    objective = Objective(controller, 2)
    for scenario, _ in objective._scenarios:
        scenario.controller.policy.state["max_turn_rate"] = np.nan
    with pytest.raises(InputError, match="in every drive"):
        objective([objective.start])
