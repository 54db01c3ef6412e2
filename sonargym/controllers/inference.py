"""Inference over weighted rules: eq. 17 of the WCOR paper."""

from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, kernel

LEFT_OUT = -1  # in place of a label, for an input that a rule does not look at
SCRATCH_ROWS = 2  # that `infer` needs, beside one for each input and output
PEAK_TIE = 1e-9  # labels; an input this near a peak is on it, so rounding fires no neighbour


class RuleTable(NamedTuple):
    """A rule base as arrays. Input k is at position (x - lows[k]) * scales[k] among its labels."""

    lows: Floats
    scales: Floats
    last_labels: Floats
    antecedents: Floats  # shape (rules, inputs)
    peaks: Floats  # shape (rules, outputs)
    weights: Floats


@kernel
def infer(table: RuleTable, rows: Floats, work: Floats) -> bool:
    """Output j of each row is Σ m·w·P(j) / Σ m·w, or 0 if no rule fires; m is the least membership.

    Returns False if an input is NaN.

    Args:
        rows: The inputs, shape (n, inputs).
        work: Shape (outputs + inputs + SCRATCH_ROWS, n or more). Row j gets output j.
        table: The rules.
    """
    count = len(rows)
    inputs = len(table.lows)
    outputs = table.peaks.shape[1]
    strengths = work[outputs + inputs]
    totals = work[outputs + inputs + 1]
    is_valid = True
    for k in range(inputs):
        for row in range(count):
            is_valid &= rows[row, k] == rows[row, k]
            position = (rows[row, k] - table.lows[k]) * table.scales[k]
            position = min(max(position, 0.0), table.last_labels[k])
            peak = np.rint(position)
            work[outputs + k, row] = peak if abs(position - peak) < PEAK_TIE else position
    for row in range(count):
        totals[row] = 0.0
        for j in range(outputs):
            work[j, row] = 0.0
    for rule in range(len(table.weights)):
        for k in range(inputs):
            positions = work[outputs + k]
            label = table.antecedents[rule, k]
            slope = 0.0 if label == LEFT_OUT else 1.0
            for row in range(count):
                membership = 1.0 - slope * abs(positions[row] - label)
                strengths[row] = min(strengths[row] if k else 1.0, membership)
        if count == 1 and strengths[0] <= 0.0:
            continue
        weight = table.weights[rule]
        for row in range(count):
            strengths[row] = max(strengths[row], 0.0) * weight
            totals[row] += strengths[row]
        for j in range(outputs):
            sums = work[j]
            peak = table.peaks[rule, j]
            for row in range(count):
                sums[row] += strengths[row] * peak
    for j in range(outputs):
        for row in range(count):
            work[j, row] = work[j, row] / totals[row] if totals[row] > 0.0 else 0.0
    return is_valid


@kernel
def infer_in_batches(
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
    """`infer` for any number of rows, into `results` of shape (rows, outputs).

    It takes a `RuleTable`'s fields one by one, since Numba unpacks a tuple slower than it infers.
    """
    table = RuleTable(lows, scales, last_labels, antecedents, peaks, weights)
    size = work.shape[1]
    for start in range(0, len(rows), size):
        batch = results[start : start + size]
        if not infer(table, rows[start : start + size], work):
            return False
        for j in range(batch.shape[1]):
            for row in range(len(batch)):
                batch[row, j] = work[j, row]
    return True
