"""Put the open candidates to the judge, likeliest first."""

import time
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from common.heartbeats import record_failure, record_success
from common.progress import progress_bar
from matching import verdicts
from matching.controls import standins
from matching.controls.standins import as_pair, loaded, readable_pairs, setting_aside
from matching.judge.asking import Judge
from matching.judge.prompt import Undecided
from matching.judge.spending import JudgeUnavailable
from matching.models import CLAIMED, Pair, Protocol, Verdict
from matching.settling import date_and_complete
from matching.works import idea_of

_RETRY_UNDECIDED = timedelta(hours=6)
_RETRY_UNAVAILABLE = timedelta(minutes=10)
_MOST_FAILURES_IN_A_ROW = 3
# A slow model must not keep new dreams from being searched.
_SECONDS_A_SCHEDULED_RUN = 60
_MOST_A_SCHEDULED_RUN = 100


def open_candidates() -> list[QuerySet[Any]]:
    """The pairs that a language model may decide: of dreams, and of decoys."""
    undecided = Q(verdict=None) | Q(verdict__by=Verdict.By.MATCHER, verdict__same_idea=None)
    return [
        pairs.filter(undecided, grade="candidate", paper__isnull=False)
        for pairs in readable_pairs()
    ]


def _queues(judge: Judge) -> list[list[QuerySet[Any]]]:
    """A new judge first looks again at what the last one claimed, and at its other pairs last."""
    others = Protocol.objects.filter(description__role="judge").exclude(pk=judge.protocol.pk)
    stale = [pairs.filter(verdict__protocol__in=list(others)) for pairs in readable_pairs()]
    claimed = [pairs.filter(CLAIMED) for pairs in stale]
    return [claimed, open_candidates(), [pairs.exclude(CLAIMED) for pairs in stale]]


def _waiting(tables: list[QuerySet[Any]], scheduled: bool) -> list[tuple[QuerySet[Any], int]]:
    """By score alone, so that a cap on spending favours neither dreams nor decoys."""
    most, found = _MOST_A_SCHEDULED_RUN if scheduled else None, []
    for table in tables:
        queue = table.filter(aside_until=None, protocol__isnull=False)
        due = queue.filter(judge_at__lte=timezone.now()) if scheduled else queue
        rows = due.order_by("-score").values_list("score", "pk")[:most]
        found += [(score, queue, key) for score, key in rows]
    found.sort(key=lambda one: -one[0])
    return [(queue, key) for _, queue, key in found[:most]]


def judge_candidates(judge: Judge, *, scheduled: bool, show: bool) -> int:
    """Returns the number of pairs decided."""
    waiting = [pair for tables in _queues(judge) for pair in _waiting(tables, scheduled)]
    decided = failures = 0
    deadline = time.monotonic() + _SECONDS_A_SCHEDULED_RUN
    with progress_bar("Judging", len(waiting), " pairs", show=show) as bar:
        for queue, key in waiting:
            try:
                with (
                    setting_aside(queue.model, key),
                    suppress(verdicts.Overtaken, ObjectDoesNotExist),
                ):
                    decided += _judge(judge, as_pair(loaded(queue).get(pk=key)))
                failures = 0
            except JudgeUnavailable as error:
                # A server may fail on one text alone, which must not stand in the way of the rest.
                record_failure("judge", str(error))
                queue.filter(pk=key).update(judge_at=timezone.now() + _RETRY_UNAVAILABLE)
                if (failures := failures + 1) == _MOST_FAILURES_IN_A_ROW:
                    if show:
                        bar.write(f"The judge stopped: {error}", file=bar.fp)
                    break
            bar.update()
            if scheduled and time.monotonic() > deadline:
                break
    return decided


def _judge(judge: Judge, pair: Pair) -> bool:
    idea, row = idea_of(pair.dream), standins.row_of(pair)
    verdict = verdicts.blank(pair, judge.protocol, Verdict.By.JUDGE)
    try:
        judgement = judge.ask(idea, verdict.article)
    except Undecided as error:
        row.update(judge_at=timezone.now() + _RETRY_UNDECIDED)
        record_failure("judge", f"a pair stays undecided: {error}")
        return False
    verdict.same_topic, verdict.same_idea = judgement.same_topic, judgement.same_idea
    verdict.contradicts, verdict.matcher_grade = judgement.refutes, pair.grade
    verdict.content["evidence"]["quote"] = judgement.quote
    date_and_complete(verdict, judge.reader(idea))
    with transaction.atomic():
        standins.record(verdict)
        # Settling asks for the full text, and for a version that could not be had.
        row.update(settle_at=timezone.now())
    record_success("judge")
    return True
