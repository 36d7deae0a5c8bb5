"""Counts of what the registry holds. None of them is a rate: most dreams are still waiting."""

from dataclasses import dataclass

from django.db.models import Count, F, Q

from dreams.models import Dream, Run
from matching.models import Pair, Search, Twin
from matching.outcomes import HITS, Outcome
from matching.standing import hits, standings
from papers.coverage import held
from timestamps.proofs import anchored_size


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
    found = hits()
    kinds = []
    for outcome in HITS:
        for basis in ("reviewed", "machine"):
            these = [hit for hit in found if (hit.outcome, hit.basis) == (outcome, basis)]
            kinds.append(HitCount(outcome, basis, len(these), sum(bool(h.doubts) for h in these)))
    open_pairs = Q(verdict=None, grade="candidate", paper__isnull=False) | Q(
        verdict__isnull=False, verdict__cites=None
    )
    open_pairs |= Q(verdict__isnull=False, verdict__same_idea=None, verdict__cites=False)
    # A paper that is older than the dream which it cites.
    older = Q(verdict__paper_date__lte=F("dream__received"))
    open_pairs |= older & Q(verdict__same_idea=None, verdict__cites=True)
    return Figures(
        **dreams,
        near_duplicates=Twin.objects.count(),
        searched=Search.objects.filter(through__gt=0).count(),
        already_known=_already_known(),
        runs=Run.objects.count(),
        papers=held().count,
        candidates=Pair.objects.filter(open_pairs).count(),
        hits=len(found),
        hits_by_kind=kinds,
        lead_days=sorted(hit.lead_days for hit in found),
        generators=[GeneratorCount(**row) for row in by_generator.order_by("-dreams", "generator")],
    )


def _already_known() -> int:
    same_idea = standings(Pair.objects.filter(verdict__same_idea=True))
    return len({one.pair.dream_id for one in same_idea if one.outcome == Outcome.ALREADY_KNOWN})
