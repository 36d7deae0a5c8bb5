"""All the figures for a set of trials. The same trials always give the same report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from scores.report import nulls, waiting
from scores.report.chance import Check, chance, check
from scores.report.groups import compare, usefulness
from scores.report.output import diversity, funnels
from scores.report.rates import FEWEST_IDEAS, by_day, rounded, share_of_count
from scores.report.sample import LABELS, Sample
from scores.report.shape import Census, Curve, Headline, MatcherErrors, NamedLift, Report
from scores.trials import Night, Reviews, Trial

__all__ = ["HORIZONS", "METHOD", "Report", "as_json", "from_json", "report"]

HORIZONS = (90, 180, 365)
# Raise it when the same trials would give other figures. Seasons log it.
METHOD = 1
_JSON = TypeAdapter(Report)


def report(
    trials: Sequence[Trial],
    *,
    nights: Sequence[Night] = (),
    reviews: Reviews | None = None,
    horizons: Sequence[int] = HORIZONS,
) -> Report:
    horizons = sorted(set(horizons))
    if not horizons or horizons[0] <= 0:
        raise ValueError("horizons must be one or more positive numbers of days")
    table = Sample.of(trials)
    dreams, controls = (table.where(table["kind"] == kind) for kind in ("dream", "control"))
    paired, decoys = nulls.paired_with_decoys(dreams, table.where(table["kind"] == "decoy"))
    days = nulls.common_day(dreams, horizons)
    day = days or horizons[0]
    counts = _counts(dreams, controls, decoys)
    fairness = [check(decoys, "words"), check(decoys, "closeness")]
    shown = {
        "dreams": dreams.strict(),
        "reviewed": dreams.strict(basis="reviewed"),
        "adoption": dreams.strict("adoption"),
        "dreams_with_decoys": paired.strict(),
        "decoys": decoys.strict(),
    }
    grid = waiting.curve_days(dreams)
    return Report(
        counts=counts,
        horizons=horizons,
        days=days,
        headline=_headline(dreams, decoys, counts, fairness, days, day),
        series=[waiting.series(dreams, *kind, horizons) for kind in waiting.KINDS],
        curves=[Curve(name, waiting.curve(bounds, grid)) for name, bounds in shown.items()],
        leads=waiting.leads(dreams),
        lifts=_lifts(dreams, controls, decoys, horizons),
        fairness=fairness,
        chance=[chance(decoys, measure) for measure in ("strict", "with_donors", "loose")],
        matcher=_matcher_errors(reviews) if reviews else None,
        comparisons=[compare(dreams, decoys, controls, label, day) for label in LABELS],
        funnels=funnels(dreams, nights),
        diversity=diversity(dreams),
        usefulness=usefulness(dreams, day),
    )


def as_json(found: Report) -> dict[str, Any]:
    return dict(_JSON.dump_python(found, mode="json"))


def from_json(data: dict[str, Any]) -> Report:
    return _JSON.validate_python(data)


def _counts(dreams: Sample, controls: Sample, decoys: Sample) -> Census:
    states = dreams["state"]
    return Census(
        dreams=len(dreams),
        ideas=dreams.ideas(),
        followed=int((dreams["followed"] > 0).sum()),
        already_known=int((states == "already_known").sum()),
        unrevealed=int((states == "unrevealed").sum()),
        withdrawn=int((states == "withdrawn").sum()),
        redacted=int((states == "redacted").sum()),
        awaiting_judgement=int((dreams["unjudged"] < dreams.first("discovery")).sum()),
        hits=dreams.ideas(dreams.has_hit()),
        discoveries=dreams.ideas(np.isfinite(dreams.first("discovery"))),
        adoptions=dreams.ideas(np.isfinite(dreams.first("adoption"))),
        controls=len(controls),
        decoys=len(decoys),
        with_decoys=int(dreams["has_decoys"].sum()),
        donor_matches=int(np.isfinite(decoys["donor_match"]).sum()),
        mirrored=int((dreams["mirror_papers"] > 0).sum()),
    )


def _lifts(
    dreams: Sample, controls: Sample, decoys: Sample, horizons: list[int]
) -> list[NamedLift]:
    found = [
        NamedLift("decoys", measure, day, nulls.over_decoys(dreams, decoys, measure, day))
        for measure in nulls.MEASURES
        for day in horizons
    ]
    found += [
        NamedLift("control_arm", name, day, nulls.over_control_arms(dreams, controls, name, day))
        for name in nulls.MEASURES
        if name != "with_donors"
        for day in horizons
    ]
    mirrored: tuple[nulls.Measure, ...] = ("strict", "loose")
    return found + [NamedLift("mirror", m, None, nulls.over_mirror(dreams, m)) for m in mirrored]


def _headline(
    dreams: Sample, decoys: Sample, counts: Census, checks: list[Check], days: int | None, day: int
) -> Headline:
    real = decoys.at(decoys["stands_for"])
    # Without their donors' papers decoys hardly ever match, so that count is only the low end.
    least, most = decoys.first("discovery"), decoys.strict(donors=True).most.first
    # Counts compare only over the days for which both a dream and its decoy were followed.
    both = np.minimum(real["followed"], decoys["followed"])
    compared, by_chance, at_most = (
        float(decoys["weight"] @ decoys.cohort(first, both).hit)
        for first in (real.first("discovery"), least, most)
    )
    known = decoys.ideas(both > 0) >= FEWEST_IDEAS
    return Headline(
        dreams=counts.dreams,
        hits=counts.hits,
        awaiting_judgement=counts.awaiting_judgement,
        days=days,
        rate=by_day(dreams.strict(), day).rate(),
        lift=nulls.over_decoys(dreams, decoys, "strict", day),
        mirror=nulls.over_mirror(dreams, "strict"),
        hits_compared=round(compared),
        hits_by_chance=rounded(by_chance) if known else None,
        hits_by_chance_at_most=rounded(at_most) if known else None,
        easy_null=any(one.finding == "lower" for one in checks),
        with_donors=nulls.over_decoys(dreams, decoys, "with_donors", day),
    )


def _matcher_errors(reviews: Reviews) -> MatcherErrors:
    return MatcherErrors(
        share_of_count(reviews.false_positives, reviews.marked),
        share_of_count(reviews.candidates_confirmed, reviews.candidates),
        share_of_count(reviews.misses, reviews.passed_over),
    )
