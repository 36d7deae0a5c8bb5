"""What independent people made of the machine's answers about real dreams."""

from collections import Counter
from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Subquery

from matching.models import INDEPENDENT_PEOPLE, MODELS, OPEN_GRADES, Dispute, Verdict
from scores.trials import Reviews

_MACHINES = (Verdict.By.MATCHER, *MODELS)
# A verdict has the time of its entry, in whole seconds.
_ROUNDING = timedelta(seconds=1)


def reviews() -> Reviews:
    """Each pair counts once: by what a machine had said, and by its last independent review.

    Pairs that were passed over count only if chance brought them, not a report, a citation or
    the operator's invitation.
    """
    by_people = Verdict.objects.filter(by__in=INDEPENDENT_PEOPLE, pair__paper__isnull=False)
    earlier = Verdict.objects.filter(pair=OuterRef("pair"), pk__lt=OuterRef("pk"))
    said = earlier.filter(by__in=_MACHINES, same_idea__isnull=False).order_by("-pk")
    rows = by_people.exclude(matcher_grade="").annotate(
        machine=Subquery(said.values("same_idea")[:1]),
        reported=Exists(
            Dispute.objects.filter(
                pair=OuterRef("pair"), opened_at__lte=OuterRef("made_at") + _ROUNDING
            )
        ),
        cited=Exists(earlier.exclude(cites=False)),
    )
    columns = "pair_id", "same_idea", "matcher_grade", "machine", "reported", "cited", "by"
    before: dict[int, list[Any]] = {}
    answers = {}
    for pair, same_idea, *state in rows.order_by("pk").values_list(*columns):
        before.setdefault(pair, state)
        answers[pair] = bool(same_idea)
    counts: Counter[str] = Counter()
    for pair, (grade, machine, reported, cited, by) in before.items():
        same_idea = answers[pair]
        marked = machine or (machine is None and grade == "same_idea")
        if marked:
            counts.update(marked=1, false_positives=int(not same_idea))
        if grade == "candidate":
            counts.update(candidates=1, candidates_confirmed=int(same_idea))
        chosen = reported or cited or by == Verdict.By.GUEST
        if not (marked or chosen) and grade not in OPEN_GRADES:
            counts.update(passed_over=1, misses=int(same_idea))
    return Reviews(**counts)
