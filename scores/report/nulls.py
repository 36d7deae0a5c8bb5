"""Lifts over the three nulls: decoys, a daemon's own control arm, and the mirror in time."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from scores.estimates.intervals import Estimate, standardised
from scores.report.rates import FEWEST_IDEAS, Lift, Measured, Rate, by_day, counted, lift, share
from scores.report.sample import Bounds, Sample

Null = Literal["decoys", "control_arm", "mirror"]
Measure = Literal["strict", "machine", "reviewed", "with_donors", "loose"]

MEASURES: dict[Measure, Callable[[Sample], Bounds]] = {
    "strict": Sample.strict,
    "machine": lambda sample: sample.strict(basis="machine"),
    "reviewed": lambda sample: sample.strict(basis="reviewed"),
    "with_donors": lambda sample: sample.strict(donors=True),
    "loose": Sample.loose,
}


def paired_with_decoys(dreams: Sample, decoys: Sample) -> tuple[Sample, Sample]:
    """Those of the dreams that have decoys, and those of the decoys that stand for them."""
    paired = dreams.where(dreams["has_decoys"])
    return paired, decoys.where(np.isin(decoys["stands_for"], paired.rows))


def over_decoys(dreams: Sample, decoys: Sample, measure: Measure, day: int) -> Lift:
    real, made = (MEASURES[measure](side) for side in paired_with_decoys(dreams, decoys))
    return lift(by_day(real, day), by_day(made, day))


def over_control_arms(dreams: Sample, controls: Sample, measure: Measure, day: int) -> Lift:
    """Within each daemon, so that a strong one is never set against another's controls.

    Both arms are then averaged with the same weights: each daemon's number of dreams.
    """
    arms = controls.split("daemon")
    own = dreams.split("daemon") if arms else {}
    pairs = [(own[name], arm) for name, arm in arms.items() if name in own]
    # A control that stays sealed can never match, which would hand its owner a lift.
    pairs = [(real, arm) for real, arm in pairs if not (arm["state"] == "unrevealed").any()]
    # A handful of ideas understates its own variance, and many such arms would add that up.
    pairs = [pair for pair in pairs if all(_is_enough(side, day) for side in pair)]
    sizes = [len(real) for real, _ in pairs]
    real, control = (_averaged([pair[n] for pair in pairs], sizes, measure, day) for n in (0, 1))
    return lift(real, control)


def _is_enough(sample: Sample, day: int) -> bool:
    return sample.ideas(sample["followed"] >= day) >= FEWEST_IDEAS


def _averaged(strata: list[Sample], sizes: list[int], measure: Measure, day: int) -> Measured:
    if not strata:
        return Measured(Rate())
    pooled = strata[0].at(np.concatenate([stratum.rows for stratum in strata]))
    parts = [by_day(MEASURES[measure](stratum), day) for stratum in strata]

    def mean(estimates: list[Estimate | None]) -> Estimate | None:
        present = [estimate for estimate in estimates if estimate]
        return standardised(present, sizes) if len(present) == len(sizes) else None

    judged = mean([part.judged for part in parts])
    least, most = mean([part.least for part in parts]), mean([part.most for part in parts])
    return Measured(counted(MEASURES[measure](pooled), day), judged, least, most)


def over_mirror(dreams: Sample, measure: Measure) -> Lift:
    """Matches after each dream's date, over matches among as many papers before it."""
    mirrored = dreams.where(dreams["mirror_papers"] > 0)

    def side(when: str) -> Measured:
        undecided = mirrored[f"{when}_unjudged"] if measure == "strict" else None
        return share(mirrored[f"{when}_{measure}"], mirrored["cluster"], undecided)

    return lift(side("after"), side("before"))


def common_day(dreams: Sample, horizons: list[int]) -> int | None:
    """The longest horizon that a quarter of the followed dreams have reached.

    It depends on follow-up alone, so no horizon is picked for its result.
    """
    followed = dreams["followed"]
    reached = [day for day in horizons if _is_enough(dreams, day)]
    wide = [day for day in reached if 4 * (followed >= day).sum() >= (followed > 0).sum()]
    return max(wide) if wide else min(reached, default=None)
