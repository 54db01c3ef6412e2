"""How sure the results are: each agent's estimates, and their differences from the first agent's."""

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
    """An agent in one world, or in all of them. Estimates are by RATE and by the metrics' keys."""

    agent: str
    world: str
    is_overall: bool
    summary: dict[str, Any]
    estimates: dict[str, Estimate]
    differences: dict[str, Estimate]  # none for the first agent
    pairs: int  # runs that both this agent and the first completed


def compare(evaluation: Evaluation) -> Iterator[Line]:
    """For each agent, a line for each world; and with several worlds, one over them all."""
    first = next(iter(evaluation.agents))
    keys = [column.key for column in evaluation.task.columns]
    groups = {world: [world] for world in evaluation.worlds}
    if len(groups) > 1:
        groups[overall_name(list(groups))] = list(groups)
    for agent in evaluation.agents:
        for name, worlds in groups.items():
            mine, theirs = (
                [evaluation.runs[each, world] for world in worlds] for each in (agent, first)
            )
            estimates = {RATE: rate_estimate(_completed(mine))}
            estimates |= {key: mean_estimate(_values(mine, key)) for key in keys}
            differences = {RATE: rate_difference(_completed(mine), _completed(theirs))}
            differences |= {
                key: mean_estimate(_values(mine, key) - _values(theirs, key)) for key in keys
            }
            summary = evaluation.summary([run for runs in mine for run in runs])
            summary |= evaluation.mark(agent)
            pairs = int(np.logical_and(_completed(mine), _completed(theirs)).sum())
            yield Line(
                agent,
                name,
                len(worlds) > 1,
                summary,
                estimates,
                {} if agent == first else differences,
                pairs,
            )


def overall_name(worlds: Sequence[str]) -> str:
    """The label of a line over all the worlds, which is not that of any one."""
    return distinct([*worlds, "all"])[-1]


def report_entries(evaluation: Evaluation) -> dict[str, list[dict[str, Any]]]:
    """`results`, `overall` and `differences` in report.json."""
    entries: dict[str, list[dict[str, Any]]] = {"results": [], "overall": [], "differences": []}
    for line in compare(evaluation):
        names = {"agent": line.agent, "world": None if line.is_overall else line.world}
        entries["overall" if line.is_overall else "results"].append(
            names | _nested(line.estimates, line.summary)
        )
        if line.differences:
            paired = {"from": next(iter(evaluation.agents)), "pairs": line.pairs}
            entries["differences"].append(names | _nested(line.differences, paired))
    return entries


def csv_records(evaluation: Evaluation) -> list[dict[str, Any]]:
    """The lines with a plain number in each column: `error_cm`, `error_cm_low`, `error_cm_diff_high` and so on."""
    records = []
    for line in compare(evaluation):
        record: dict[str, Any] = {"agent": line.agent, "world": line.world}
        record |= {key: count for key, count in line.summary.items() if key not in line.estimates}
        for suffix, estimates in (("", line.estimates), ("_diff", line.differences)):
            for key, (value, interval) in estimates.items():
                names = (f"{key}{suffix}{end}" for end in ("", "_low", "_high"))
                record |= zip(
                    names,
                    (line.summary.get(key + suffix, value), *(interval or (None, None))),
                    strict=True,
                )
        records.append(record)
    return records


def _nested(estimates: dict[str, Estimate], known: dict[str, Any]) -> dict[str, Any]:
    values = {key: each.value for key, each in estimates.items() if key not in known}
    return known | values | {"intervals": {key: each.interval for key, each in estimates.items()}}


def _completed(worlds: Sequence[Sequence[Run]]) -> list[list[bool]]:
    return [[run.outcome == "completed" for run in runs] for runs in worlds]


def _values(worlds: Sequence[Sequence[Run]], key: str) -> Floats:
    return np.array(
        [[run.metrics[key] if run.metrics else math.nan for run in runs] for runs in worlds]
    )
