"""The compiled learner against a plain reading of the paper's equations."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym.learning.examples import generate_examples, search_space
from sonargym.learning.individuals import Individual, seeded_deap
from sonargym.learning.methods import METHODS, new_search
from sonargym.learning.search import WcorSettings
from sonargym.learning.wall_behaviour import FINE_GRANULARITIES, FINE_PRECISIONS, wall_behaviour
from sonargym.learning.wcor import Wcor, max_min_arithmetical
from sonargym.tasks.wall.task import WallSetup

SETUP = WallSetup.of()
BEHAVIOUR = wall_behaviour(SETUP)
HORIZON = 0.61 / 0.76


@pytest.fixture(scope="module")
def examples():
    return generate_examples(BEHAVIOUR)


def plain_score(rd, dq, orientation, lv, la, av):
    """Eqs. 8 to 11, with angles in degrees."""
    new_lv = np.clip(lv + la, 0, 1)
    new_orientation = orientation - av * math.degrees(SETUP.robot.max_turn_rate) * HORIZON
    new_rd = (
        rd - new_lv * 0.61 * HORIZON * np.sin(np.radians(orientation + new_orientation) / 2) / 0.51
    )
    reference = np.minimum(1, rd * (1 + dq) / 2)
    return (
        100 * abs(new_rd - reference) / 0.25
        + 10 * abs(1 - new_lv) / 0.2
        + abs(new_orientation) / 7.5
    )


def membership(variable, label, value):
    return np.interp(value, variable.peaks, np.eye(len(variable.labels))[label])


def memberships(variables, labels, values):
    return [membership(*each) for each in zip(variables, labels, values, strict=True)]


def plain_error(rule_base, examples):
    """Eq. 17, then eqs. 14, 13 and 12."""
    sums, totals = np.zeros((2, len(examples.states))), np.zeros(len(examples.states))
    for antecedents, consequents, weight in rule_base.rules:
        strength = weight * np.min(
            memberships(rule_base.inputs, antecedents, examples.states.T), axis=0
        )
        strength[strength < 1e-12] = 0
        sums += [
            strength * output.peaks[k]
            for output, k in zip(rule_base.outputs, consequents, strict=True)
        ]
        totals += strength
    actions = np.divide(sums, totals, out=np.zeros_like(sums), where=totals > 0)
    h = (plain_score(*examples.states.T, *examples.actions.T) + 1) / (
        plain_score(*examples.states.T, *actions) + 1
    )
    return np.sum(np.where(h <= 1, (1 - h) * 1000 + 1, np.exp(1 - h)) ** 2) / (2 * len(h))


def best_labels(variables, values):
    """Eqs. 18 and 19: every combination of the labels that no other label beats."""
    degrees = [
        [membership(v, k, x) for k in range(len(v.labels))]
        for v, x in zip(variables, values, strict=True)
    ]
    return list(
        itertools.product(
            *([k for k, d in enumerate(each) if d >= max(each) - 1e-9] for each in degrees)
        )
    )


@pytest.fixture(scope="module")
def suggested_rules(examples):
    """For each subspace, its examples' best consequents with their highest Wang–Mendel degree."""
    found = {}
    for state, action in zip(examples.states, examples.actions, strict=True):
        for given_, then in itertools.product(
            best_labels(BEHAVIOUR.inputs, state), best_labels(BEHAVIOUR.outputs, action)
        ):
            degree = math.prod(
                memberships(BEHAVIOUR.inputs + BEHAVIOUR.outputs, given_ + then, [*state, *action])
            )
            rules = found.setdefault(given_, {})
            rules[then] = max(degree, rules.get(then, 0))
    return found


def test_the_grids_are_those_of_tables_i_iv_and_vi():
    assert (len(BEHAVIOUR.states()), len(BEHAVIOUR.actions())) == (5070, 17 * 41)
    fine = wall_behaviour(SETUP, FINE_PRECISIONS, FINE_GRANULARITIES)
    assert len(fine.states()) == 24624
    assert [len(variable.labels) for variable in fine.inputs + fine.outputs] == [7, 2, 7, 3, 9, 9]


