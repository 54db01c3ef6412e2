import random
from collections import Counter

import numpy as np
import pytest

from sonargym.errors import InputError
from sonargym.learning import fitness
from sonargym.learning.methods import METHODS, new_search
from sonargym.learning.search import WcorSettings
from sonargym.learning.wall_behaviour import (
    FINE_GRANULARITIES,
    GRANULARITIES,
    PRECISIONS,
    wall_behaviour,
)
from sonargym.tasks.wall.task import WallSetup

BEHAVIOUR = wall_behaviour(WallSetup.of())
SEARCHES = ["wcor", "cor", "alm"]


def run(method, seed=0, behaviour=BEHAVIOUR, **settings):
    search = new_search(method, behaviour, WcorSettings(**settings), seed)
    assert list(search.evolve()) == list(range(search.generations + 1))
    return search


def costs(individuals):
    return [individual.fitness.values[0] for individual in individuals]


def test_beta_sets_the_number_of_rules():
    searches = [run("wcor", beta=beta) for beta in (0.0, 0.2, 0.5)]
    free, usual, few = (len(search.best()) for search in searches)
    assert free > 60 > 48 >= usual >= 35 > few
    assert searches[1].evaluations == pytest.approx(150_000, rel=0.03)


@pytest.mark.parametrize("method", SEARCHES)
def test_a_search_never_loses_its_best_and_beats_wang_mendel(method):
    search = run(method, beta=0, generations=100)
    assert search.history == sorted(search.history, reverse=True)
    assert search.history[-1] < 0.95 * run("wm").history[0]


def test_only_wcor_has_weights_and_only_alm_has_double_consequents():
    for method in METHODS:
        rules = run(method, generations=20).best().rules
        assert all(0 <= rule.weight <= 1 for rule in rules)
        assert all(rule.weight == 1 for rule in rules) == (method != "wcor")
        assert max(Counter(rule.antecedents for rule in rules).values()) == (
            2 if method == "alm" else 1
        )


@pytest.mark.parametrize("method", SEARCHES)
def test_a_seed_gives_one_result_on_any_number_of_threads(method, monkeypatch):
    results = []
    for threads in (1, 2, 5):
        monkeypatch.setattr(fitness, "cores", lambda threads=threads: threads)
        search = run(method, 7, generations=20)
        results.append((costs(search.population), search.best()))
    assert results[0] == results[1] == results[2]
    assert costs(run(method, 8, generations=20).population) != results[0][0]


def test_a_search_and_its_caller_leave_each_others_random_numbers_alone():
    random.seed(1)
    expected = [random.random() for _ in range(11)]
    random.seed(1)
    search = new_search("wcor", BEHAVIOUR, WcorSettings(generations=10), 0)
    assert [random.random() for _ in search.evolve()] == expected
    assert search.best() == run("wcor", generations=10).best()


def test_crossover_keeps_the_best_two_of_eight_and_mutation_changes_one_gene():
    assert (
        run("wcor", population=10, generations=3, crossover=1, mutation=0).evaluations
        == 1 + 10 + 3 * 5 * 8
    )
    search = run("wcor", population=10, generations=0, crossover=1, mutation=0)
    toolbox = search.toolbox
    for parent in search.population:
        (mutant,) = toolbox.mutate(toolbox.clone(parent))
        assert np.not_equal(mutant, parent).sum() == 1
        assert np.array_equal(np.not_equal(mutant, parent), mutant.weights != parent.weights)
    scored = []
    batch_map = toolbox.map
    toolbox.register("map", lambda evaluate, each: scored.extend(each) or batch_map(evaluate, each))
    children = search._vary(search.population[:2])
    assert len({each.tobytes() + each.weights.tobytes() for each in scored}) == 8
    assert costs(children) == sorted(costs(scored))[:2]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_takes_other_granularities(method):
    behaviour = wall_behaviour(WallSetup.of(), granularities=FINE_GRANULARITIES)
    rule_base = run(method, behaviour=behaviour, generations=2).best()
    assert len(rule_base) > 200
    assert rule_base.inputs[3].labels == ("L", "M", "H")


@pytest.mark.parametrize(
    ("precisions", "granularities", "message"),
    [
        (PRECISIONS[:4], GRANULARITIES, "a precision for each of RD"),
        ((0, *PRECISIONS[1:]), GRANULARITIES, "precision of RD"),
        ((1e-6, *PRECISIONS[1:]), GRANULARITIES, "past the limit"),
        ((*PRECISIONS[:4], 1e-3, 1e-3), GRANULARITIES, "actions, and the limit"),
        (PRECISIONS, (4, 2), "a number of labels for each"),
        (PRECISIONS, (4, 1, 5, 2, 9, 9), "granularities must be"),
    ],
)
def test_bad_settings_are_refused(precisions, granularities, message):
    with pytest.raises(InputError, match=message):
        wall_behaviour(WallSetup.of(), precisions, granularities)


def test_an_unknown_method_lists_the_others():
    with pytest.raises(InputError, match="wcor, cor, wm, alm"):
        run("ants")
