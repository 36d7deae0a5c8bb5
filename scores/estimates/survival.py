"""Kaplan-Meier's estimate of the share of ideas that have had a hit by a given day."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scores.estimates.intervals import Estimate, Flags, Floats, Ints, distinct, step_of, sums

# The parts of a horizon at which the number still followed sets the weight of an unseen hit.
_PARTS = (0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Cohort:
    # Days to the first hit; infinite for none.
    first: Floats
    # Days of follow-up, which a hit does not cut short. With none, an idea is never at risk.
    followed: Floats
    clusters: Ints
    weights: Floats

    @cached_property
    def hit(self) -> Flags:
        return (self.first <= self.followed) & (self.followed > 0)

    @cached_property
    def ends(self) -> Floats:
        return np.where(self.followed > 0, np.minimum(self.first, self.followed), -np.inf)

    @cached_property
    def _table(self) -> tuple[Floats, Floats, Floats, Ints]:
        """The days with a hit; the weight hit and at risk on each; how many each row saw."""
        days = np.unique(self.first[self.hit])
        seen = np.searchsorted(days, self.ends, side="right")
        leaving = sums(seen, self.weights, len(days) + 1)
        hits = sums(seen[self.hit], self.weights[self.hit], len(days) + 1)[1:]
        return days, hits, np.cumsum(leaving[::-1])[::-1][1:], seen

    def at_risk(self, day: float) -> int:
        return int((self.ends >= day).sum())

    def hits(self, day: float = np.inf) -> int:
        return int((self.hit & (self.first <= day)).sum())

    def ideas_followed(self, day: float) -> int:
        return distinct(self.clusters[self.followed >= day])

    def day_reaching(self, share: float) -> float | None:
        """A quantile of the time to a hit. None where the curve does not reach it."""
        days, hits, at_risk, _ = self._table
        reached = np.flatnonzero(1 - np.cumprod(1 - hits / at_risk) >= share - 1e-12)
        return float(days[reached[0]]) if len(reached) else None

    def by(self, day: float) -> Estimate:
        """Some idea must have been followed to that day."""
        days, hits, at_risk, seen = self._table
        count = int(np.searchsorted(days, day, side="right"))
        hits, at_risk, seen = hits[:count], at_risk[:count], np.minimum(seen, count)
        waiting = float(np.prod(1 - hits / at_risk))
        influence = np.zeros(len(seen))
        if waiting > 1e-12:
            # Without clusters or weights, these squared add up to Greenwood's variance.
            own = np.concatenate([[0], 1 / (at_risk - hits)])
            shared = np.concatenate([[0], np.cumsum(hits / at_risk * own[1:])])
            counted = self.hit & (self.first <= day)
            influence = waiting * self.weights * (counted * own[seen] - shared[seen])
        else:
            waiting = 0.0
        followed = (self.followed >= part * day for part in _PARTS)
        step = np.mean([step_of(self.clusters[rows], self.weights[rows]) for rows in followed])
        return Estimate(1 - waiting, self.clusters, influence, float(step))
