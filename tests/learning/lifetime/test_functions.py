import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym import InputError
from sonargym.learning.individuals import seeded_deap
from sonargym.learning.lifetime.episodes import SUMMARY, VARIABLES
from sonargym.learning.lifetime.formulas import readable
from sonargym.learning.lifetime.functions import ARITY, Function
from sonargym.learning.lifetime.trees import MAX_NODES, offspring, random_function


def descendants(seed, count):
    with seeded_deap(seed):
        functions = [random_function(), random_function()]
        while len(functions) < count:
            functions.append(offspring(*functions[:-3:-1]))
    return functions


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_postfix_its_text_and_its_readable_formula_agree_with_python(seed):
    summary = np.random.default_rng(seed).random(len(SUMMARY))
    summary[SUMMARY.index("D")] *= 2
    names = dict(zip(SUMMARY, summary, strict=True), neg=lambda x: -x, square=lambda x: x * x)
    for function in descendants(seed, 10):
        assert function(summary) == pytest.approx(eval(str(function), names))
        formula = readable(function)
        rounded = pytest.approx(function(summary), rel=5e-3, abs=2e-3)
        assert eval(formula, names) == rounded
        assert Function.parse(formula)(summary) == rounded
        assert Function.parse(str(function)) == function


def test_evolved_trees_stay_small_and_use_the_papers_parts_only():
    functions = descendants(0, 2000)
    assert max(map(len, functions)) == MAX_NODES
    tokens = set().union(*(function.postfix for function in functions))
    assert {token for token in tokens if isinstance(token, str)} == {*ARITY, *VARIABLES}


def test_the_global_generator_is_left_as_it_was():
    before = random.getstate()
    assert descendants(1, 9) == descendants(1, 9)
    assert random.getstate() == before


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("neg(s4) + abs(D) - s4", "D - 2*s4"),
        ("max(T, -0.3) * (0.5 * T) + (A - A)", "0.5*T**2"),
        ("min(s1 + s2, s1) - max(s3, A) + 0.2 * 0.5", "s1 - max(A, s3) + 0.1"),
        ("s0 - s0", "0"),
        ("0.1*T + 0.2*T - 0.3*T - D", "-D"),
        ("square(T) * square(T) * T", "T*(T**2)**2"),
        ("max(s1, max(s2, s3))", "max(max(s1, s2), s3)"),
    ],
)
def test_formulas_are_simplified(formula, expected):
    assert readable(Function.parse(formula)) == expected


def test_a_formula_of_a_huge_degree_is_left_as_it_is():
    formula = "max(" + "square(" * 26 + "T" + ")" * 26 + ", 0.3)"
    assert readable(Function.parse(formula)) == formula


def test_a_value_that_is_not_finite_is_the_worst():
    for formula in ("-square(1e200)", "square(1e200) - square(1e200)"):
        assert Function.parse(formula)(np.zeros(len(SUMMARY))) == math.inf


@pytest.mark.parametrize(
    "text", ["", "D +", "D / T", "s9", "print(1)", "max(D)", "1e999", "'D'", "D+" * 300 + "D"]
)
def test_a_bad_formula_is_refused(text):
    with pytest.raises(InputError, match="formula"):
        Function.parse(text)
