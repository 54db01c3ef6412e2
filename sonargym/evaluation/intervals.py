"""95% confidence intervals for means, completion rates, and their differences on shared seeds."""

import math
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sonargym.compiled import Floats

CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)  # the standard normal's two-sided quantile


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
    if margin is None:
        return Estimate(mean)
    return Estimate(mean, (mean - margin, mean + margin))


def rate_estimate(successes: ArrayLike) -> Estimate:
    """The fraction of successes, with Wilson's score interval, which holds at 0% and 100% too.

    Args:
        successes: Whether each run succeeded; a row for each world and a column for each run.
    """
    clusters = _clusters(successes)
    rate = float(clusters.mean())
    count = _effective_count(clusters)
    low = _wilson_lower_bound(rate, count)
    high = 1 - _wilson_lower_bound(1 - rate, count)
    return Estimate(rate, (low, high))


def rate_difference(successes: ArrayLike, others: ArrayLike) -> Estimate:
    """One success rate less another, in paired runs.

    The interval is the adjusted Wald interval, with one pseudo-observation in favour of each side.

    Args:
        successes: Whether each run succeeded; a row for each world and a column for each run.
        others: Whether the other agent succeeded in those same runs.
    """
    differences = _clusters(successes) - _clusters(others)
    count = _effective_count(differences)
    won = (count * float(np.mean(differences > 0)) + 1) / (count + 2)
    lost = (count * float(np.mean(differences < 0)) + 1) / (count + 2)
    margin = Z * math.sqrt((won + lost - (won - lost) ** 2) / (count + 2))
    interval = (max(won - lost - margin, -1.0), min(won - lost + margin, 1.0))
    return Estimate(float(differences.mean()), interval)


def _wilson_lower_bound(rate: float, count: float) -> float:
    if rate == 0:
        return 0.0
    margin = Z * math.sqrt(count * rate * (1 - rate) + Z * Z / 4)
    return (count * rate + Z * Z / 2 - margin) / (count + Z * Z)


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
    """The effective sample size: between the number of rows and the number of runs."""
    clustered = _margin(clusters)
    independent = _margin(clusters.reshape(-1, 1))
    if not (clustered and independent):
        return clusters.size
    effective = clusters.size * (independent / clustered) ** 2
    return min(max(effective, len(clusters)), clusters.size)


@cache
def student_t(freedom: int) -> float:
    """The two-sided quantile of Student's t distribution at CONFIDENCE.

    Args:
        freedom: The degrees of freedom, ν.
    """
    # With t = √ν·tan θ, the density of θ is in proportion to cos θ to the power ν - 1.
    edges = np.linspace(0, min(math.pi / 2, 10 / math.sqrt(freedom)), 10_001)
    middles = (edges[1:] + edges[:-1]) / 2
    cumulative = np.cumsum(np.cos(middles) ** (freedom - 1))
    angle = np.interp(CONFIDENCE * cumulative[-1], cumulative, edges[1:])
    return math.sqrt(freedom) * math.tan(angle)
