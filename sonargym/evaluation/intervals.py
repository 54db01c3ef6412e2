"""95% confidence intervals for means, completion rates, and their differences on shared seeds."""

import math
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sonargym.compiled import Floats

CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


class Estimate(NamedTuple):
    """A value and its interval. Either is None where the runs are too few to give it."""

    value: float | None
    interval: tuple[float, float] | None = None


def mean_estimate(values: ArrayLike) -> Estimate:
    """The mean, with Student's interval for the ratio estimator of cluster sampling.

    Args:
        values: A row for each world and a column for each run, with NaN for no value. Of several
            worlds, each counts as one sample; in a single world, each run does.
    """
    clusters = _clusters(values)
    if not np.isfinite(clusters).any():
        return Estimate(None)
    mean = float(np.nanmean(clusters))
    margin = _margin(clusters)
    return Estimate(mean, None if margin is None else (mean - margin, mean + margin))


def rate_estimate(successes: ArrayLike) -> Estimate:
    """The share of successes, given by world and run. Wilson's interval holds at 0% and 100%."""
    clusters = _clusters(successes)
    rate = float(clusters.mean())
    count = _effective_count(clusters)

    def lower(rate: float) -> float:
        spread = Z * math.sqrt(count * rate * (1 - rate) + Z * Z / 4)
        return (count * rate + Z * Z / 2 - spread) / (count + Z * Z) if rate else 0.0

    return Estimate(rate, (lower(rate), 1 - lower(1 - rate)))


def rate_difference(successes: ArrayLike, others: ArrayLike) -> Estimate:
    """One rate less another, in paired runs. The interval is Wald's with a made-up win for each side."""
    leads = _clusters(successes) - _clusters(others)
    count = _effective_count(leads)
    won = (count * float(np.mean(leads > 0)) + 1) / (count + 2)
    lost = (count * float(np.mean(leads < 0)) + 1) / (count + 2)
    margin = Z * math.sqrt((won + lost - (won - lost) ** 2) / (count + 2))
    interval = (max(won - lost - margin, -1.0), min(won - lost + margin, 1.0))
    return Estimate(float(leads.mean()), interval)


def _clusters(values: ArrayLike) -> Floats:
    """A row for each independent sample: a world, or a run if there is only one world."""
    rows = np.atleast_2d(np.asarray(values, float))
    return rows.T if len(rows) == 1 else rows


def _margin(clusters: Floats) -> float | None:
    """Half the width of the mean's interval. None unless two rows have values."""
    samples = int(np.isfinite(clusters).any(axis=1).sum())
    if samples < 2:
        return None
    residuals = np.nansum(clusters - np.nanmean(clusters), axis=1)
    error = math.sqrt(samples / (samples - 1) * np.square(residuals).sum())
    return student_t(samples - 1) * error / int(np.isfinite(clusters).sum())


def _effective_count(clusters: Floats) -> float:
    """How many independent runs would tell as much: from one for each row to all of them."""
    clustered = _margin(clusters)
    independent = _margin(clusters.reshape(-1, 1))
    if not (clustered and independent):
        return clusters.size
    effective = clusters.size * (independent / clustered) ** 2
    return min(max(effective, len(clusters)), clusters.size)


@cache
def student_t(freedom: int) -> float:
    """The two-sided quantile. With t = √ν·tan θ, the density of θ is in proportion to cos θ to the power ν - 1."""
    edges = np.linspace(0, min(math.pi / 2, 10 / math.sqrt(freedom)), 10_001)
    masses = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE * masses[-1], masses, edges[1:]))
