"""What a notice says of a pair, apart from anyone's words."""

from typing import TypedDict

from dream_client.record import format_time
from matching.standing import Standing


class Facts(TypedDict):
    dream: str
    paper: str
    is_hit: bool
    outcome: str
    basis: str
    lead_days: int
    paper_date: str
    provisional: bool
    provisional_because: list[str]
    counted_under: str | None


def facts_of(standing: Standing) -> Facts:
    return Facts(
        dream=standing.pair.dream.public_id,
        paper=standing.pair.work.arxiv_id or "",
        is_hit=standing.is_hit,
        outcome=str(standing.outcome),
        basis=standing.basis,
        lead_days=standing.lead_days,
        paper_date=format_time(standing.paper_date),
        provisional=bool(standing.doubts),
        provisional_because=list(standing.doubts),
        counted_under=standing.counted_under,
    )


def hit_outcome(facts: Facts) -> str | None:
    return facts["outcome"] if facts["is_hit"] else None
