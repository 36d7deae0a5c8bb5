"""The sections on hit rates and lead times."""

from scores.exhibits import plots, words
from scores.exhibits.layout import Exhibit, Section
from scores.exhibits.tables import Cell, Table, Value, worded
from scores.report.rates import FEWEST_IDEAS
from scores.report.shape import Report
from scores.report.waiting import Leads, Point

_QUARTILES = ("First quartile", "Median", "Third quartile")
_CURVES = {
    "dreams": ("one", "Discovery, all dreams"),
    "reviewed": ("two", "Discovery, reviewed"),
    "adoption": ("three", "Adoption"),
    "dreams_with_decoys": ("one", "Dreams that have decoys"),
    "decoys": ("null", "Their decoys"),
}


def _curves(report: Report, name: str, title: str, shown: list[str]) -> list[Exhibit]:
    lines: dict[str, list[Point]] = {curve.name: curve.points for curve in report.curves}
    shown = [key for key in shown if any(p.rate.most is not None for p in lines.get(key, []))]
    if not shown:
        return []
    rows: list[list[Value]] = [
        [points[0].days, *(value for p in points for value in (p.rate, p.rate.at_risk))]
        for points in zip(*(lines[key] for key in shown), strict=True)
    ]
    labels = [_CURVES[key][1] for key in shown]
    header = ["Days", *(part for label in labels for part in (label, f"{label}, at risk"))]
    drawn = shown[:1] + [
        key for key in shown[1:] if key == "decoys" or any(p.rate.hits for p in lines[key])
    ]
    note = "Kaplan-Meier estimates. Bands are 95% intervals."
    if any(point.rate.is_open for key in drawn for point in lines[key]):
        note += " Dashed lines mark the range that undecided candidates leave open."
    svg = plots.curves(title, [(_CURVES[key][0], lines[key]) for key in drawn])
    return [Exhibit(name, title, note, Table.of(header, rows), svg, [_CURVES[k] for k in drawn])]


def beside_decoys(report: Report) -> list[Exhibit]:
    title = "Share that a later paper stated, dreams beside decoys"
    return _curves(report, "dreams-and-decoys", title, ["dreams_with_decoys", "decoys"])


def hit_rates(report: Report) -> Section:
    counts = report.counts
    rows: list[list[Value]] = [
        [
            f"{words.OUTCOMES[one.outcome]}, {words.BASES[one.basis]}",
            *(value for point in one.points for value in (point.rate, point.rate.at_risk)),
        ]
        for one in report.series
    ]
    header = ["Hit", *(h for d in report.horizons for h in (f"{d} days", f"At risk at {d}"))]
    note = (
        f"Under each rate is its 95% interval. A rate needs {FEWEST_IDEAS} distinct ideas followed "
        "that long. A reviewed rate stops following a dream at its first unreviewed candidate, so "
        "it runs low while reviews lag: read its open range."
    )
    rates = Exhibit("hit-rates", "Share of dreams with a hit", note, Table.of(header, rows))
    among = {
        "All dreams, without control arms": counts.dreams,
        "Distinct ideas": counts.ideas,
        "Followed for some time": counts.followed,
        "Already known": counts.already_known,
        "Sealed and not revealed": counts.unrevealed,
        "Withdrawn": counts.withdrawn,
        "Redacted": counts.redacted,
        "With an unjudged candidate": counts.awaiting_judgement,
    }
    note = "Known, unrevealed, withdrawn and redacted dreams all stay in it."
    table = Table.of(["Dreams", "Number"], among.items())
    title = "Share of dreams with a hit, by days waited"
    return Section(
        "rates",
        "How often is a dream followed by a paper?",
        [
            "Most dreams are still waiting, so hits divided by dreams would be too low. Each dream "
            "counts for as long as the papers after it have been searched without a gap."
        ],
        [
            *_curves(report, "hit-curves", title, ["dreams", "reviewed", "adoption"]),
            *([rates] if counts.followed else []),
            Exhibit("denominator", "What is in the denominator", note, table),
        ],
    )


def _histogram(machine: Leads, reviewed: Leads) -> Exhibit:
    width, outcome = machine.bin_days, machine.outcome
    title = f"Lead times seen so far: {words.OUTCOMES[outcome].lower()}"
    bins = enumerate(zip(machine.histogram, reviewed.histogram, strict=True))
    rows = [[n * width, (n + 1) * width - 1, *counts] for n, counts in bins]
    return Exhibit(
        f"leads-{outcome}",
        title,
        f"Ideas in each stretch of {width} days. One with both kinds of verdict is in both.",
        Table.of(["From day", "To day", "Machine", "Reviewed"], rows),
        plots.histogram(title, width, [("two", reviewed.histogram), ("one", machine.histogram)]),
        [("one", "Machine"), ("two", "Reviewed")],
    )


def _days(values: list[float] | list[float | None], missing: str) -> list[Cell]:
    padded = values or [None] * len(_QUARTILES)
    return [worded(day, missing if day is None else words.number(day)) for day in padded]


def lead_times(report: Report) -> Section:
    leads = {(one.outcome, one.basis): one for one in report.leads}
    found, title = leads["discovery", "either"], "How long is the lead?"
    if not any(one.count for one in report.leads):
        return Section("leads", title, ["There is no hit yet, so there is no lead time."], [])
    said = "Long leads have had less time to appear, so those seen so far run short."
    if found.quartiles:
        low, middle, high = map(words.number, found.quartiles)
        said = (
            f"The {found.count:,} discoveries so far came a median of {middle} days after the "
            f"dream, half of them after {low} to {high} days. {said}"
        )
    names = [f"{words.OUTCOMES[one.outcome]}, {words.BASES[one.basis]}" for one in report.leads]
    seen: list[list[Value]] = [
        [name, one.count, *_days(one.quartiles, words.TOO_FEW), one.beyond_follow_up]
        for name, one in zip(names, report.leads, strict=True)
    ]
    # With too few ideas followed there is no curve, to reach a quartile or to fall short of it.
    unseen = "not reached" if report.curves[0].points else words.TOO_FEW
    waits: list[list[Value]] = [
        [name, *_days(one.quartiles, unseen)]
        for name, one in zip(names, report.series, strict=True)
    ]
    exhibits = [
        _histogram(leads[outcome, "machine"], leads[outcome, "reviewed"])
        for outcome, basis in leads
        if basis == "either" and leads[outcome, basis].count
    ]
    exhibits += [
        Exhibit(
            "lead-quartiles",
            "Days of lead, among ideas that had a hit",
            "No rate counts a hit beyond follow-up: its paper is later than the gap-free search.",
            Table.of(["Hit", "Ideas", *_QUARTILES, "Beyond follow-up"], seen),
        ),
        Exhibit(
            "waiting-quartiles",
            "Days to a hit, among all dreams",
            "As judged so far. The median is not reached until half of all dreams have had a hit.",
            Table.of(["Hit", *_QUARTILES], waits),
        ),
    ]
    return Section("leads", title, [said], exhibits)
