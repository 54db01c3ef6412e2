"""Results over several seeds. A controller that fails stays in the counts."""

from collections.abc import Iterable, Sequence
from statistics import fmean, stdev

from sonargym.evaluation.results import COUNTS
from sonargym.experiments.sweeps.jobs import Result
from sonargym.tasks.task import Column

CAPTION = (
    "Flawless counts the seeds that completed every run, and Done the completed runs. "
    "A metric is the mean ± standard deviation over the seeds that completed a run."
)


def headings(columns: Sequence[Column]) -> list[str]:
    """The headings of `cells`, for the metrics in `columns`."""
    return ["Flawless", "Done", *(column.heading for column in columns)]


def cells(rows: Sequence[Result], columns: Sequence[Column]) -> list[str]:
    """A table row's cells: the flawless seeds, the completed runs, and each metric.

    Args:
        rows: Results that each have a `seed`. They may be of several worlds.
        columns: The metrics.
    """
    by_seed: dict[int, list[Result]] = {}
    for row in rows:
        by_seed.setdefault(row["seed"], []).append(row)
    flawless = sum(all(row["completed"] == row["runs"] for row in own) for own in by_seed.values())
    completed = sum(row["completed"] for row in rows)
    runs = sum(row["runs"] for row in rows)
    found = [f"{flawless}/{len(by_seed)}", f"{completed}/{runs}"]
    for key, _, decimals in columns:
        means = [_mean(own, key) for own in by_seed.values()]
        found.append(mean_and_deviation(means, decimals))
    return found


def rules(rows: Sequence[Result]) -> str:
    """A cell with the number of rules, over the controllers behind the `rows`."""
    by_controller = {row["controller"]: row["rules"] for row in rows}
    return mean_and_deviation(by_controller.values(), 0)


def mean_and_deviation(values: Iterable[float | None], decimals: int) -> str:
    """A cell with the mean ± standard deviation of the `values` but None, to `decimals` places."""
    known = [value for value in values if value is not None]
    if not known:
        return "-"
    mean = f"{fmean(known):.{decimals}f}"
    if len(known) == 1:
        return mean
    return f"{mean} ± {stdev(known):.{decimals}f}"


def failed(runs: int, columns: Sequence[Column]) -> Result:
    """The row of a job that gave no result.

    Args:
        runs: How many it should have had. Each counts as an error.
        columns: The metrics, which are all None.
    """
    counts = dict.fromkeys([*COUNTS, "interventions"], 0) | {"errors": runs}
    unknown = dict.fromkeys(["safety", "safety_share", *(column.key for column in columns)])
    return {"runs": runs, **counts, **unknown}


def _mean(rows: Sequence[Result], key: str) -> float | None:
    """A metric's mean over the completed runs of the rows."""
    rows = [row for row in rows if row["completed"]]
    if not rows:
        return None
    return fmean([row[key] for row in rows], weights=[row["completed"] for row in rows])
