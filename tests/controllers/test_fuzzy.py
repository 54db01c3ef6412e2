import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym.controllers.fuzzy import BATCH, Rule, RuleBase, Variable
from sonargym.controllers.rule_files import load_rules
from sonargym.errors import InputError

X, Y = (
    Variable("x", 0.0, 2.0, ("low", "middle", "high")),
    Variable("y", -1.0, 1.0, ("left", "right")),
)
PAPER = load_rules("paper")


@st.composite
def rule_bases(draw):
    def variable(name):
        low, width, count = (
            draw(st.floats(-50, 50)),
            draw(st.floats(0.1, 100)),
            draw(st.integers(2, 5)),
        )
        return Variable(name, low, low + width, tuple("abcde"[:count]))

    def labels(variables):
        return st.tuples(*(st.integers(0, len(each.labels) - 1) for each in variables))

    inputs, outputs = (
        tuple(variable(f"{side}{k}") for k in range(draw(st.integers(1, 3)))) for side in "xy"
    )
    rule = st.builds(
        Rule, labels(inputs), labels(outputs), st.integers(0, 100).map(lambda n: n / 100)
    )
    return RuleBase(inputs, outputs, tuple(draw(st.lists(rule, max_size=12))))


def plain_inference(rule_base, row):
    """Eq. 17."""
    total, sums = 0.0, np.zeros(len(rule_base.outputs))
    for antecedents, consequents, weight in rule_base.rules:
        degree = min(
            max(0, 1 - abs(min(max(x, v.low), v.high) - v.peaks[k]) / (v.peaks[1] - v.peaks[0]))
            for v, k, x in zip(rule_base.inputs, antecedents, row, strict=True)
        )
        if degree > 1e-9:
            total += degree * weight
            sums += [
                degree * weight * v.peaks[k]
                for v, k in zip(rule_base.outputs, consequents, strict=True)
            ]
    return sums / total if total else sums


@settings(max_examples=60, deadline=None, derandomize=True)
@given(rule_bases(), st.integers(0, 2**32))
def test_inference_is_eq_17_between_on_and_beyond_the_peaks(rule_base, seed):
    rng = np.random.default_rng(seed)
    columns = [
        [*rng.uniform(v.low - 1, v.high + 1, 10), *rng.choice(v.peaks, 10)]
        for v in rule_base.inputs
    ]
    rows = np.transpose(columns)
    assert rule_base(rows) == pytest.approx(
        np.array([plain_inference(rule_base, row) for row in rows]), abs=1e-8
    )


@settings(derandomize=True)
@given(st.floats(allow_nan=False))
def test_memberships_sum_to_one(value):
    assert X.memberships(value).sum() == pytest.approx(1)


def test_a_worked_example():
    rule_base = RuleBase((X,), (Y,), (Rule((0,), (0,), 0.5), Rule((1,), (1,), 1.0)))
    assert rule_base([0.25]) == pytest.approx([(0.75 * 0.5 * -1 + 0.25) / (0.75 * 0.5 + 0.25)])
    assert rule_base([[-np.inf], [2]]).tolist() == [[-1], [0]]
    assert str(rule_base).splitlines()[0] == "IF x is low THEN y is left with [0.5000]"


@pytest.mark.parametrize("count", [0, 1, BATCH, 2 * BATCH + 1])
def test_rows_give_the_same_together_as_alone(count):
    rows = np.random.default_rng(0).uniform((0, 0, -45, 0), (3, 2, 45, 1), (count, 4))
    together = PAPER(np.asfortranarray(rows))
    assert together.shape == (count, 2)
    assert together.tolist() == [PAPER(row.tolist()).tolist() for row in rows]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([1, 1, 1], "RD, DQ, OR, LV"),
        (1.0, "shape"),
        ([[1, 1, 1, 1]] * 999 + [[1, np.nan, 1, 1]], "NaN"),
    ],
)
def test_bad_inputs_are_refused(inputs, message):
    with pytest.raises(InputError, match=message):
        PAPER(inputs)
