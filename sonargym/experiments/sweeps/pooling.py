"""Results over several seeds. A controller that fails stays in the counts."""

from collections.abc import Iterable, Sequence
from statistics import fmean, stdev

from sonargym.evaluation.results import COUNTS
from sonargym.experiments.sweeps.jobs import Result
from sonargym.tasks.task import Column

SPREAD = (
    "Flawless counts the seeds that completed every run, and Done the completed runs. "
    "A metric is the mean ± standard deviation over the seeds that completed a run."
)


def headings(columns: Sequence[Column]) -> list[str]:
    return ["Flawless", "Done", *(column.heading for column in columns)]


def cells(rows: Sequence[Result], columns: Sequence[Column]) -> list[str]:
    """Those headings' cells, from rows of results that each have a `seed`, and may be of several worlds."""
    by_seed: dict[int, list[Result]] = {}
    for row in rows:
        by_seed.setdefault(row["seed"], []).append(row)
    flawless = sum(all(row["completed"] == row["runs"] for row in own) for own in by_seed.values())
    return [
        f"{flawless}/{len(by_seed)}",
        f"{sum(row['completed'] for row in rows)}/{sum(row['runs'] for row in rows)}",
        *(
            mean_and_deviation((_mean(own, key) for own in by_seed.values()), decimals)
            for key, _, decimals in columns
        ),
    ]


def rules(rows: Sequence[Result]) -> str:
    """The number of rules, over the controllers behind those rows."""
    return mean_and_deviation({row["controller"]: row["rules"] for row in rows}.values(), 0)


def mean_and_deviation(values: Iterable[float | None], decimals: int) -> str:
    known = [value for value in values if value is not None]
    if not known:
        return "-"
    return f"{fmean(known):.{decimals}f}" + (
        f" ± {stdev(known):.{decimals}f}" if len(known) > 1 else ""
    )


def failed(runs: int, columns: Sequence[Column]) -> Result:
    """The row of a job that gave no result: each of its runs counts as an error."""
    counts = dict.fromkeys([*COUNTS, "interventions"], 0) | {
        "errors": runs,
        "safety": None,
        "safety_share": None,
    }
    return {"runs": runs, **counts, **dict.fromkeys(column.key for column in columns)}


def _mean(rows: Sequence[Result], key: str) -> float | None:
    """Over completed runs."""
    rows = [row for row in rows if row["completed"]]
    return fmean([row[key] for row in rows], [row["completed"] for row in rows]) if rows else None
