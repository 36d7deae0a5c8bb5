"""The daily harvest and the backfill.

OAI-PMH selects on the day of a record's last change, which is never before its submission. So
whoever holds every change since a day holds every paper submitted since then, and that alone is
recorded as coverage. The older papers that come along as revisions cover nothing.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from common.heartbeats import heartbeat
from common.http import Unreachable, may_call
from common.locks import Busy, job_lock
from common.models import Heartbeat
from papers.coverage import Span, record_span, runs_of, spans
from papers.intervals import midnight, years_before
from papers.listing import Run, read_list
from papers.models import Checkpoint, Listing
from papers.pacing import OAI, seconds_paused

logger = logging.getLogger(__name__)

BACKFILL_YEARS = 3
_FIRST_HARVEST = timedelta(days=7)
_OVERLAP = timedelta(days=3)
_BACKFILL_WINDOW = timedelta(days=30)
# By 05:00 UTC the evening's announcements have reached OAI-PMH.
_HARVEST_TIME = timedelta(hours=5)
_AFTER_FAILURE = timedelta(minutes=5)


def harvest_if_due() -> None:
    """For the schedule: a bounded step of today's harvest. A failure goes to the heartbeat."""
    _step("harvest", lambda: bool(_due_sets()), _harvest_due_sets)


def backfill_step() -> None:
    """For the schedule: a bounded step back in time. A failure goes to the heartbeat."""
    _step("backfill", lambda: bool(_backfill_edges()), _backfill)


def harvest_now(run: Run, since: date | None = None) -> None:
    """Ask for all that changed since the checkpoint, or since a given day."""
    with job_lock("harvest"), heartbeat("harvest"):
        if since is None:
            # A list begun earlier would end at that earlier time.
            Listing.objects.filter(job="harvest").delete()
        for set_spec in settings.ARXIV_SETS:
            _harvest_set(set_spec, run, since)


def backfill_now(run: Run) -> None:
    """Go all the way back. It starts from where harvested coverage begins."""
    with job_lock("backfill"), heartbeat("backfill"):
        _backfill(run)


def _step(job: str, is_due: Callable[[], bool], work: Callable[[Run], None]) -> None:
    if not may_call(OAI.url) or seconds_paused(OAI) or _failed_just_now(job):
        return
    try:
        with suppress(Busy), job_lock(job, wait=False):
            if is_due():
                with heartbeat(job):
                    work(Run())
    except Unreachable as error:
        logger.warning("The %s will be tried again: %s", job, error)


def _failed_just_now(job: str) -> bool:
    beat = Heartbeat.objects.filter(name=job, failed_at__gt=timezone.now() - _AFTER_FAILURE).first()
    return beat is not None and beat.failing


def _due_sets() -> list[str]:
    due_since = midnight((timezone.now() - _HARVEST_TIME).date()) + _HARVEST_TIME
    done = Checkpoint.objects.filter(asked_at__gte=due_since).values_list("set_spec", flat=True)
    return [set_spec for set_spec in settings.ARXIV_SETS if set_spec not in done]


def _harvest_due_sets(run: Run) -> None:
    for set_spec in _due_sets():
        _harvest_set(set_spec, run)


def _harvest_set(set_spec: str, run: Run, since: date | None = None) -> None:
    checkpoint = Checkpoint.objects.filter(set_spec=set_spec).first()
    usual = checkpoint.reached - _OVERLAP if checkpoint else timezone.now() - _FIRST_HARVEST
    start = since or usual.date()
    listing = read_list("harvest", set_spec, start, None, run)
    if listing is None:
        return
    with transaction.atomic():
        record_span(Span(midnight(start), listing.answered_at, set_spec, "harvest", complete=True))
        if checkpoint is None:
            Checkpoint(set_spec, listing.answered_at, listing.asked_at).save()
        # A start after the checkpoint leaves a gap, which the next harvest must still fill.
        elif midnight(start) <= checkpoint.reached:
            # A cached reply can carry an old responseDate.
            reached = max(listing.answered_at, checkpoint.reached)
            Checkpoint(set_spec, reached, listing.asked_at).save()


def _horizon() -> datetime:
    return midnight(years_before(timezone.now().date(), BACKFILL_YEARS))


def _backfill_edges() -> dict[str, datetime]:
    """For each set with further to go, where the complete coverage around its checkpoint begins."""
    complete = [span for span in spans() if span.complete]
    horizon = _horizon()
    return {
        checkpoint.set_spec: covered.start
        for checkpoint in Checkpoint.objects.filter(set_spec__in=settings.ARXIV_SETS).order_by("pk")
        for covered in runs_of(checkpoint.set_spec, complete)
        if horizon < covered.start <= checkpoint.reached <= covered.end
    }


def _backfill(run: Run) -> None:
    while edges := _backfill_edges():
        set_spec, edge = max(edges.items(), key=lambda item: item[1])
        start = max(edge - _BACKFILL_WINDOW, _horizon()).date()
        if read_list("backfill", set_spec, start, edge.date(), run) is None:
            return
        record_span(Span(midnight(start), edge, set_spec, "backfill", complete=True))
