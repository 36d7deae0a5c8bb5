"""Dreams with all that pages and the API say about them, loaded in a fixed number of queries."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db import connection
from django.db.models import prefetch_related_objects

from dreams.models import Dream, Rating
from matching.outcomes import Outcome
from matching.standing import Standing, clock_of, standings_by_dream
from timestamps.proofs import ProofState, proof_states

_LOOSE = (Outcome.SAME_TOPIC, Outcome.UNRELATED)
# One query for what would be four, most of them finding nothing.
_AROUND_EACH = """
    SELECT seq,
        ARRAY(SELECT to_dream_id FROM dreams_dream_parents WHERE from_dream_id = seq ORDER BY 1),
        (SELECT public_id FROM dreams_dream
            WHERE entry_id = (SELECT original_id FROM matching_twin WHERE dream_id = seq)),
        (SELECT max(id) FROM dreams_rating WHERE dream_id = seq),
        coalesce(papers, 0), coalesce(field, '')
    FROM unnest(%s::bigint[]) AS seq LEFT JOIN matching_search ON dream_id = seq
"""


class _Around(NamedTuple):
    parents: list[int]
    duplicate_of: str | None
    rating: int | None
    papers_searched: int
    field: str


@dataclass(frozen=True)
class Described:
    dream: Dream
    proof: ProofState
    standings: list[Standing]
    # Each parent, with "withdrawn", "refuted" or None.
    parents: list[tuple[Dream, str | None]]
    duplicate_of: str | None
    rating: Rating | None
    papers_searched: int
    field: str

    @property
    def time(self) -> datetime:
        return clock_of(self.dream, self.proof).time

    @property
    def flags(self) -> list[str]:
        return sorted({f"parent_{fate}" for _, fate in self.parents if fate})

    @property
    def leading(self) -> Standing | None:
        """The verdict that says most."""
        telling = (s for s in self.standings if s.outcome not in _LOOSE)
        return next(telling, None)


def describe(found: Iterable[Dream]) -> list[Described]:
    dreams = list(found)
    prefetch_related_objects(dreams, "registrant", "run", "corrects", "corrections")
    return _describe(dreams, loose=True)


def describe_briefly(found: Iterable[Dream]) -> list[Described]:
    """Enough for cards: no run, corrections or unjudged loose matches are loaded."""
    dreams = list(found)
    prefetch_related_objects(dreams, "registrant")
    return _describe(dreams, loose=False)


def _describe(dreams: list[Dream], loose: bool) -> list[Described]:
    with connection.cursor() as cursor:
        cursor.execute(_AROUND_EACH, [[dream.seq for dream in dreams]])
        around = {seq: _Around(*rest) for seq, *rest in cursor.fetchall()}
    parents = Dream.objects.in_bulk({seq for one in around.values() for seq in one.parents})
    ratings = Rating.objects.in_bulk([one.rating for one in around.values() if one.rating])
    proofs = proof_states([*around, *parents])
    verdicts = standings_by_dream([*parents.values(), *dreams], proofs, loose=loose)

    def fate(parent: Dream) -> str | None:
        if any(standing.outcome == Outcome.REFUTED for standing in verdicts[parent.seq]):
            return "refuted"
        return "withdrawn" if parent.withdrawn_at else None

    return [
        Described(
            dream=dream,
            proof=proofs[dream.seq],
            standings=verdicts[dream.seq],
            parents=[(parents[seq], fate(parents[seq])) for seq in around[dream.seq].parents],
            duplicate_of=around[dream.seq].duplicate_of,
            rating=ratings.get(around[dream.seq].rating),
            papers_searched=around[dream.seq].papers_searched,
            # It is drawn from the text, so it goes with the text.
            field="" if dream.redacted_at else around[dream.seq].field,
        )
        for dream in dreams
    ]
