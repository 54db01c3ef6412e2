from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from sonargym import GoalSetup, load_controller, load_world, ssga_toolbox, steady_state
from sonargym.controllers.goal_seeker import SPEED, STEERING
from sonargym.envs.goal_seeking import GoalSeekingEnv
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.operators import (
    cross,
    mutate,
    mutation_deviation,
    new_stream,
    select,
)
from sonargym.learning.lifetime.ssga import Ssga
from sonargym.worlds.movers import Mover

SETUP = GoalSetup.of()
FUNCTION = Function.parse("D - s3 - s4")
BUSY = replace(
    load_world("B"), movers=(Mover(0.3, "plaster", ((0, 5, 2.5), (9, 3, 2.5), (18, 5, 2.5)), True),)
)


def test_selection_deletes_a_worst_member_and_draws_parents_evenly_from_the_rest():
    stream, scores = new_stream(0), np.array([1.0, 5.0, 2.0, 5.0, 0.0])
    picks = np.array([select(stream, scores) for _ in range(4000)])
    assert all(len(set(pick)) == 3 for pick in picks.tolist())
    assert np.bincount(picks[:, 0], minlength=5) / 4000 == pytest.approx(
        [0, 0.5, 0, 0.5, 0], abs=0.03
    )
    for parents in picks.T[1:]:
        assert np.bincount(parents) / 4000 == pytest.approx(
            [0.25, 0.125, 0.25, 0.125, 0.25], abs=0.03
        )


def test_crossover_has_one_point_which_can_be_between_any_two_genes():
    stream, child, points = new_stream(0), np.empty((10, 11)), set()
    for _ in range(1500):
        cross(stream, np.zeros((10, 11)), np.ones((10, 11)), child)
        assert (np.diff(child.ravel()) >= 0).all()
        points.add(child.sum())
    assert points == set(range(1, 110))


def test_mutation_follows_equation_4():
    stream, scores = new_stream(0), np.array([2.0, 3.0, 6.0, np.inf])
    assert [mutation_deviation(scores, parent) for parent in range(4)] == pytest.approx(
        [0.02, 0.07, 0.22, 0.22]
    )
    assert mutation_deviation(np.ones(3), 0) == 0.02
    children = np.zeros((1000, 10, 11))
    children[..., SPEED] = 0.5
    for child in children:
        mutate(stream, child, scores, 1)
    assert children[..., STEERING:].std(axis=(0, 1)) == pytest.approx(0.07, rel=0.03)
    assert (children[..., :STEERING] != 0).mean() == pytest.approx(0.02, rel=0.1)


@pytest.mark.parametrize(
    ("world", "robot"),
    [("three-goals", "seeker"), ("cluttered-3", "seeker"), (BUSY, "seeker"), ("B", "nomad200")],
)
def test_the_toolbox_in_an_env_and_the_compiled_loop_end_with_the_same_population(world, robot):
    env = gymnasium.make(
        "sonargym/GoalSeeking-v0", world=world, robot=robot, backend="kinematic", noise=False
    )
    *_, members = steady_state(ssga_toolbox(env, FUNCTION, seed=5), 8, 30)
    compiled = Ssga(env.unwrapped.world, env.unwrapped.setup, 8, 30).run(FUNCTION, 5)
    assert np.array([member.genome for member in members]) == pytest.approx(
        compiled.genomes, abs=1e-5
    )
    assert np.array([member.summary for member in members]) == pytest.approx(
        compiled.summaries, abs=1e-5
    )


def test_a_robot_goes_on_learning_in_pybullet():
    toolbox = ssga_toolbox(GoalSeekingEnv("B"), "final_D + T", rules=load_controller("goal"))
    populations = list(steady_state(toolbox, 6, 25))
    first, last = ([member.fitness.values[0] for member in populations[k]] for k in (5, -1))
    assert np.median(last) < np.median(first) and any(
        member.has_arrived for member in populations[-1]
    )


def test_a_good_function_teaches_what_a_constant_does_not():
    ssga = Ssga(load_world("slalom"), SETUP)
    good, constant = (
        np.mean([ssga.run(f, seed).success for seed in range(20)])
        for f in (FUNCTION, Function((0.0,)))
    )
    assert good > 0.3 and constant < 0.06
