"""Choose dreams by outcome. SQL only narrows the field; matching.standing decides."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import product

from django.db.models import Exists, F, OuterRef, Q

from matching.models import CLAIMED, OPEN_GRADES, Pair, Twin
from matching.outcomes import HITS, Answers, Clock, Outcome, decide
from matching.standing import Standing, shown_pairs, standings

ANY_HIT = "hit"
# Own work and a paper too close to call are no hits, but to a reader they are published work.
_LEAVES_OPEN = (Outcome.CANDIDATE, Outcome.SAME_TOPIC, Outcome.UNRELATED)
_YES_NO, _YES_NO_OPEN = (True, False), (True, False, None)


def may_have(outcome: str) -> Exists:
    """A condition that every dream with this outcome meets, and few others do."""
    return Exists(Pair.objects.filter(_could_give(outcome), dream=OuterRef("pk")))


def having(outcome: str, seqs: Collection[int]) -> set[int]:
    found = standings(shown_pairs().filter(_could_give(outcome), dream__in=seqs))
    return {standing.pair.dream_id for standing in found if _counts_as(outcome, standing)}


def still_open(seqs: Collection[int]) -> set[int]:
    """Those whose idea no work states or refutes. Near-duplicates are one idea."""
    originals = dict(Twin.objects.filter(pk__in=seqs).values_list("pk", "original_id"))
    ideas = {originals.get(seq, seq) for seq in seqs}
    originals.update(Twin.objects.filter(original__in=ideas).values_list("pk", "original_id"))
    closed = {
        originals.get(standing.pair.dream_id, standing.pair.dream_id)
        for standing in standings(Pair.objects.filter(CLAIMED, dream__in=ideas | set(originals)))
        if standing.outcome not in _LEAVES_OPEN
    }
    return {seq for seq in seqs if originals.get(seq, seq) not in closed}


def _counts_as(outcome: str, standing: Standing) -> bool:
    if standing.outcome in HITS:
        return standing.is_hit and outcome in (ANY_HIT, standing.outcome)
    return standing.outcome == outcome


@cache
def _could_give(outcome: str) -> Q:
    """Found by trying `decide` on every kind of verdict, so that no rule is written twice."""
    wanted = set(HITS) if outcome == ANY_HIT else {Outcome(outcome)}
    choices = product(_YES_NO, _YES_NO_OPEN, _YES_NO, _YES_NO_OPEN, _YES_NO)
    cases = [
        (answers, later)
        for answers, later in product([Answers(*choice) for choice in choices], _YES_NO)
        if wanted & _outcomes_of(answers, later)
    ]
    condition = Q(verdict__isnull=False)
    for name in vars(cases[0][0]):
        if len(values := {getattr(answers, name) for answers, _ in cases}) == 1:
            condition &= Q(**{f"verdict__{name}": values.pop()})
    if all(later for _, later in cases):
        condition &= Q(verdict__paper_date__gt=F("dream__received"))
    if all(answers.same_idea or answers.contradicts or answers.cites for answers, _ in cases):
        return condition & CLAIMED
    unjudged = Q(grade__in=OPEN_GRADES) if outcome == Outcome.CANDIDATE else Q(grade=outcome)
    return condition | Q(unjudged, verdict=None)


def _outcomes_of(answers: Answers, later: bool) -> set[Outcome]:
    """`later`: the paper came after the dream was received."""
    received, day = datetime(2000, 1, 1, tzinfo=UTC), timedelta(days=1)
    paper_date = received + (day if later else -day)
    return {
        decide(answers, paper_date, Clock(received, proven, public_since), known)
        for proven, public_since, known in product(
            (None, paper_date + day), (None, received), _YES_NO
        )
    }
