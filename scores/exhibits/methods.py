"""The sections for daemon builders: comparisons, the funnel, diversity and usefulness."""

from scores.exhibits import plots, words
from scores.exhibits.layout import Exhibit, Section
from scores.exhibits.tables import Cell, Table, Value, share, worded
from scores.report.groups import Comparison, Group
from scores.report.shape import Report

_MOST_DRAWN = 12
_HEADER = [
    *("Rank", "Dreams", "Ideas", "Already known", "Hits", "Discovery", "Machine", "Reviewed"),
    *("Adoption", "Same topic", "Lift over decoys", "Lift over control arm", "Lift over mirror"),
    *("Same-topic lift over decoys", "Median lead", "Mean distance"),
]


def _name(label: str | None) -> str:
    return "All" if label is None else label or "not given"


def _rank(group: Group) -> Cell:
    best, worst = group.rank or (None, None)
    text = "unranked" if best is None else f"{best}" if best == worst else f"{best} to {worst}"
    return Cell(text, "", {"best": best, "worst": worst})


def _row(g: Group) -> list[Value]:
    return [
        *(_name(g.name), _rank(g), g.dreams, g.ideas, g.already_known, g.hits),
        *(g.discovery, g.machine, g.reviewed, g.adoption, g.loose),
        *(g.over_decoys, g.over_control_arm, g.over_mirror, g.loose_over_decoys),
        *(g.median_lead, g.distance),
    ]


def _comparison(comparison: Comparison, days: int) -> Exhibit:
    label, groups = comparison.label, comparison.groups
    title = f"Discoveries within {days} days, by {label}"
    drawn = [(_name(group.name), group.discovery) for group in groups]
    if label == "band":
        title = f"Yield against distance: discoveries within {days} days"
        far = [
            "" if g.distance is None else f", distance {words.number(g.distance)}" for g in groups
        ]
        drawn = [(name + distance, rate) for (name, rate), distance in zip(drawn, far, strict=True)]
    drawn = [row for row in drawn if row[1].most is not None]
    if first := [_name(g.name) for g in groups if g.rank == (1, 1)]:
        note = f"The intervals put {first[0]} ahead of the others that have enough data."
    elif any(group.rank for group in groups):
        note = "Some differ. The table gives the ranks that the intervals allow."
    else:
        note = "The intervals allow no ranking." if drawn else "Too little data for a rate."
    if len(drawn) > _MOST_DRAWN:
        note += f" The plot has the first {_MOST_DRAWN} of the table."
    if comparison.left_out:
        note += f" The table has {len(groups)} of them, and leaves out {comparison.left_out:,}."
    table = Table.of([label.capitalize(), *_HEADER], map(_row, groups))
    return Exhibit(f"by-{label}", title, note, table, plots.rates(title, drawn[:_MOST_DRAWN]))


def comparisons(report: Report) -> list[Section]:
    days = report.days or report.horizons[0]
    exhibits = [_comparison(one, days) for one in report.comparisons if one.groups]
    said = (
        "Methods are compared, never people. Dreams were not assigned to methods at random, and "
        "fields differ in how much they publish, so read each rate beside its lifts in the table."
    )
    if (useful := report.usefulness).rated:
        title = f"Discoveries within {days} days, by the owner's rating"
        sides = [("Rated useful", useful.lift.dreams), ("Rated not useful", useful.lift.null)]
        rows: list[list[Value]] = [[name, rate.of, rate] for name, rate in sides]
        note = (
            "Only ratings from before any matching paper count. Useful over not useful: "
            f"{words.lift_text(useful.lift)}."
        )
        table = Table.of(["Rating", "Dreams", "Discovery"], rows)
        exhibits.append(Exhibit("usefulness", title, note, table, plots.rates(title, sides)))
    return [Section("methods", "Which methods do best?", [said], exhibits)] if exhibits else []


def _dollars(usd: float | None) -> Cell:
    if usd is None:
        return worded(None, "n/a")
    return worded(usd, f"${usd:,.2f}" if usd >= 0.1 else f"${words.number(usd)}")


def _funnel(report: Report) -> list[Exhibit]:
    if not any(one.runs_counted or one.runs_costed for one in report.funnels):
        return []
    whole, title = report.funnels[0], "From pairs sampled to hits"
    steps = {
        "Pairs sampled": whole.pairs_sampled,
        "Dreams registered": whole.registered,
        "Not found to be known": whole.not_known,
        "Hits so far": whole.hits,
    }
    rows: list[list[Value]] = [
        [
            *(_name(f.generator), f.runs, f.runs_counted, f.pairs_sampled, f.none_outputs),
            *(share(f.none_rate), f.critic_kills, f.corpus_duplicates, f.registered, f.not_known),
            *(f.hits, f.runs_costed),
            *map(_dollars, (f.usd, f.usd_per_dream, f.usd_per_hit)),
        ]
        for f in report.funnels
    ]
    header = [
        *("Generator", "Runs", "Runs with counts", "Pairs sampled", "NONE outputs", "NONE rate"),
        *("Critic kills", "Corpus duplicates", "Dreams registered", "Not known", "Hits"),
        *("Runs with costs", "Cost in USD", "Per surviving dream", "Per hit"),
    ]
    note = f"As daemons report it, for {whole.runs_counted:,} of {words.count(whole.runs, 'run')}."
    if whole.none_rate is not None:
        note += f" The model answered NONE for {words.percent(whole.none_rate)} of pairs."
    if whole.usd_per_dream is not None:
        note += f" A surviving dream cost {_dollars(whole.usd_per_dream).text}."
    if whole.usd_per_hit is not None:
        note += f" A hit cost {_dollars(whole.usd_per_hit).text}, which falls as hits come in."
    svg = plots.bars(title, [(name, size, f"{size:,}") for name, size in steps.items()])
    return [Exhibit("funnel", title, note, Table.of(header, rows), svg)]


def output(report: Report) -> list[Section]:
    exhibits = _funnel(report)
    if report.diversity:
        title = "Share of dreams that are distinct ideas"
        rows: list[list[Value]] = [
            [_name(one.generator), one.dreams, one.ideas, share(one.distinct), share(one.own)]
            for one in report.diversity
        ]
        drawn = [
            (_name(one.generator), one.distinct or 0, words.percent(one.distinct))
            for one in report.diversity[:_MOST_DRAWN]
        ]
        header = [
            "Generator",
            "Readable dreams",
            "Ideas",
            "Distinct",
            "Ideas of one generator only",
        ]
        note = "Near-duplicates are one idea. The share tends to fall as a generator makes more."
        svg = plots.bars(title, drawn)
        exhibits.append(Exhibit("diversity", title, note, Table.of(header, rows), svg))
    return [Section("output", "What do the daemons put out?", [], exhibits)] if exhibits else []
