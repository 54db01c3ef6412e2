"""Each agent's estimates with their intervals, and its differences from the first agent."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sonargym.compiled import Floats
from sonargym.evaluation.intervals import Estimate, mean_estimate, rate_difference, rate_estimate
from sonargym.evaluation.results import Evaluation
from sonargym.evaluation.runs import Run
from sonargym.output.names import distinct

RATE = "completion_rate"


class Line(NamedTuple):
    """An agent in one world or in all. Estimates are keyed by RATE and by the metrics' keys."""

    agent: str
    world: str
    is_overall: bool
    summary: dict[str, Any]  # see `Evaluation.summary`
    estimates: dict[str, Estimate]
    differences: dict[str, Estimate]  # none for the first agent
    pairs: int  # runs that both this agent and the first completed


def compare(evaluation: Evaluation) -> Iterator[Line]:
    """For each agent of the `evaluation`, a line for each world, and one over several worlds."""
    first = next(iter(evaluation.agents))
    keys = [column.key for column in evaluation.task.columns]
    groups = {world: [world] for world in evaluation.worlds}
    if len(groups) > 1:
        groups[overall_name(list(groups))] = list(groups)
    for agent in evaluation.agents:
        for name, worlds in groups.items():
            own = [evaluation.runs[agent, world] for world in worlds]
            baseline = [evaluation.runs[first, world] for world in worlds]
            estimates = {RATE: rate_estimate(_completed(own))}
            differences = {RATE: rate_difference(_completed(own), _completed(baseline))}
            for key in keys:
                values = _values(own, key)
                estimates[key] = mean_estimate(values)
                differences[key] = mean_estimate(values - _values(baseline, key))
            if agent == first:
                differences = {}
            summary = evaluation.summary([run for runs in own for run in runs])
            summary |= evaluation.mark(agent)
            pairs = int(np.logical_and(_completed(own), _completed(baseline)).sum())
            is_overall = len(worlds) > 1
            yield Line(agent, name, is_overall, summary, estimates, differences, pairs)


def overall_name(worlds: Sequence[str]) -> str:
    """The label of a line over all the `worlds`, which differs from each of their names."""
    return distinct([*worlds, "all"])[-1]


def report_entries(evaluation: Evaluation) -> dict[str, list[dict[str, Any]]]:
    """The `evaluation` as the entries `results`, `overall` and `differences` of report.json."""
    entries: dict[str, list[dict[str, Any]]] = {"results": [], "overall": [], "differences": []}
    for line in compare(evaluation):
        names = {"agent": line.agent, "world": None if line.is_overall else line.world}
        section = "overall" if line.is_overall else "results"
        entries[section].append(names | _nested(line.estimates, line.summary))
        if line.differences:
            paired = {"from": next(iter(evaluation.agents)), "pairs": line.pairs}
            entries["differences"].append(names | _nested(line.differences, paired))
    return entries


def csv_records(evaluation: Evaluation) -> list[dict[str, Any]]:
    """The `evaluation` with a number in each column: `error_cm`, `error_cm_diff_low` and so on."""
    records = []
    for line in compare(evaluation):
        record: dict[str, Any] = {"agent": line.agent, "world": line.world}
        record |= {key: count for key, count in line.summary.items() if key not in line.estimates}
        for suffix, estimates in (("", line.estimates), ("_diff", line.differences)):
            for key, (value, interval) in estimates.items():
                name = key + suffix
                low, high = interval or (None, None)
                record[name] = line.summary.get(name, value)
                record[f"{name}_low"] = low
                record[f"{name}_high"] = high
        records.append(record)
    return records


def _nested(estimates: dict[str, Estimate], known: dict[str, Any]) -> dict[str, Any]:
    """The `known` entries, then the values of the other estimates, then every interval."""
    values = {key: each.value for key, each in estimates.items() if key not in known}
    return known | values | {"intervals": {key: each.interval for key, each in estimates.items()}}


def _completed(worlds: Sequence[Sequence[Run]]) -> list[list[bool]]:
    return [[run.outcome == "completed" for run in runs] for runs in worlds]


def _values(worlds: Sequence[Sequence[Run]], key: str) -> Floats:
    """A metric with a row for each world and a column for each run; NaN if it was not completed."""
    rows = [[run.metrics[key] if run.metrics else math.nan for run in runs] for runs in worlds]
    return np.array(rows)
