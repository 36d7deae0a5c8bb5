"""The sections on chance, and on how far the matcher can be trusted."""

from scores.exhibits import plots, words
from scores.exhibits.hits import beside_decoys
from scores.exhibits.layout import Exhibit, Section
from scores.exhibits.tables import Table, Value, rate_cell
from scores.report.shape import Report

_CHECKS = {"words": "Length in words", "closeness": "Cosine to the nearest earlier paper"}
_FAIRNESS = {
    "too_few": words.TOO_FEW,
    "alike": "alike",
    "lower": "decoys are lower: too easy a null",
    "higher": "decoys are higher: too hard a null",
    "unsure": "not shown to be alike",
}
_SHORT_NULLS = {"decoys": "Decoys", "control_arm": "Control arm", "mirror": "Mirror"}


def _lifts(report: Report) -> list[Exhibit]:
    if not (named := [one for one in report.lifts if one.lift.finding != "too_few"]):
        return []
    rows: list[list[Value]] = [
        [
            *(words.NULLS[one.null], words.MEASURES[one.measure], one.days),
            *(one.lift.dreams, one.lift.null, one.lift, words.FINDINGS[one.lift.finding]),
        ]
        for one in named
    ]
    drawn = [
        (f"{_SHORT_NULLS[one.null]}, {words.MEASURES[one.measure]}", one.lift)
        for one in named
        if one.days in (None, report.days) and one.measure in ("strict", "with_donors", "loose")
    ]
    title = "Lift over each null" + (f", at {report.days} days" if report.days else "")
    note = (
        "The dreams' rate over the null's: 1 is chance. Lines are 95% intervals, and a pale bar is "
        "the range that unjudged candidates leave open. The mirror counts papers, not days. "
        "With donors, a decoy's match to the paper of a dream that it was made from counts too."
    )
    table = Table.of(["Null", "Match", "Days", "Dreams", "Null rate", "Lift", "Finding"], rows)
    return [Exhibit("lifts", title, note, table, plots.lifts(title, drawn))]


def _decoys(report: Report) -> list[Exhibit]:
    counts = report.counts
    rates: list[list[Value]] = [
        [
            words.MEASURES[c.measure].capitalize(),
            c.rate.hits,
            c.years,
            rate_cell(c.rate, per_year=True),
        ]
        for c in report.chance
    ]
    checks: list[list[Value]] = [
        [_CHECKS[one.name], one.dreams, one.decoys, one.low, one.high, _FAIRNESS[one.finding]]
        for one in report.fairness
    ]
    return [
        Exhibit(
            "chance",
            "Chance matches per dream and year",
            f"From {words.count(counts.decoys, 'decoy')} of "
            f"{words.count(counts.with_decoys, 'dream')}. "
            f"Counted apart: {counts.donor_matches:,} that matched the paper of a dream that gave "
            "them a part.",
            Table.of(["Match", "First matches", "Years at risk", "Per dream and year"], rates),
        ),
        Exhibit(
            "decoy-check",
            "Are the decoys a fair null?",
            "Means. Decoys that are shorter, or further from the literature, are too easy to beat.",
            Table.of(["Check", "Dreams", "Decoys", "Gap, low", "Gap, high", "Finding"], checks),
        ),
    ]


def chance(report: Report) -> Section:
    said = [
        "Anything matches something, so dreams are set against three nulls that pass through the "
        "same matcher. Decoys are recombined from parts of different dreams. A control arm is a "
        "daemon's own, and is compared with that daemon alone. The mirror searches as many papers "
        "before each dream as after it."
    ]
    measured = {one.null for one in report.lifts if one.lift.finding != "too_few"}
    if missing := [name.lower() for null, name in words.NULLS.items() if null not in measured]:
        said.append(f"Too little data for a lift over: {', '.join(missing)}.")
    exhibits = [*beside_decoys(report), *_lifts(report)]
    exhibits += _decoys(report) if report.counts.decoys else []
    return Section("nulls", "Is that more than chance?", said, exhibits)


def matcher(report: Report) -> list[Section]:
    if not (errors := report.matcher):
        return []
    title = "How often is the matcher wrong?"
    rates = {
        "False positives: marked as the same idea, and refused by a person": errors.false_positives,
        "Misses: share of passed-over pairs that a person found to be the same idea": errors.misses,
        "Candidates that a person found to be the same idea": errors.candidates_confirmed,
    }
    if not any(rate.of for rate in rates.values()):
        return [Section("matcher", title, ["Unknown: no pair has been reviewed yet."], [])]
    rows: list[list[Value]] = [[name, rate.hits, rate.of, rate] for name, rate in rates.items()]
    note = (
        "Misses come from a random sample of pairs that were retrieved and then passed over. "
        "They say nothing of papers that were never retrieved."
    )
    table = Table.of(["Pairs", "Cases", "Reviewed", "Share"], rows)
    return [
        Section("matcher", title, [], [Exhibit("matcher", "Errors found by review", note, table)])
    ]
