"""From an idea's matches to its outcome, and to the trial that the statistics take."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from scores.backtest.ideas import Dates, Entrant
from scores.backtest.matches import Match
from scores.trials import Firsts, Mirror, Side, Trial


@dataclass(frozen=True)
class Matched:
    entrant: Entrant
    matches: Sequence[Match]
    closeness: float | None = None
    # The papers on each side of the mirror: how many, and the matches among them.
    mirrored: int = 0
    before: Sequence[Match] = field(default_factory=list)
    after: Sequence[Match] = field(default_factory=list)


@dataclass(frozen=True)
class Scored:
    entrant: Entrant
    trial: Trial
    # The first paper by the margin's end that states this idea or a near-duplicate of it.
    prior: Match | None
    prior_is_own: bool
    # The first after it. None where there is a prior.
    hit: Match | None
    matches: Sequence[Match]

    @property
    def outcome(self) -> str:
        if self.prior:
            return "already_known"
        if self.hit:
            return "hit"
        if self.trial.donor_match is not None:
            return "donor_match"
        return "no_match" if self.trial.firsts.unjudged is None else "unjudged"


def score(matched: Sequence[Matched], dates: Dates, followed_days: float) -> list[Scored]:
    earlier: dict[str, list[Match]] = defaultdict(list)
    papers_of = {}
    for one in matched:
        # Whatever the mirror turned up counts against an idea too, though never for it.
        found = [*one.matches, *one.before]
        earlier[_family(one.entrant)] += (each for each in found if each.date <= dates.start)
        papers_of[one.entrant.id] = {
            each.paper.arxiv_id for each in (*found, *one.after) if each.same_idea
        }
    return [
        _score(
            one,
            earlier[_family(one.entrant)],
            {paper for donor in one.entrant.donors for paper in papers_of[donor]},
            dates,
            followed_days,
        )
        for one in matched
    ]


def _family(entrant: Entrant) -> str:
    """Prior work against one near-duplicate applies to all. A decoy is an idea of its own."""
    return entrant.id if entrant.kind == "decoy" else entrant.cluster


def _first(matches: Iterable[Match]) -> Match | None:
    return min(matches, key=lambda each: (each.date, each.paper.arxiv_id), default=None)


def _score(
    one: Matched, earlier: list[Match], donors_papers: set[str], dates: Dates, followed_days: float
) -> Scored:
    def days(matches: Iterable[Match]) -> float | None:
        first = _first(matches)
        return (first.date - dates.start) / timedelta(days=1) if first else None

    entrant = one.entrant
    prior = _first(each for each in earlier if each.same_idea)
    later = [each for each in one.matches if each.date > dates.start]
    borrowed = [each for each in later if each.same_idea and each.paper.arxiv_id in donors_papers]
    eligible = [] if prior else [each for each in later if each not in borrowed]
    hits = [each for each in eligible if each.same_idea]
    trial = Trial(
        id=entrant.id,
        cluster=entrant.cluster,
        kind=entrant.kind,
        state="already_known" if prior else "open",
        followed_days=followed_days,
        firsts=Firsts(
            discovery_machine=days(each for each in hits if not each.finding.reviewed),
            discovery_reviewed=days(each for each in hits if each.finding.reviewed),
            loose=days(each for each in later if each.loose),
            unjudged=days(each for each in eligible if each.same_idea is None),
            unreviewed=days(e for e in eligible if e.finding.asked and not e.finding.reviewed),
        ),
        prior_unjudged=not prior and any(each.same_idea is None for each in earlier),
        mirror=_mirror(one, dates.frozen),
        stands_for=entrant.stands_for,
        donor_match=days(borrowed),
        words=len(entrant.idea.text.split()),
        closeness=one.closeness,
        labels=entrant.labels,
        distance=entrant.distance,
        useful=entrant.useful,
    )
    own = any(each is prior for each in (*one.matches, *one.before))
    return Scored(entrant, trial, prior, own, _first(hits), one.matches)


def _mirror(one: Matched, frozen: datetime) -> Mirror | None:
    if not one.mirrored:
        return None
    # An early paper that took up the idea only in a later version is no match in the past.
    before = [each for each in one.before if each.date <= frozen]
    return Mirror(one.mirrored, _side(before), _side(one.after))


def _side(matches: Sequence[Match]) -> Side:
    return Side(
        strict=any(each.same_idea for each in matches),
        loose=any(each.loose for each in matches),
        unjudged=any(each.same_idea is None for each in matches),
    )


def first_hits(scored: Iterable[Scored]) -> list[Scored]:
    """One for each family of near-duplicates that has a hit: the one whose paper came first."""
    dated = [(each.hit.date, place, each) for place, each in enumerate(scored) if each.hit]
    firsts: dict[str, Scored] = {}
    for _, _, each in sorted(dated):
        firsts.setdefault(each.entrant.cluster, each)
    return list(firsts.values())
