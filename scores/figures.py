"""Counts of what the registry holds. None of them is a rate: most dreams are still waiting."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, Q

from dreams.models import Dream, Run
from matching.models import CLAIMED, OPEN_GRADES, Pair, Search, Twin
from matching.outcomes import HITS, Outcome
from matching.standing import standings
from papers.coverage import held
from timestamps.proofs import anchored_size

_PAIRS_A_QUERY = 1000


@dataclass(frozen=True)
class HitCount:
    outcome: str
    basis: str
    hits: int
    provisional: int


@dataclass(frozen=True)
class GeneratorCount:
    generator: str
    dreams: int
    sealed: int


@dataclass(frozen=True)
class Figures:
    """`dreams` counts every dream ever registered: sealed, withdrawn and redacted ones too."""

    dreams: int
    sealed: int
    withdrawn: int
    redacted: int
    controls: int
    near_duplicates: int
    anchored: int
    searched: int
    already_known: int
    runs: int
    papers: int
    candidates: int
    hits: int
    hits_by_kind: list[HitCount]
    lead_days: list[int]
    generators: list[GeneratorCount]


def figures() -> Figures:
    unrevealed = Q(was_sealed=True, revealed_at=None)
    dreams = Dream.objects.aggregate(
        dreams=Count("pk"),
        sealed=Count("pk", filter=unrevealed),
        withdrawn=Count("withdrawn_at"),
        redacted=Count("redacted_at"),
        controls=Count("pk", filter=Q(control=True)),
        anchored=Count("pk", filter=Q(pk__lt=anchored_size())),
    )
    by_generator = Dream.objects.values("generator").annotate(
        dreams=Count("pk"), sealed=Count("pk", filter=unrevealed)
    )
    outcomes, found, known = _decided()
    kinds = []
    for outcome in HITS:
        for basis in ("reviewed", "machine"):
            these = [hit for hit in found if (hit.outcome, hit.basis) == (outcome, basis)]
            kinds.append(HitCount(outcome, basis, len(these), sum(h.provisional for h in these)))
    unjudged = Pair.objects.filter(verdict=None, grade__in=OPEN_GRADES, paper__isnull=False)
    return Figures(
        **dreams,
        near_duplicates=Twin.objects.count(),
        searched=Search.objects.filter(through__gt=0).count(),
        already_known=len(known),
        runs=Run.objects.count(),
        papers=held().count,
        candidates=unjudged.count() + outcomes[Outcome.CANDIDATE],
        hits=len(found),
        hits_by_kind=kinds,
        lead_days=sorted(hit.lead_days for hit in found),
        generators=[GeneratorCount(**row) for row in by_generator.order_by("-dreams", "generator")],
    )


class _Hit(NamedTuple):
    outcome: Outcome
    basis: str
    provisional: bool
    lead_days: int


def _decided() -> tuple[Counter[Outcome], list[_Hit], set[int]]:
    """The verdicts' outcomes, the hits among them, and the dreams that were already known."""
    # Most verdicts are a plain no, which can be none of these.
    undecided = Q(verdict__same_idea=None) | Q(verdict__cites=None)
    pairs = Pair.objects.filter(CLAIMED | undecided, verdict__isnull=False)
    keys = list(pairs.order_by("dream_id").values_list("pk", flat=True))
    outcomes: Counter[Outcome] = Counter()
    found, known = [], set()
    for start in range(0, len(keys), _PAIRS_A_QUERY):
        for one in standings(Pair.objects.filter(pk__in=keys[start : start + _PAIRS_A_QUERY])):
            outcomes[one.outcome] += 1
            if one.is_hit:
                found.append(_Hit(one.outcome, one.basis, bool(one.doubts), one.lead_days))
            elif one.outcome == Outcome.ALREADY_KNOWN:
                known.add(one.pair.dream_id)
    return outcomes, found, known