def test_each_example_has_the_best_action_by_eqs_8_to_11(examples):
    own = plain_score(*examples.states.T, *examples.actions.T)
    least = plain_score(*examples.states.T[..., None], *BEHAVIOUR.actions().T).min(axis=1)
    assert examples.scores == pytest.approx(own, abs=2e-3)
    assert own == pytest.approx(least, abs=3e-3)


def test_among_equally_good_actions_the_smallest_is_taken(examples):
    ideal = np.isclose(examples.states, (1, 2, 0, 1)).all(
        axis=1
    )  # any LA from 0 up keeps the top speed
    assert examples.actions[ideal][0] == pytest.approx((0, 0))


def test_the_model_and_the_score_can_be_called_alone(examples):
    columns = *examples.states[::50].T, *examples.actions[::50].T
    assert BEHAVIOUR.score(*BEHAVIOUR.model(*columns)) == pytest.approx(
        plain_score(*columns), abs=2e-3
    )


def test_the_search_space_follows_eqs_18_and_19(examples, suggested_rules):
    space = search_space(BEHAVIOUR, examples)
    found = {
        tuple(labels): set(map(tuple, candidates))
        for labels, candidates in zip(*space, strict=True)
    }
    assert found == {labels: set(rules) for labels, rules in suggested_rules.items()}


def test_wang_mendel_keeps_each_subspaces_most_important_rule_and_alm_offers_it_too(
    suggested_rules,
):
    search, alm = (new_search(method, BEHAVIOUR, WcorSettings(), 0) for method in ("wm", "alm"))
    assert list(search.evolve()) == [0]
    assert len(search.best()) == 80
    offered = [
        (tuple(labels), tuple(then))
        for labels, (then,) in zip(alm.antecedents, alm.candidates, strict=True)
    ]
    assert len(set(offered)) == 160
    for antecedents, consequents, _ in search.best().rules:
        degrees = suggested_rules[antecedents]
        assert degrees[consequents] == pytest.approx(max(degrees.values()))
        assert (antecedents, consequents) in offered


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=3, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32), generations=st.integers(0, 30))
def test_the_fitness_is_that_of_eqs_12_to_14(examples, method, seed, generations):
    search = new_search(method, BEHAVIOUR, WcorSettings(beta=0, generations=generations), seed)
    list(search.evolve())
    assert search.history[-1] == pytest.approx(plain_error(search.best(), examples), rel=1e-4)


def test_every_member_of_a_population_has_the_cost_of_eq_23(examples):
    search = Wcor(BEHAVIOUR, WcorSettings(beta=0.3, population=12, mutation=0.5, generations=5), 1)
    steps = search.evolve()

    def members():
        return [(search.rule_base(each), each.fitness.values[0]) for each in search.population]

    next(steps)
    (first, _), *_ = members()
    assert {rule.weight for rule in first.rules} == {1.0}
    list(steps)
    for rule_base, cost in members():
        penalty = 0.3 * plain_error(first, examples) * len(rule_base) / 80
        assert cost == pytest.approx(plain_error(rule_base, examples) + penalty, rel=1e-4)


def test_selection_follows_eq_24():
    search = Wcor(BEHAVIOUR, WcorSettings(), 0)
    expected = np.array([1.25 - (1.25 - 0.75) * (rank - 1) / 60 for rank in range(1, 62)])
    population = [Individual([rank], np.ones(1)) for rank in range(61)]
    for individual in population:
        individual.fitness.values = (individual[0],)
    with seeded_deap(0):
        chosen = [search.toolbox.select(population[::-1], 61) for _ in range(2000)]
    copies = np.array([np.bincount(np.ravel(each), minlength=61) for each in chosen])
    assert (np.floor(expected - 1e-9) <= copies).all()
    assert (copies <= np.ceil(expected + 1e-9)).all()
    assert copies.mean(axis=0) == pytest.approx(expected, abs=0.07)


@settings(derandomize=True)
@given(
    st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=5), st.floats(0, 1)
)
def test_weights_cross_by_eqs_25_to_28(genes, a):
    v, w = np.array(genes).T
    expected = [
        a * w + (1 - a) * v,
        a * v + (1 - a) * w,
        list(map(min, genes)),
        list(map(max, genes)),
    ]
    assert np.array(max_min_arithmetical(v, w, a)) == pytest.approx(np.array(expected))
