"""Intervals for a proportion and for a ratio of two, where near-duplicates stand or fall together.

The variance comes from resampling clusters in closed form (the infinitesimal jackknife), so it
needs no seed. A percentile bootstrap would collapse to a point where hits are few or none.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]

ALPHA = 0.05
# The count of events at which an interval is halfway from Clopper and Pearson's to Jeffreys's.
_FEW_EVENTS = 2


@dataclass(frozen=True)
class Estimate:
    """A proportion."""

    value: float
    # For each row: its cluster, and how far the value moves with its weight.
    clusters: Ints
    influence: Floats
    # How far one more cluster with a hit would move a small value: 1/n in a plain sample.
    step: float

    @cached_property
    def variance(self) -> float:
        return max(0.0, _squares(self.clusters, self.influence))

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        """Beta quantiles at the effective sample size, with one imagined cluster for the unseen."""
        spread = self.value * (1 - self.value)
        events = spread**2 / self.variance if self.variance > 0 else 0.0
        easing = 0.5 * events / (events + _FEW_EVENTS)
        low = self._quantile(easing, alpha / 2) if self.value > 0 else 0.0
        high = self._quantile(1 - easing, 1 - alpha / 2) if self.value < 1 else 1.0
        return min(low, self.value), max(high, self.value)

    def _quantile(self, imagined: float, level: float) -> float:
        step = self.step
        mean = (self.value + imagined * step) / (1 + step)
        own = imagined * (1 - mean) ** 2 + (1 - imagined) * mean**2
        variance = self.variance + step * (self.value - mean) ** 2 + step**2 * own
        size = mean * (1 - mean) * (1 + step) ** 2 / variance
        return float(betaincinv(mean * size, (1 - mean) * size, level))


def sums(places: Ints, values: Floats, length: int = 0) -> Floats:
    return np.bincount(places, values, length).astype(np.float64, copy=False)


def step_of(clusters: Ints, weights: Floats) -> float:
    """One over Kish's effective number of clusters."""
    return _squares(clusters, weights) / float(weights.sum()) ** 2


def _squares(clusters: Ints, values: Floats) -> float:
    """The sum of each cluster's total, squared."""
    return float((sums(clusters, values)[clusters] * values).sum())


def distinct(clusters: Ints) -> int:
    return int(np.count_nonzero(np.bincount(clusters)))


def proportion(happened: Flags, clusters: Ints, weights: Floats | None = None) -> Estimate:
    weights = np.ones(len(happened)) if weights is None else weights
    value = min(1.0, float(weights[happened].sum() / weights.sum()))
    influence = weights * (happened - value) / weights.sum()
    return Estimate(value, clusters, influence, step_of(clusters, weights))


def standardised(strata: Sequence[Estimate], sizes: Sequence[int]) -> Estimate:
    """The mean of the strata, weighted by these sizes."""
    parts = [(size / sum(sizes), one) for size, one in zip(sizes, strata, strict=True)]
    return Estimate(
        sum(size * one.value for size, one in zip(sizes, strata, strict=True)) / sum(sizes),
        np.concatenate([one.clusters for one in strata]),
        # As in a jackknife: each stratum lies closer to its own mean than to the truth.
        np.concatenate([share * one.influence / (1 - one.step) for share, one in parts]),
        sum(share**2 * one.step for share, one in parts),
    )


def ratio_interval(top: Estimate, bottom: Estimate) -> tuple[float, float]:
    """Donner and Zou's MOVER, from the two intervals and their correlation. May reach infinity."""
    correlation = _correlation(top, bottom)
    (top_low, top_high), (bottom_low, bottom_high) = top.interval(), bottom.interval()
    low = _lowest_ratio(top.value, top_low, bottom.value, bottom_high, correlation)
    inverse = _lowest_ratio(bottom.value, bottom_low, top.value, top_high, correlation)
    return low, 1 / inverse if inverse else math.inf


def _lowest_ratio(top: float, low: float, bottom: float, high: float, correlation: float) -> float:
    if low <= 0:
        return 0.0
    middle = top * bottom - correlation * (top - low) * (high - bottom)
    above, below = low * (2 * top - low), high * (2 * bottom - high)
    # The usual form of this root divides by `below`, which passes through zero.
    divisor = middle + math.sqrt(max(0.0, middle**2 - above * below))
    return above / divisor if divisor > 0 else 0.0


def _correlation(one: Estimate, other: Estimate) -> float:
    moves = sums(one.clusters, one.influence, other.clusters.max() + 1)
    # With the imagined cluster in each: two samples that agree so far need not always agree.
    scale = (one.variance + one.step**2) * (other.variance + other.step**2)
    return float((moves[other.clusters] * other.influence).sum()) / math.sqrt(scale)
