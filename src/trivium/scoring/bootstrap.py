"""Intervals and significance by resampling the cases (Koehn 2004)."""

from typing import NamedTuple

import numpy as np

from trivium.scoring.judging import Metric

N_RESAMPLES = 1000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    """The 95% interval."""


class Difference(NamedTuple):
    estimate: Estimate
    p: float
    """Two-sided."""


def estimate(statistics: np.ndarray, metric: Metric) -> Estimate:
    return _estimate(metric(statistics.sum(0)), _resampled(statistics, metric))


def difference(first: np.ndarray, second: np.ndarray, metric: Metric) -> Difference:
    """The second system's score less the first's. Both meet the same resamples."""
    gains = _resampled(second, metric) - _resampled(first, metric)
    n_against = min(int((gains <= 0).sum()), int((gains >= 0).sum()))
    gain = metric(second.sum(0)) - metric(first.sum(0))
    return Difference(_estimate(gain, gains), min(2 * (n_against + 1) / (N_RESAMPLES + 1), 1.0))


def _estimate(value: float, samples: np.ndarray) -> Estimate:
    return Estimate(value, *np.percentile(samples, [2.5, 97.5]).tolist())


def _resampled(statistics: np.ndarray, metric: Metric) -> np.ndarray:
    random, n = np.random.default_rng(0), len(statistics)
    draws = (np.bincount(random.integers(n, size=n), minlength=n) for _ in range(N_RESAMPLES))
    return np.array([metric(counts @ statistics) for counts in draws])
