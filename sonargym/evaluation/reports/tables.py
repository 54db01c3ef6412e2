"""Results as rows of text, which the terminal and the report both show."""

from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

from sonargym.evaluation.comparison import RATE, Line, compare
from sonargym.evaluation.intervals import Estimate
from sonargym.evaluation.results import COUNTS, Evaluation


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    caption: str = ""
    text_columns: int = 0  # how many of the first columns hold names rather than numbers


def printable(text: str) -> str:
    """Users' text on one line, without characters that a terminal would act on."""
    return "".join(character if character.isprintable() else "?" for character in text)


def evaluation_tables(evaluation: Evaluation) -> dict[str, Table]:
    """By their titles: the results, and with several agents, their differences from the first."""
    first, *others = evaluation.agents
    tables = {"Results": results_table(evaluation)}
    return tables | ({f"Differences from {first}": differences_table(evaluation)} if others else {})


def results_table(evaluation: Evaluation) -> Table:
    """A row for each agent and world, and one over all of an agent's worlds."""
    published = _published(evaluation)
    columns = evaluation.task.columns
    means = {}
    if len(published) == len(evaluation.worlds):
        keys = next(iter(published.values()))
        means = {key: fmean(row[key] for row in published.values()) for key in keys}
    rows = []
    for line in compare(evaluation):
        theirs = means if line.is_overall else published.get(line.world, {})
        metrics = [
            _mean(line.estimates[key], f".{decimals}f")
            + (f" ({theirs[key]:.3g})" if key in theirs else "")
            for key, _, decimals in columns
        ]
        done = f"{line.summary['completed']}/{line.summary['runs']}"
        rate = _percent(line.estimates[RATE], ".0f")
        rows.append([line.agent, line.world, done, rate, *metrics, _filtered(line), _notes(line)])
    headings = [
        "Agent",
        "World",
        "Done",
        "Rate %",
        *(column.heading for column in columns),
        "Filter %",
        "Notes",
    ]
    caption = "Means over completed runs, with 95% confidence intervals."
    if any(row[-2] for row in rows):
        caption += " Filter: the share of periods in which the safety filter acted; blank for an agent without one."
    if published:
        caption += (
            " In parentheses: the paper's Table II, from its own worlds, which ours only resemble."
        )
    return Table(headings, rows, _caption(caption, evaluation), text_columns=2)


def differences_table(evaluation: Evaluation) -> Table:
    """Each later agent less the first, run by run."""
    rows = []
    columns = evaluation.task.columns
    for line in compare(evaluation):
        if found := line.differences:
            metrics = [
                _mean(found[key], f"+z.{decimals}f") + _star(found[key])
                for key, _, decimals in columns
            ]
            rate = _percent(found[RATE], "+z.0f") + _star(found[RATE])
            rows.append([line.agent, line.world, str(line.pairs), rate, *metrics])
    caption = (
        "Each agent less the first, on the same seeds, with 95% confidence intervals, starred if they exclude 0. "
        "Metrics are over the pairs of runs that both completed."
    )
    caption = _caption(caption, evaluation)
    return Table(
        ["Agent", "World", "Pairs", "Rate %", *(column.heading for column in columns)],
        rows,
        caption,
        2,
    )


def _caption(text: str, evaluation: Evaluation) -> str:
    overall = ["Over all worlds, each world counts as one sample."] * (len(evaluation.worlds) > 1)
    return " ".join([text, *overall, *evaluation.unfinished_notes])


def _mean(estimate: Estimate, style: str) -> str:
    value, interval = estimate
    if value is None:
        return "-"
    return f"{value:{style}}" + (
        f" ± {interval[1] - value:{style.lstrip('+')}}" if interval else ""
    )


def _percent(estimate: Estimate, style: str) -> str:
    assert estimate.value is not None and estimate.interval
    return "{} [{}, {}]".format(
        *(f"{100 * share:{style}}" for share in (estimate.value, *estimate.interval))
    )


def _star(estimate: Estimate) -> str:
    low, high = estimate.interval or (0, 0)
    return "*" * (low > 0 or high < 0)


def _filtered(line: Line) -> str:
    return f"{100 * line.summary['safety_share']:.1f}" if line.summary["safety"] else ""


def _notes(line: Line) -> str:
    counts = {key: line.summary[key] for key in (*COUNTS, "interventions") if key != "completed"}
    notes = [f"{count} {key if count > 1 else key[:-1]}" for key, count in counts.items() if count]
    return ", ".join(["unfinished"] * ("unfinished" in line.summary) + notes)


def _published(evaluation: Evaluation) -> dict[str, Mapping[str, float]]:
    """A paper's figures, for each world that has any."""
    figures = {name: evaluation.task.published(world) for name, world in evaluation.worlds.items()}
    return {name: row for name, row in figures.items() if row}
