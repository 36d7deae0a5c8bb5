"""Assess and settle decoys' pairs, with the matcher and the rules of real ones."""

import time
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from common.progress import progress_bar
from matching.controls.models import DecoyPair
from matching.controls.standins import as_pair, loaded, open_decoy_pairs, record, setting_aside
from matching.faults import NOT_THE_PAIRS_FAULT
from matching.judge.asking import Judge
from matching.matcher import Matcher
from matching.pieces import Until
from matching.readable import still_readable
from matching.settling import revision
from matching.verdicts import Overtaken
from matching.works import Work

_PAIRS_A_STEP = 64
_RETRY = timedelta(minutes=30)


def assess_decoys(matcher: Matcher, *, show: bool, until: Until) -> int:
    """Pairs that are new, whose paper changed, or that an earlier protocol assessed."""
    pairs = open_decoy_pairs().filter(aside_until=None)
    if not pairs.exists():
        return 0
    stale = pairs.filter(matcher.outdated)
    owed = list(stale.order_by("decoy", "pk").values_list("pk", flat=True))
    with progress_bar("Assessing decoys", len(owed), " pairs", show=show) as bar:
        for start in range(0, len(owed), _PAIRS_A_STEP):
            step = owed[start : start + _PAIRS_A_STEP]
            rows = list(loaded(pairs).filter(pk__in=step).order_by("decoy", "pk"))
            try:
                _assess(matcher, rows)
            except NOT_THE_PAIRS_FAULT:
                raise
            except Exception:
                for row in rows:
                    with setting_aside(DecoyPair, row.pk):
                        _assess(matcher, [row])
            bar.update(len(step))
            if until is not None and time.monotonic() > until:
                return start + len(step)
    return len(owed)


def _assess(matcher: Matcher, rows: list[DecoyPair]) -> None:
    found = matcher.local.assess(
        [(row.decoy.idea, Work.of_paper(row.paper).article) for row in rows]
    )
    for row, assessment in zip(rows, found, strict=True):
        row.protocol, row.score, row.grade = matcher.protocol, assessment.score, assessment.grade
        row.evidence = assessment.evidence
    with transaction.atomic():
        readable = still_readable(seq for row in rows for seq in row.decoy.made_of)
        kept = [row for row in rows if row.decoy.made_of <= readable]
        DecoyPair.objects.bulk_update(kept, ["protocol", "score", "grade", "evidence"])
        to_settle = [row.pk for row in kept if row.grade == "same_idea" or row.verdict_id]
        DecoyPair.objects.filter(pk__in=to_settle).update(settle_at=timezone.now())


def settle_decoys(matcher: Matcher, judge: Judge | None, *, early: bool) -> None:
    """`early` also takes pairs that wait for a retry."""
    pairs = open_decoy_pairs().filter(
        settle_at__isnull=False, protocol__isnull=False, aside_until=None
    )
    due = pairs if early else pairs.filter(settle_at__lte=timezone.now())
    for key in list(due.order_by("pk").values_list("pk", flat=True)):
        with setting_aside(DecoyPair, key), suppress(Overtaken, DecoyPair.DoesNotExist):
            row = loaded(pairs).get(pk=key)
            verdict, finished = revision(as_pair(row), matcher, judge)
            if verdict:
                record(verdict)
            # Only if nobody has asked for another look in the meantime.
            DecoyPair.objects.filter(pk=key, settle_at=row.settle_at).update(
                settle_at=None if finished else timezone.now() + _RETRY
            )
