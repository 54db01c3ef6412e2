"""What the report and the terminal say of the evaluation functions."""

import math
from collections.abc import Mapping
from statistics import fmean, stdev

import numpy as np

from sonargym.evaluation.reports.plots import curves_figure
from sonargym.evaluation.reports.sections import Section
from sonargym.evaluation.reports.tables import Table
from sonargym.learning.lifetime.formulas import readable
from sonargym.learning.lifetime.learner import Finding
from sonargym.learning.lifetime.scores import FRESH_SEEDS

LEGEND = (
    "T is the share of the time limit that an episode took. "
    "A, D and s0 to s7 are its means of the goal's bearing, of the goal's distance, "
    "and of the ranges from right to left. Lower values of a function are better."
)


def functions_table(findings: Mapping[str, Finding]) -> Table:
    """A row for each method, with its function and its recorded and fresh E.

    Args:
        findings: What each method found, by its name. One of them is "GP".
    """
    rows = []
    for name, finding in findings.items():
        recorded = "-" if finding.recorded is None else f"{finding.recorded:.2f}"
        fresh = f"{fmean(finding.fresh):.2f} ± {_standard_error(finding.fresh):.2f}"
        rows.append([name, readable(finding.function), recorded, fresh])
    caption = (
        "E is the share of an SSGA's final population that reaches a goal. "
        f"Fresh is its mean on {FRESH_SEEDS} new seeds, with the standard error. "
        f"{verdict(findings)}"
    )
    headings = ["Method", "Function", "Recorded E", "Fresh E"]
    return Table(headings, rows, caption.strip(), text_columns=2)


def verdict(findings: Mapping[str, Finding]) -> str:
    """Sentences on how the GP compares with each baseline.

    Args:
        findings: What each method found, by its name. One of them is "GP".
    """
    groups: dict[str, list[str]] = {}
    for name, finding in findings.items():
        if name != "GP":
            groups.setdefault(_comparison(findings["GP"], finding), []).append(name)
    return " ".join(f"The GP {outcome}: {', '.join(names)}." for outcome, names in groups.items())


def functions_section(findings: Mapping[str, Finding]) -> Section:
    """The report's section with the table, and the E curves as in the paper's Figs. 6b and 7b.

    Args:
        findings: What each method found, by its name. One of them is "GP".
    """
    curves = {}
    for name, finding in findings.items():
        if finding.search:
            tests, leader, mean = np.transpose(finding.search.history)
            every_test = np.arange(tests[-1] + 1)
            for label, values in (("leader", leader), ("population's mean", mean)):
                curve = np.interp(every_test, tests, values, left=np.nan)
                curves[f"{name}: {label}"] = curve.tolist()
    figure = curves_figure(curves, "functions tested", "recorded E")
    table = functions_table(findings)
    return Section("Evaluation functions", [LEGEND], table, figures=[("The search", figure)])


def _comparison(evolved: Finding, baseline: Finding) -> str:
    """A difference counts if it exceeds two standard errors, with the tests paired by seed."""
    differences = np.subtract(evolved.fresh, baseline.fresh).tolist()
    lead = fmean(differences)
    if abs(lead) > 2 * _standard_error(differences):
        return "beats" if lead > 0 else "loses to"
    return "is level with"


def _standard_error(values: list[float]) -> float:
    return stdev(values) / math.sqrt(len(values))
