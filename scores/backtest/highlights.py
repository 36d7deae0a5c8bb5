"""What a report says of single ideas. It never quotes one that its file marks as sealed."""

from collections.abc import Sequence
from textwrap import shorten

from scores.backtest.ideas import Dates, Entrant
from scores.backtest.matches import Match
from scores.backtest.scoring import Scored, first_hits
from scores.backtest.shape import BestMatch, IdeaRow

_MOST_SHOWN = {"hit": 30, "already_known": 10, "refuted": 10, "candidate": 10}
_QUOTES = 2


def best_matches(dreams: Sequence[Scored], dates: Dates) -> list[BestMatch]:
    """Of each outcome, those that the matcher scores highest: one to a family of ideas."""
    pairs = [(each.entrant, match) for each in dreams for match in each.matches]
    later = [(entrant, match) for entrant, match in pairs if match.date > dates.start]
    by_outcome = {
        "hit": [(each.entrant, each.hit) for each in first_hits(dreams) if each.hit],
        # A near-duplicate's prior quotes the other idea.
        "already_known": [(d.entrant, d.prior) for d in dreams if d.prior and d.prior_is_own],
        "refuted": [pair for pair in later if pair[1].refutes],
        "candidate": [pair for pair in pairs if pair[1].same_idea is None],
    }
    best: list[BestMatch] = []
    for outcome, found in by_outcome.items():
        shown: dict[str, BestMatch] = {}
        for entrant, match in sorted(found, key=lambda pair: -pair[1].finding.assessment.score):
            if not entrant.sealed and len(shown) < _MOST_SHOWN[outcome]:
                shown.setdefault(entrant.cluster, _best(entrant, match, outcome, dates))
        best += shown.values()
    return best


def _basis(match: Match) -> str:
    return "reviewed" if match.finding.reviewed else "machine"


def _best(entrant: Entrant, match: Match, outcome: str, dates: Dates) -> BestMatch:
    return BestMatch.model_validate(
        {
            "idea": entrant.source_id or entrant.id,
            "outcome": outcome,
            "title": entrant.idea.title,
            "connection": entrant.idea.connection,
            "paper": match.paper.arxiv_id,
            "url": match.paper.url,
            "paper_title": match.finding.article.title,
            "paper_date": match.date.date(),
            "lead_days": (match.date - dates.frozen).days,
            "version": match.version.number,
            "version_checked": match.version_checked,
            "basis": _basis(match),
            "by": match.finding.by.name,
            "quotes": match.finding.assessment.evidence["quotes"][:_QUOTES],
        }
    )


def idea_row(scored: Scored, dates: Dates) -> IdeaRow:
    entrant, match = scored.entrant, scored.prior or scored.hit
    title = entrant.idea.title or shorten(entrant.idea.connection, 120, placeholder="…")
    return IdeaRow(
        idea=entrant.id,
        source_id=entrant.source_id,
        kind=entrant.kind,
        cluster=entrant.cluster,
        title="" if entrant.sealed else title,
        outcome=scored.outcome,
        paper=match.paper.arxiv_id if match else "",
        paper_date=match.date.date() if match else None,
        lead_days=(match.date - dates.frozen).days if match else None,
        basis=_basis(match) if match else "",
        version_checked=match.version_checked if match else None,
        donors=" ".join(entrant.donors),
    )
