"""What the verdicts amount to today. Anchoring and backfills change this, so it is derived."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any

from django.db.models import F, Prefetch, Q, QuerySet, prefetch_related_objects
from django.db.models.functions import Coalesce

from dreams.models import Dream
from matching.coverage import matched_spans, stretch_before
from matching.dating import versions_matter
from matching.models import OPEN_GRADES, Pair, Twin, Verdict
from matching.outcomes import (
    DISMISSED_DOUBT,
    HITS,
    OLD_VERSION_DOUBT,
    VERSION_DOUBT,
    Answers,
    Clock,
    Outcome,
    decide,
    doubts_about_hit,
    lead_days,
)
from papers.coverage import Span
from timestamps.proofs import ProofState, proof_states

_ORDER = list(Outcome)
_HITS_A_QUERY = 200
# An original's paper that is the owner's own, or that cites it, is no discovery for a copy.
_COUNTED = (*HITS, Outcome.OWN_WORK)


@dataclass
class Standing:
    pair: Pair
    clock: Clock
    outcome: Outcome
    paper_date: datetime
    doubts: list[str] = field(default_factory=list)
    # The id of an earlier near-duplicate that has the same hit.
    counted_under: str | None = None

    @property
    def verdict(self) -> Verdict | None:
        return self.pair.verdict

    @property
    def basis(self) -> str:
        return self.verdict.basis if self.verdict else "machine"

    @property
    def lead_days(self) -> int:
        return lead_days(self.paper_date, self.clock)

    @property
    def is_hit(self) -> bool:
        return self.outcome in HITS and not self.pair.dream.control and not self.counted_under

    @property
    def was_sealed(self) -> bool:
        """Whether only the dream's hash was public when the paper appeared."""
        public_since = self.clock.public_since
        return public_since is None or public_since >= self.paper_date

    @property
    def path(self) -> str:
        """The pair's own page, which outlasts a reversal. A source outside arXiv has none."""
        dream, paper = self.pair.dream, self.pair.paper
        return hit_path(dream.public_id, paper.arxiv_id) if paper else dream.get_absolute_url()

    @property
    def evidence(self) -> dict[str, Any]:
        found = self.verdict.content.get("evidence", {}) if self.verdict else self.pair.evidence
        return dict(found)

    @property
    def full_text_checked(self) -> bool:
        search = getattr(self.pair.paper, "full_text", None)
        return bool(search and self.pair.paper and search.version >= self.pair.paper.version)

    @property
    def searched_for_citations(self) -> list[str]:
        if self.pair.paper is None:
            return []
        return ["title", "abstract", "comments", *(["full text"] if self.full_text_checked else [])]


def hit_path(dream_id: str, arxiv_id: str) -> str:
    return f"/hits/{dream_id}/{arxiv_id}/"


def clock_of(dream: Dream, state: ProofState) -> Clock:
    return Clock(dream.received, state.proven_time, dream.public_since)


def shown_pairs() -> QuerySet[Pair]:
    """An unrelated pair is shown only where that reverses a logged verdict.

    A source outside arXiv is a stranger's words and link, and is shown only once it is reviewed.
    """
    assessed = Q(verdict=None, paper__isnull=False) & ~Q(grade="unrelated")
    decided = Q(verdict__entry__isnull=False) | Q(verdict__same_topic=True)
    return Pair.objects.filter(assessed | decided | Q(verdict__isnull=False, verdict__cites=None))


def standings(pairs: QuerySet[Pair]) -> list[Standing]:
    """In the order of `pairs`, in at most six queries."""
    related = ("dream__registrant", "paper__full_text", "verdict__entry", "verdict__protocol")
    return _standings(list(pairs.select_related(*related, "protocol")), {})


def _standings(rows: list[Pair], known: dict[int, ProofState]) -> list[Standing]:
    seqs = {pair.dream_id for pair in rows}
    # Near-duplicates and coverage bear only on a verdict that claims something, and most do not.
    claimed = {pair.dream_id for pair in rows if pair.verdict and pair.verdict.claims_something}
    originals: dict[int, int] = {}
    family: dict[int, list[Pair]] = defaultdict(list)
    if claimed:
        originals.update(Twin.objects.filter(pk__in=claimed).values_list("pk", "original_id"))
        for pair in _decided_pairs({originals.get(seq, seq) for seq in claimed}):
            family[pair.original].append(pair)  # type: ignore[attr-defined]
    states = dict(known)
    seqs |= {pair.dream_id for pairs in family.values() for pair in pairs}
    if missing := seqs - states.keys():
        states |= proof_states(missing)
    spans = matched_spans() if claimed else []
    return [
        _stand(pair, family[originals.get(pair.dream_id, pair.dream_id)], states, spans)
        for pair in rows
    ]


def _decided_pairs(originals: set[int]) -> Iterable[Pair]:
    twins = Twin.objects.filter(original_id__in=originals).values_list("pk", flat=True)
    related = Q(verdict__same_idea=True) | Q(verdict__cites=True) | Q(verdict__by=Verdict.By.OWNER)
    return (
        Pair.objects.filter(related, dream_id__in=originals | set(twins))
        .annotate(original=Coalesce("dream__twin__original_id", "dream_id"))
        .select_related("verdict", "dream", "paper")
        .order_by("dream_id")
    )


def _prior_work(family: list[Pair], clock: Clock) -> list[Pair]:
    """By this dream's own time: a copy registered after a paper cannot spoil the original's hit."""
    return [
        pair
        for pair in family
        if pair.verdict and pair.verdict.same_idea and not clock.precedes(pair.verdict.paper_date)
    ]


