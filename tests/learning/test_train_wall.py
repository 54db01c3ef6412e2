import json
from dataclasses import replace

import numpy as np
import pytest

from sonargym import WallSetup, generate_world, load_controller, train_wall
from sonargym.controllers.controller import build_pilot
from sonargym.envs.wall_following import WallFollowingEnv
from sonargym.errors import SonargymError
from sonargym.learning import refine
from sonargym.learning.examples import generate_examples
from sonargym.learning.encodings import Codec
from sonargym.learning.objective import build_ground, drive_cost
from sonargym.learning.optimiser import Refinement, RefineSettings
from sonargym.learning.rollout import build_course, drive
from sonargym.learning.wall_behaviour import wall_behaviour
from sonargym.plane import Pose


@pytest.fixture(scope="module")
def examples():
    return generate_examples(wall_behaviour(WallSetup.of()))


def refined(examples, settings, seed=0):
    refinement = Refinement(load_controller("paper"), examples, settings, seed)
    for _ in refinement.evolve():
        pass
    return refinement.best()


def test_a_compiled_rollout_is_the_envs_own_run():
    world, wall = generate_world(3), load_controller("wall")
    course = build_course(world, wall.setup)
    env, agent = WallFollowingEnv(world, backend="kinematic", observation="timed"), wall.agent()
    env.reset(seed=5)
    rng = np.random.default_rng(5)
    rng.integers(1)
    _, rows = drive(
        course, build_pilot(wall, wall.setup), course.start, int(rng.integers(2**63)), 100
    )
    observation, _ = env.reset(seed=5, options={"pose": course.start})
    for row in course.track[1:rows]:
        observation, *_, info = env.step(agent.act(observation))
        assert info["pose"].tolist() == row[1:4].tolist()


def test_a_genome_gives_its_controller_back(examples):
    paper = load_controller("paper")
    codec = Codec(paper)
    decoded = codec.controller(codec.encode(examples), 41)
    assert decoded.perception == paper.perception
    for mine, theirs in zip(decoded.rule_base.rules, paper.rule_base.rules, strict=True):
        assert mine[:2] == theirs[:2] and mine.weight == pytest.approx(theirs.weight, abs=3e-4)


def test_refinement_drives_better_with_fewer_rules(examples):
    before, after = (
        load_controller("paper"),
        refined(examples, RefineSettings(rules=30, generations=30, pairs=40)),
    )
    rng = np.random.default_rng(99)
    grounds = [build_ground(before, rng) for _ in range(150)]

    def cost(controller):
        pilots = (ground.pilot._replace(rules=controller.rule_base.table) for ground in grounds)
        return np.median(
            [
                drive_cost(g.course, p, Pose(*g.starts[0]), 1, g.steps, g.has_circuit)
                for g, p in zip(grounds, pilots, strict=True)
            ]
        )

    assert len(after.rule_base) == 30
    assert cost(after) < cost(before)


def test_refinement_does_not_depend_on_the_number_of_threads(examples, monkeypatch):
    settings, results = RefineSettings(generations=4, pairs=8), []
    for threads in (1, 3):
        monkeypatch.setattr(refine, "cores", lambda threads=threads: threads)
        results.append(refined(examples, settings))
    assert results[0] == results[1] != refined(examples, settings, seed=1)


def test_a_controller_that_cannot_lap_is_not_handed_over_quietly(tmp_path, monkeypatch):
    deaf = WallSetup.of().robot.but(sonar={"sensors": [90]})
    monkeypatch.setattr("sonargym.learning.check.WORLDS", 4)
    monkeypatch.setattr(
        "sonargym.learning.train_wall.RefineSettings",
        lambda *sizes: RefineSettings(*sizes, pairs=2),
    )
    with pytest.raises(
        SonargymError,
        match=r"in 3 attempts no controller passed the check.*0% of laps of roomy worlds, not 90%",
    ):
        train_wall(robot=deaf, generations=2, refine_generations=2, evaluate=False, out=tmp_path)
    assert json.loads((tmp_path / "report.json").read_text())["training"]["attempts"] == 3
    assert load_controller(tmp_path / "controller.json").origin["lapped_roomy"] == 0


def test_no_refine_is_one_search_and_the_seed_decides_it():
    first, again, other = (
        train_wall(refine=False, evaluate=False, generations=30, seed=seed) for seed in (1, 1, 2)
    )
    assert (
        first.controller
        == again.controller
        != replace(other.controller, origin=first.controller.origin)
    )
    assert list(first.curves) == ["search"] and first.summary["attempts"] == 1


def test_a_robot_for_the_left_wall_practises_as_its_mirror_image():
    wall, costs = load_controller("wall"), []
    for side, sign in (("right", -1), ("left", 1)):
        robot = wall.setup.robot.but(sonar={"sensors": [sign * 22.5 * k for k in range(6)]})
        ground = build_ground(
            replace(wall, setup=WallSetup.of(robot, side)), np.random.default_rng(0)
        )
        costs.append(
            drive_cost(
                ground.course,
                ground.pilot,
                Pose(*ground.starts[0]),
                1,
                ground.steps,
                ground.has_circuit,
            )
        )
    assert costs[0] == pytest.approx(costs[1])
