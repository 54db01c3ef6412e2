"""What the report and the terminal say of the evaluation functions."""

import math
from collections.abc import Mapping
from statistics import fmean, stdev

import numpy as np

from sonargym.evaluation.reports.plots import curves_figure
from sonargym.evaluation.reports.report import Section
from sonargym.evaluation.reports.tables import Table
from sonargym.learning.lifetime.formulas import readable
from sonargym.learning.lifetime.learner import Finding
from sonargym.learning.lifetime.scores import FRESH_SEEDS

LEGEND = (
    "T is the share of the time limit that an episode took. A, D and s0 to s7 are its means of the goal's bearing, "
    "of the goal's distance, and of the ranges from right to left. Lower values of a function are better."
)


def functions_table(findings: Mapping[str, Finding]) -> Table:
    rows = [
        [
            name,
            readable(finding.function),
            "-" if finding.recorded is None else f"{finding.recorded:.2f}",
            f"{fmean(finding.fresh):.2f} ± {_standard_error(finding.fresh):.2f}",
        ]
        for name, finding in findings.items()
    ]
    caption = (
        "E is the share of an SSGA's final population that reaches a goal. "
        f"Fresh is its mean on {FRESH_SEEDS} new seeds, with the standard error. {verdict(findings)}"
    )
    return Table(
        ["Method", "Function", "Recorded E", "Fresh E"], rows, caption.strip(), text_columns=2
    )


def verdict(findings: Mapping[str, Finding]) -> str:
    """How the GP compares with each baseline, by two standard errors of the difference on the same seeds."""
    groups: dict[str, list[str]] = {}
    for name, finding in findings.items():
        if name != "GP":
            lead = np.subtract(findings["GP"].fresh, finding.fresh).tolist()
            is_clear = abs(fmean(lead)) > 2 * _standard_error(lead)
            outcome = (
                "is level with" if not is_clear else "beats" if fmean(lead) > 0 else "loses to"
            )
            groups.setdefault(outcome, []).append(name)
    return " ".join(f"The GP {outcome}: {', '.join(names)}." for outcome, names in groups.items())


def functions_section(findings: Mapping[str, Finding]) -> Section:
    """The table, and the E curves as in the paper's Figs. 6b and 7b."""
    curves = {}
    for name, finding in findings.items():
        if finding.search:
            tests, leader, mean = np.transpose(finding.search.history)
            for label, values in (("leader", leader), ("population's mean", mean)):
                curves[f"{name}: {label}"] = np.interp(
                    np.arange(tests[-1] + 1), tests, values, left=np.nan
                ).tolist()
    figure = curves_figure(curves, "functions tested", "recorded E")
    return Section(
        "Evaluation functions",
        [LEGEND],
        functions_table(findings),
        figures=[("The search", figure)],
    )


def _standard_error(values: list[float]) -> float:
    return stdev(values) / math.sqrt(len(values))