def _is_version_open(pair: Pair) -> bool:
    verdict, paper = pair.verdict, pair.paper
    unchecked = verdict and verdict.same_idea and not verdict.version_checked
    return bool(unchecked and paper and versions_matter(paper, pair.dream.received))


def _is_dismissed_by_owner(pair: Pair, clock: Clock) -> bool:
    verdict = pair.verdict
    if verdict is None or verdict.by != Verdict.By.OWNER or clock.precedes(verdict.paper_date):
        return False
    was_close = pair.grade in OPEN_GRADES or pair.paper is None or verdict.entry_id is not None
    return was_close and not verdict.same_idea


def _outcome(pair: Pair, family: list[Pair], states: dict[int, ProofState]) -> Standing:
    clock, verdict = clock_of(pair.dream, states[pair.dream_id]), pair.verdict
    if verdict is None:
        open_question = pair.grade in OPEN_GRADES
        answers = Answers(same_topic=True, same_idea=None if open_question else False)
        return Standing(pair, clock, decide(answers, pair.work.date, clock), pair.work.date)
    known = bool(_prior_work(family, clock))
    outcome = decide(verdict.answers, verdict.paper_date, clock, known)
    return Standing(pair, clock, outcome, verdict.paper_date)


def _stand(
    pair: Pair, family: list[Pair], states: dict[int, ProofState], spans: list[Span]
) -> Standing:
    standing, verdict, paper = _outcome(pair, family, states), pair.verdict, pair.paper
    if verdict is None:
        return standing
    clock, version_open = standing.clock, _is_version_open(pair)
    if standing.outcome in HITS:
        listed = paper and paper.date_basis == "listed" and verdict.paper_version == 1
        standing.doubts = doubts_about_hit(
            standing.clock,
            version_checked=not version_open,
            full_text_checked=standing.full_text_checked,
            searched=stretch_before(spans, pair.dream.received),
            listed_date=verdict.paper_date if listed else None,
        )
        if paper and paper.withdrawn:
            standing.doubts.append("The paper has been withdrawn from arXiv.")
        passed_over = paper and verdict.paper_version > 1 and not clock.precedes(paper.submitted_at)
        if passed_over and verdict.by == Verdict.By.MATCHER:
            standing.doubts.append(OLD_VERSION_DOUBT)
        if standing.outcome == Outcome.INDEPENDENT_DISCOVERY and any(
            _is_dismissed_by_owner(other, clock) for other in family
        ):
            standing.doubts.append(DISMISSED_DOUBT)
    elif version_open or _rests_on_open_versions(standing, family):
        standing.doubts = [VERSION_DOUBT]
    if standing.outcome in HITS:
        earlier = (o for o in family if o.dream_id < pair.dream_id and o.paper_id == pair.paper_id)
        first = next((o for o in earlier if _outcome(o, family, states).outcome in _COUNTED), None)
        standing.counted_under = first.dream.public_id if first else None
    return standing


def _rests_on_open_versions(standing: Standing, family: list[Pair]) -> bool:
    """Whether it is "already known" only by papers that may turn out to be later."""
    earlier = _prior_work(family, standing.clock)
    return standing.outcome == Outcome.ALREADY_KNOWN and all(map(_is_version_open, earlier))


def standings_by_dream(
    dreams: Iterable[Dream], known: dict[int, ProofState] | None = None, *, loose: bool = True
) -> dict[int, list[Standing]]:
    """Each dream's verdicts, hits first. `known` are proofs already loaded.

    Without `loose`, the loose matches that nobody judged are left out: they are most pairs.
    """
    by_seq = {dream.pk: dream for dream in dreams}
    pairs = shown_pairs().filter(dream__in=list(by_seq)).order_by("-score")
    if not loose:
        pairs = pairs.filter(Q(verdict__isnull=False) | Q(grade__in=OPEN_GRADES))
    # Few pairs have a verdict, and a join costs planning time whether it finds a row or not.
    rows = list(pairs.select_related("paper__full_text", "protocol"))
    if any(pair.verdict_id for pair in rows):
        verdicts = Verdict.objects.select_related("entry", "protocol")
        prefetch_related_objects(rows, Prefetch("verdict", verdicts))
    for pair in rows:
        pair.dream = by_seq[pair.dream_id]
    found: dict[int, list[Standing]] = defaultdict(list)
    for standing in _standings(rows, known or {}):
        found[standing.pair.dream_id].append(standing)
    for listed in found.values():
        listed.sort(key=lambda standing: _ORDER.index(standing.outcome))
    return found


def iter_hits(
    dreams: QuerySet[Dream] | None = None, before: int | None = None, step: int = _HITS_A_QUERY
) -> Iterator[Standing]:
    """Newest verdict first. `before` is the sequence number of a verdict's entry."""
    possible = Pair.objects.filter(
        Q(verdict__same_idea=True) | Q(verdict__cites=True),
        verdict__paper_date__gt=F("dream__received"),
        dream__control=False,
    ).order_by("-verdict__entry_id")
    if dreams is not None:
        possible = possible.filter(dream__in=dreams)
    while True:
        page = possible if before is None else possible.filter(verdict__entry_id__lt=before)
        batch = standings(page[:step])
        yield from (standing for standing in batch if standing.is_hit)
        if len(batch) < step:
            return
        assert batch[-1].verdict
        before, step = batch[-1].verdict.entry_id, _HITS_A_QUERY


def hits(
    limit: int | None = None, before: int | None = None, dreams: QuerySet[Dream] | None = None
) -> list[Standing]:
    # Most such pairs are hits, so a short list need not read a full batch.
    step = _HITS_A_QUERY if limit is None else min(_HITS_A_QUERY, 2 * limit + 10)
    return list(islice(iter_hits(dreams, before, step), limit))
