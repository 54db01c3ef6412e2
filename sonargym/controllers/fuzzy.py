"""Weighted linguistic rules, and inference over them (eq. 17 of the WCOR paper)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sonargym.arguments import checked, number_array
from sonargym.compiled import Floats, kernel
from sonargym.errors import InputError

SCRATCH_ROWS = 2  # that `infer` needs, beside one for each input and output
PEAK_TIE = 1e-9  # an input this near a peak, in labels, is on it: rounding must not fire a neighbour's rules
BATCH = 256  # rows that are inferred at a time, so that the scratch stays in the cache


@checked
class Variable(NamedTuple):
    """Evenly spaced triangular labels, lowest first, with peaks on both ends of the range."""

    name: str
    low: float
    high: float
    labels: tuple[str, ...]

    @property
    def peaks(self) -> Floats:
        return np.linspace(self.low, self.high, len(self.labels))

    def memberships(self, values: ArrayLike) -> Floats:
        """The degree of each label, in a new last axis. Values are clamped to the range."""
        position = np.interp(
            np.asarray(values, float), (self.low, self.high), (0, len(self.labels) - 1)
        )
        return np.maximum(
            0, 1 - np.abs(np.asarray(position)[..., None] - np.arange(len(self.labels)))
        )


class Rule(NamedTuple):
    """The index of a label for each input and for each output, and a weight in [0, 1]."""

    antecedents: tuple[int, ...]
    consequents: tuple[int, ...]
    weight: float = 1.0


class RuleTable(NamedTuple):
    """A rule base as arrays. Input k is at position (x - lows[k]) * scales[k] among its labels."""

    lows: Floats
    scales: Floats
    last_labels: Floats
    antecedents: Floats  # shape (rules, inputs)
    peaks: Floats  # shape (rules, outputs)
    weights: Floats


@dataclass(frozen=True)
class RuleBase:
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]
    rules: tuple[Rule, ...]

    def __call__(self, inputs: ArrayLike) -> Floats:
        """The outputs for one row of inputs, or for an array of rows."""
        values = np.asarray(number_array("inputs", inputs), float, order="C")
        if values.ndim not in (1, 2) or values.shape[-1] != len(self.inputs):
            names = ", ".join(variable.name for variable in self.inputs)
            raise InputError(f"expected rows of {names}, not an array of shape {values.shape}")
        is_one = values.ndim == 1
        rows = values[None] if is_one else values
        results = np.empty((len(rows), len(self.outputs)))
        work = np.empty(
            (len(self.outputs) + len(self.inputs) + SCRATCH_ROWS, 1 if is_one else BATCH)
        )
        if not _infer_batches(
            *self.table, rows, work, results
        ):  # a tuple would take Numba longer than the work
            raise InputError("an input is NaN")
        return results[0] if is_one else results

    def __len__(self) -> int:
        return len(self.rules)

    def __str__(self) -> str:
        return "\n".join(map(self.sentence, self.rules))

    def sentence(self, rule: Rule) -> str:
        def clause(labels: dict[str, str]) -> str:
            return " and ".join(f"{name} is {label}" for name, label in labels.items())

        given, then = named(self.inputs, rule.antecedents), named(self.outputs, rule.consequents)
        return f"IF {clause(given)} THEN {clause(then)} with [{rule.weight:.4f}]"

    @cached_property
    def table(self) -> RuleTable:
        last_labels = np.array([len(variable.labels) - 1.0 for variable in self.inputs])
        peaks = [
            [v.peaks[k] for v, k in zip(self.outputs, rule.consequents, strict=True)]
            for rule in self.rules
        ]
        return RuleTable(
            np.array([variable.low for variable in self.inputs], float),
            last_labels / [variable.high - variable.low for variable in self.inputs],
            last_labels,
            np.array([rule.antecedents for rule in self.rules], float).reshape(
                -1, len(self.inputs)
            ),
            np.array(peaks, float).reshape(-1, len(self.outputs)),
            np.array([rule.weight for rule in self.rules], float),
        )


def named(variables: Sequence[Variable], labels: Sequence[int]) -> dict[str, str]:
    """Label indices as `{variable: label}`."""
    return {
        variable.name: variable.labels[label]
        for variable, label in zip(variables, labels, strict=True)
    }


@kernel
def infer(table: RuleTable, rows: Floats, work: Floats) -> bool:
    """Output j of each row is Σ m·w·P(j) / Σ m·w, or 0 if no rule fires; m is the least membership.

    It is written to `work[j]`, and the rest of `work` is scratch. Returns False if an input is NaN.
    """
    count, inputs, outputs = len(rows), len(table.lows), table.peaks.shape[1]
    strengths, totals = work[outputs + inputs], work[outputs + inputs + 1]
    is_valid = True
    for k in range(inputs):
        for row in range(count):
            is_valid &= rows[row, k] == rows[row, k]
            position = min(
                max((rows[row, k] - table.lows[k]) * table.scales[k], 0.0), table.last_labels[k]
            )
            peak = np.rint(position)
            work[outputs + k, row] = peak if abs(position - peak) < PEAK_TIE else position
    for row in range(count):
        totals[row] = 0.0
        for j in range(outputs):
            work[j, row] = 0.0
    for rule in range(len(table.weights)):
        for k in range(inputs):
            positions, label = work[outputs + k], table.antecedents[rule, k]
            for row in range(count):
                strengths[row] = min(
                    strengths[row] if k else 1.0, 1.0 - abs(positions[row] - label)
                )
        if count == 1 and strengths[0] <= 0.0:
            continue
        weight = table.weights[rule]
        for row in range(count):
            strengths[row] = max(strengths[row], 0.0) * weight
            totals[row] += strengths[row]
        for j in range(outputs):
            sums, peak = work[j], table.peaks[rule, j]
            for row in range(count):
                sums[row] += strengths[row] * peak
    for j in range(outputs):
        for row in range(count):
            work[j, row] = work[j, row] / totals[row] if totals[row] > 0.0 else 0.0
    return is_valid


@kernel
def _infer_batches(
    lows: Floats,
    scales: Floats,
    last_labels: Floats,
    antecedents: Floats,
    peaks: Floats,
    weights: Floats,
    rows: Floats,
    work: Floats,
    results: Floats,
) -> bool:
    table, size = RuleTable(lows, scales, last_labels, antecedents, peaks, weights), work.shape[1]
    for start in range(0, len(rows), size):
        batch = results[start : start + size]
        if not infer(table, rows[start : start + size], work):
            return False
        for j in range(batch.shape[1]):
            for row in range(len(batch)):
                batch[row, j] = work[j, row]
    return True
