import json
from dataclasses import replace

import pytest

from sonargym import Objective, WallSetup, load_controller, train_wall
from sonargym.errors import SonargymError
from sonargym.learning.examples import generate_examples
from sonargym.learning.optimiser import Optimiser, OptimiserSettings
from sonargym.learning.rule_encoding import RuleEncoding
from sonargym.learning.wall_attempts import CRUISING
from sonargym.learning.wall_behaviour import wall_behaviour


@pytest.fixture(scope="module")
def examples():
    return generate_examples(wall_behaviour(WallSetup.of()))


def refined(examples, rules, settings, seed=0):
    paper = load_controller("paper")
    objective = Objective(paper, 2 * settings.pairs, seed, RuleEncoding(paper, rules, examples))
    optimiser = Optimiser(objective, settings, seed)
    for _ in optimiser.evolve():
        pass
    return optimiser.best()


def cost(controller, scenarios):
    objective = Objective(controller, scenarios, seed=99)
    return objective([objective.start])[0]


@pytest.mark.parametrize("has_examples", [True, False])
def test_a_genome_gives_its_controller_back(examples, has_examples):
    paper = load_controller("paper")
    encoding = RuleEncoding(paper, examples=examples if has_examples else None)
    decoded = encoding.controller(encoding.start)
    assert decoded.perception == paper.perception
    for mine, theirs in zip(decoded.rule_base.rules, paper.rule_base.rules, strict=True):
        assert mine[:2] == theirs[:2] and mine.weight == pytest.approx(theirs.weight, abs=3e-4)


def test_the_rule_for_cruising_is_the_last_to_be_dropped(examples):
    encoding = RuleEncoding(load_controller("paper"), 1, examples, CRUISING)
    rule_base = encoding.controller(encoding.start).rule_base
    assert str(rule_base).startswith("IF RD is M and DQ is H and OR is Z and LV is H THEN")


def test_refinement_drives_better_with_fewer_rules(examples):
    after = refined(examples, 30, OptimiserSettings(generations=30, pairs=40))
    assert len(after.rule_base) == 30
    assert cost(after, 150) < cost(load_controller("paper"), 150)


def test_refinement_does_not_depend_on_the_number_of_threads(examples, monkeypatch):
    settings = OptimiserSettings(generations=4, pairs=8)
    results = []
    for threads in (1, 3):
        monkeypatch.setattr("sonargym.learning.objective.cores", lambda threads=threads: threads)
        results.append(refined(examples, 20, settings))
    assert results[0] == results[1] != refined(examples, 20, settings, seed=1)


def test_a_controller_that_cannot_lap_is_not_handed_over_quietly(tmp_path, monkeypatch):
    deaf = WallSetup.of().robot.but(sonar={"sensors": [90]})
    monkeypatch.setattr("sonargym.learning.check.WORLDS", 4)
    monkeypatch.setattr(
        "sonargym.learning.train_wall.OptimiserSettings",
        lambda *sizes: OptimiserSettings(*sizes, pairs=2),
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


def test_the_left_wall_costs_about_as_much_as_the_right():
    wall = load_controller("wall")
    left = wall.for_task(wall.task.but(side="left"))
    assert cost(left, 200) == pytest.approx(cost(wall, 200), rel=0.25)
