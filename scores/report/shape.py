"""The report's parts. They are public: the API, backtests and seasons all give this shape.

Seasons and backtests keep it for good, so a new field needs a default.
"""

from dataclasses import dataclass, field

from scores.report.chance import Chance, Check
from scores.report.groups import Comparison, Usefulness
from scores.report.nulls import Measure, Null
from scores.report.output import Diversity, Funnel
from scores.report.rates import Lift, Rate
from scores.report.waiting import Leads, Point, Series


@dataclass(frozen=True)
class Census:
    """`dreams` is the denominator of the headline: all but controls, whatever became of them."""

    dreams: int
    ideas: int
    followed: int
    already_known: int
    unrevealed: int
    withdrawn: int
    redacted: int
    awaiting_judgement: int
    # Ideas with a hit of either kind, and of each.
    hits: int
    discoveries: int
    adoptions: int
    controls: int
    decoys: int
    with_decoys: int
    donor_matches: int
    mirrored: int


@dataclass(frozen=True)
class Headline:
    """Independent discoveries by day `days`, on either basis."""

    dreams: int
    hits: int
    awaiting_judgement: int
    days: int | None
    rate: Rate
    lift: Lift
    mirror: Lift
    # Dreams with decoys that had a discovery within their follow-up, and what the decoys had.
    hits_compared: int
    hits_by_chance: float | None
    # With their unjudged candidates, and their matches to their donors' papers.
    hits_by_chance_at_most: float | None
    # The decoys are shorter than the dreams, or further from the literature.
    easy_null: bool
    # A decoy shares its parts with its donors, so without their papers it may be too easy a null.
    with_donors: Lift = field(default_factory=Lift)


@dataclass(frozen=True)
class NamedLift:
    null: Null
    measure: Measure
    # None for the mirror, which counts papers and not days.
    days: int | None
    lift: Lift


@dataclass(frozen=True)
class Curve:
    name: str
    points: list[Point]


@dataclass(frozen=True)
class MatcherErrors:
    false_positives: Rate
    candidates_confirmed: Rate
    misses: Rate


@dataclass(frozen=True)
class Report:
    counts: Census
    horizons: list[int]
    # The horizon of the headline and the comparisons. None until enough dreams reach one.
    days: int | None
    headline: Headline
    series: list[Series]
    curves: list[Curve]
    leads: list[Leads]
    lifts: list[NamedLift]
    fairness: list[Check]
    chance: list[Chance]
    matcher: MatcherErrors | None
    comparisons: list[Comparison]
    funnels: list[Funnel]
    diversity: list[Diversity]
    usefulness: Usefulness

    def lift(self, null: Null, measure: Measure = "strict") -> Lift:
        """At the headline's horizon."""
        days = None if null == "mirror" else self.days or self.horizons[0]
        wanted = (null, measure, days)
        return next((n.lift for n in self.lifts if (n.null, n.measure, n.days) == wanted), Lift())
