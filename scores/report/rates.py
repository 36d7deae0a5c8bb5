"""A rate and a lift as they are published: with an interval, and with what is still open."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from scores.estimates.intervals import Estimate, Flags, Ints, distinct, proportion, ratio_interval
from scores.report.sample import Bounds

# With fewer distinct ideas than this, no figure is given.
FEWEST_IDEAS = 10

Finding = Literal["too_few", "above", "below", "no_difference", "open"]


@dataclass(frozen=True)
class Rate:
    hits: int = 0
    of: int = 0
    at_risk: int | None = None
    # None where there is too little data. `low` and `high` are the 95% interval.
    value: float | None = None
    low: float | None = None
    high: float | None = None
    # The value if all that is undecided went against the dreams, and if it all went for them.
    least: float | None = None
    most: float | None = None

    @property
    def is_open(self) -> bool:
        return self.least != self.most


@dataclass(frozen=True)
class Lift:
    """The rate of `dreams` over that of `null`. Unless `too_few`, None is unbounded or 0/0."""

    dreams: Rate = Rate()
    null: Rate = Rate()
    finding: Finding = "too_few"
    value: float | None = None
    low: float | None = None
    high: float | None = None
    least: float | None = None
    most: float | None = None

    @property
    def is_open(self) -> bool:
        return self.dreams.is_open or self.null.is_open


@dataclass(frozen=True)
class Measured:
    """A rate before it is rounded. It has no estimates where there is too little data."""

    counts: Rate
    judged: Estimate | None = None
    least: Estimate | None = None
    most: Estimate | None = None

    def rate(self) -> Rate:
        if not (self.least and self.most):
            return self.counts
        rate = replace(self.counts, least=rounded(self.least.value), most=rounded(self.most.value))
        if not self.judged:
            return rate
        low, high = map(rounded, self.judged.interval())
        return replace(rate, value=rounded(self.judged.value), low=low, high=high)


def rounded(value: float) -> float | None:
    return float(f"{value:.6g}") if math.isfinite(value) else None


def counted(bounds: Bounds, day: float) -> Rate:
    return Rate(bounds.judged.hits(day), len(bounds.judged.first), bounds.judged.at_risk(day))


def by_day(bounds: Bounds, day: float) -> Measured:
    if bounds.most.ideas_followed(day) < FEWEST_IDEAS:
        return Measured(counted(bounds, day))
    # Reviewed figures end at an unreviewed candidate, which may leave only the range.
    judged = bounds.judged.by(day) if bounds.judged.ideas_followed(day) >= FEWEST_IDEAS else None
    least, most = (
        judged if end is bounds.judged else end.by(day) for end in (bounds.least, bounds.most)
    )
    return Measured(counted(bounds, day), judged, least, most)


def share(happened: Flags, clusters: Ints, undecided: Flags | None = None) -> Measured:
    counts = Rate(int(happened.sum()), len(happened))
    if distinct(clusters) < FEWEST_IDEAS:
        return Measured(counts)
    judged = proportion(happened, clusters)
    most = judged if undecided is None else proportion(happened | undecided, clusters)
    return Measured(counts, judged, judged, most)


def share_of_count(count: int, of: int) -> Rate:
    return share(np.arange(of) < count, np.arange(of)).rate()


def lift(dreams: Measured, null: Measured) -> Lift:
    found = Lift(dreams.rate(), null.rate())
    if not (dreams.least and dreams.most and null.least and null.most):
        return found
    worst, best = (dreams.least, null.most), (dreams.most, null.least)
    lowest, highest = ratio_interval(*worst), ratio_interval(*best)
    found = replace(
        found, finding=_finding(lowest, highest), least=_ratio(*worst), most=_ratio(*best)
    )
    if not (dreams.judged and null.judged):
        return found
    low, high = map(rounded, ratio_interval(dreams.judged, null.judged))
    return replace(found, value=_ratio(dreams.judged, null.judged), low=low, high=high)


def _ratio(top: Estimate, bottom: Estimate) -> float | None:
    return rounded(top.value / bottom.value) if bottom.value else None


def _finding(worst: tuple[float, float], best: tuple[float, float]) -> Finding:
    """A difference is claimed only if no answer to the undecided candidates could undo it."""
    if worst[0] > 1:
        return "above"
    if best[1] < 1:
        return "below"
    return "open" if best[0] > 1 or worst[1] < 1 else "no_difference"
