"""The same figures for each generator, arm, band, field and run."""

from dataclasses import dataclass, replace

import numpy as np

from scores.estimates.intervals import ALPHA
from scores.report.nulls import over_control_arms, over_decoys, over_mirror
from scores.report.rates import Lift, Measured, Rate, by_day, lift, rounded
from scores.report.sample import Sample
from scores.report.waiting import observed_leads, quartiles

MOST_GROUPS = 50


@dataclass(frozen=True)
class Group:
    name: str
    dreams: int
    ideas: int
    already_known: int
    hits: int
    distance: float | None
    median_lead: float | None
    discovery: Rate
    machine: Rate
    reviewed: Rate
    adoption: Rate
    loose: Rate
    over_decoys: Lift
    over_control_arm: Lift
    over_mirror: Lift
    loose_over_decoys: Lift
    # The best and worst place that the intervals allow. None unless some two groups differ.
    rank: tuple[int, int] | None = None


@dataclass(frozen=True)
class Comparison:
    label: str
    groups: list[Group]
    left_out: int


@dataclass(frozen=True)
class Usefulness:
    """Discoveries among dreams that their owners called useful, over those that they did not."""

    rated: int
    lift: Lift


def compare(dreams: Sample, decoys: Sample, controls: Sample, label: str, day: int) -> Comparison:
    split = dreams.split(label)
    if not any(split):
        return Comparison(label, [], 0)

    def size(name: str) -> tuple[int, int, int]:
        group = split[name]
        return (group["followed"] >= day).sum(), len(group), group.rows[0]

    # Those with most dreams followed that long, then the latest. Never those that did best.
    names = sorted(split, key=size, reverse=True)[:MOST_GROUPS]
    measured = [by_day(split[name].strict(), day) for name in names]
    groups = [
        _group(name, split[name], strict, decoys, controls, day)
        for name, strict in zip(names, measured, strict=True)
    ]
    groups = [replace(g, rank=rank) for g, rank in zip(groups, ranks(measured), strict=True)]
    if label == "band":
        groups.sort(key=lambda group: (group.distance is None, group.distance, group.name))
    return Comparison(label, groups, len(split) - len(names))


def _group(
    name: str, dreams: Sample, strict: Measured, decoys: Sample, controls: Sample, day: int
) -> Group:
    distances = dreams["distance"][np.isfinite(dreams["distance"])]
    middle = quartiles(observed_leads(dreams, "discovery"))
    decoys = decoys.where(np.isin(decoys["stands_for"], dreams.rows))
    return Group(
        name=name,
        dreams=len(dreams),
        ideas=dreams.ideas(),
        already_known=int((dreams["state"] == "already_known").sum()),
        hits=dreams.ideas(dreams.has_hit()),
        distance=rounded(float(distances.mean())) if len(distances) else None,
        median_lead=middle[1] if middle else None,
        discovery=strict.rate(),
        machine=by_day(dreams.strict(basis="machine"), day).rate(),
        reviewed=by_day(dreams.strict(basis="reviewed"), day).rate(),
        adoption=by_day(dreams.strict("adoption"), day).rate(),
        loose=by_day(dreams.loose(), day).rate(),
        over_decoys=over_decoys(dreams, decoys, "strict", day),
        over_control_arm=over_control_arms(dreams, controls, "strict", day),
        over_mirror=over_mirror(dreams, "strict"),
        loose_over_decoys=over_decoys(dreams, decoys, "loose", day),
    )


def ranks(measured: list[Measured]) -> list[tuple[int, int] | None]:
    """From intervals that hold for all the groups at once, however the candidates are judged."""
    alpha = ALPHA / max(1, sum(one.most is not None for one in measured))
    spans = {
        place: (one.least.interval(alpha)[0], one.most.interval(alpha)[1])
        for place, one in enumerate(measured)
        if one.least and one.most
    }
    found = {
        place: (
            1 + sum(other_low > high for other_low, _ in spans.values()),
            len(spans) - sum(other_high < low for _, other_high in spans.values()),
        )
        for place, (low, high) in spans.items()
    }
    differ = any(best > 1 for best, _ in found.values())
    return [found.get(place) if differ else None for place in range(len(measured))]


def usefulness(dreams: Sample, day: int) -> Usefulness:
    useful, not_useful = (dreams.where(dreams["useful"] == rating) for rating in (1, 0))
    rates = (by_day(side.strict(), day) for side in (useful, not_useful))
    return Usefulness(len(useful) + len(not_useful), lift(*rates))
