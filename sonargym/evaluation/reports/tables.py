"""Results as rows of text, which the terminal and the report both show."""

from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

from sonargym.evaluation.comparison import RATE, Line, compare
from sonargym.evaluation.intervals import Estimate
from sonargym.evaluation.results import COUNTS, Evaluation


class Table(NamedTuple):
    """A table whose cells are already formatted."""

    headings: list[str]
    rows: list[list[str]]
    caption: str = ""
    text_columns: int = 0  # how many of the first columns hold names rather than numbers


def printable(text: str) -> str:
    """A user's `text` on one line, without characters that a terminal would act on."""
    return "".join(character if character.isprintable() else "?" for character in text)


def evaluation_tables(evaluation: Evaluation) -> dict[str, Table]:
    """The tables of an `evaluation` by title: the results, and any differences between agents."""
    first, *others = evaluation.agents
    tables = {"Results": results_table(evaluation)}
    if others:
        tables[f"Differences from {first}"] = differences_table(evaluation)
    return tables


def results_table(evaluation: Evaluation) -> Table:
    """The `evaluation` with a row for each agent and world, and one over an agent's worlds."""
    published = _published(evaluation)
    columns = evaluation.task.columns
    means = {}
    if len(published) == len(evaluation.worlds):
        keys = next(iter(published.values()))
        means = {key: fmean(row[key] for row in published.values()) for key in keys}
    rows = []
    for line in compare(evaluation):
        paper = means if line.is_overall else published.get(line.world, {})
        metrics = []
        for key, _, decimals in columns:
            cell = _mean(line.estimates[key], f".{decimals}f")
            if key in paper:
                cell += f" ({paper[key]:.3g})"
            metrics.append(cell)
        done = f"{line.summary['completed']}/{line.summary['runs']}"
        rate = _percent(line.estimates[RATE], ".0f")
        rows.append([line.agent, line.world, done, rate, *metrics, _filtered(line), _notes(line)])
    metric_headings = [column.heading for column in columns]
    headings = ["Agent", "World", "Done", "Rate %", *metric_headings, "Filter %", "Notes"]
    caption = "Means over completed runs, with 95% confidence intervals."
    if any(row[-2] for row in rows):
        caption += " Filter: the share of periods in which the safety filter acted;"
        caption += " blank for an agent without one."
    if published:
        caption += " In parentheses: the paper's Table II,"
        caption += " from its own worlds, which ours only resemble."
    return Table(headings, rows, _caption(caption, evaluation), text_columns=2)


def differences_table(evaluation: Evaluation) -> Table:
    """Each later agent of the `evaluation` less the first, run by run."""
    rows = []
    columns = evaluation.task.columns
    for line in compare(evaluation):
        if not line.differences:
            continue
        rate = line.differences[RATE]
        row = [line.agent, line.world, str(line.pairs), _percent(rate, "+z.0f") + _star(rate)]
        for key, _, decimals in columns:
            difference = line.differences[key]
            row.append(_mean(difference, f"+z.{decimals}f") + _star(difference))
        rows.append(row)
    headings = ["Agent", "World", "Pairs", "Rate %", *(column.heading for column in columns)]
    caption = (
        "Each agent less the first, on the same seeds, with 95% confidence intervals, "
        "starred if they exclude 0. Metrics are over the pairs of runs that both completed."
    )
    return Table(headings, rows, _caption(caption, evaluation), text_columns=2)


def _caption(text: str, evaluation: Evaluation) -> str:
    sentences = [text]
    if len(evaluation.worlds) > 1:
        sentences.append("Over all worlds, each world counts as one sample.")
    return " ".join(sentences + evaluation.unfinished_notes)


def _mean(estimate: Estimate, style: str) -> str:
    value, interval = estimate
    if value is None:
        return "-"
    if not interval:
        return f"{value:{style}}"
    margin = interval[1] - value
    return f"{value:{style}} ± {margin:{style.lstrip('+')}}"


def _percent(estimate: Estimate, style: str) -> str:
    value, interval = estimate
    assert value is not None and interval
    low, high = interval
    return f"{100 * value:{style}} [{100 * low:{style}}, {100 * high:{style}}]"


def _star(estimate: Estimate) -> str:
    low, high = estimate.interval or (0, 0)
    return "*" if low > 0 or high < 0 else ""


def _filtered(line: Line) -> str:
    return f"{100 * line.summary['safety_share']:.1f}" if line.summary["safety"] else ""


def _notes(line: Line) -> str:
    notes = ["unfinished"] if "unfinished" in line.summary else []
    for key in (*COUNTS, "interventions"):
        count = line.summary[key]
        if count and key != "completed":
            noun = key if count > 1 else key.removesuffix("s")
            notes.append(f"{count} {noun}")
    return ", ".join(notes)


def _published(evaluation: Evaluation) -> dict[str, Mapping[str, float]]:
    """A paper's figures, for each world that has any."""
    figures = {name: evaluation.task.published(world) for name, world in evaluation.worlds.items()}
    return {name: row for name, row in figures.items() if row}
