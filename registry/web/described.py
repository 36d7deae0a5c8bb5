"""Dreams with all that pages and the API say about them, loaded in a fixed number of queries."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import prefetch_related_objects

from dreams.models import Dream, Rating
from matching.outcomes import Outcome
from matching.standing import Standing, clock_of, standings_by_dream
from timestamps.proofs import ProofState, proof_states

_LOOSE = (Outcome.SAME_TOPIC, Outcome.UNRELATED)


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
    related = ("registrant", "run", "entry", "corrects", "corrections", "parents", "ratings")
    prefetch_related_objects(dreams, *related)
    seqs = [dream.seq for dream in dreams]
    parents = {parent for dream in dreams for parent in dream.parents.all()}
    proofs = proof_states([*seqs, *(parent.seq for parent in parents)])
    verdicts = standings_by_dream({*dreams, *parents}, proofs)
    columns = ("pk", "twin__original__public_id", "search__papers", "search__field")
    rows = Dream.objects.filter(pk__in=seqs).values(*columns)
    matched = {row["pk"]: row for row in rows}

    def fate(parent: Dream) -> str | None:
        if any(standing.outcome == Outcome.REFUTED for standing in verdicts[parent.seq]):
            return "refuted"
        return "withdrawn" if parent.withdrawn_at else None

    return [
        Described(
            dream=dream,
            proof=proofs[dream.seq],
            standings=verdicts[dream.seq],
            parents=[(parent, fate(parent)) for parent in dream.parents.all()],
            duplicate_of=matched[dream.seq]["twin__original__public_id"],
            rating=max(dream.ratings.all(), key=lambda rating: rating.pk, default=None),
            papers_searched=matched[dream.seq]["search__papers"] or 0,
            # It is drawn from the text, so it goes with the text.
            field="" if dream.redacted_at else matched[dream.seq]["search__field"] or "",
        )
        for dream in dreams
    ]
