"""Which submission dates and categories the papers held stand for."""

from dataclasses import dataclass, replace
from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.db.models import Max, Min

from common.locks import lock_transaction
from papers.categories import in_sets, includes
from papers.intervals import SAMPLE_GAP, Interval, join
from papers.models import Coverage, Paper
from papers.store import count_papers


@dataclass(frozen=True)
class Holdings:
    """The dates are those of single papers. They say nothing of what lies between: see `reach`."""

    count: int
    earliest: datetime | None
    latest: datetime | None


@dataclass(frozen=True)
class Span:
    start: datetime
    end: datetime
    # Space-separated: a complete span's OAI-PMH set or "all"; a sample's main categories.
    categories: str
    # "harvest", "backfill", "snapshot" or "import".
    source: str
    complete: bool


def held() -> Holdings:
    dates = Paper.objects.aggregate(earliest=Min("submitted_at"), latest=Max("submitted_at"))
    return Holdings(count_papers(), **dates)


def spans() -> list[Span]:
    return [_span(row) for row in Coverage.objects.order_by("start", "categories", "source")]


def reach(moment: datetime, *, complete: bool = False) -> datetime | None:
    """How far back from `moment`, or from its end if that is earlier, coverage has no gap.

    None if the moment lies in a gap or before all coverage. Every watched set must be covered.
    Samples count unless `complete` is set.
    """
    usable = [span for span in spans() if span.complete or not complete]
    starts = []
    for set_spec in settings.ARXIV_SETS:
        runs = runs_of(set_spec, usable)
        point = min(moment, runs[-1].end) if runs else moment
        start = next((run.start for run in runs if run.start <= point <= run.end), None)
        if start is None:
            return None
        starts.append(start)
    return max(starts, default=None)


def runs_of(set_spec: str, among: list[Span]) -> list[Interval]:
    """The unbroken stretches that these spans cover for a set, oldest first."""
    return join(Interval(span.start, span.end) for span in among if _stands_for(span, set_spec))


@transaction.atomic
def record_span(span: Span) -> None:
    """Add a span, joined with those of its kind that it touches."""
    if span.end <= span.start:
        return
    lock_transaction("coverage")
    rows = Coverage.objects.filter(source=span.source, complete=span.complete)
    if span.complete:
        rows = rows.filter(categories=span.categories, start__lte=span.end, end__gte=span.start)
    else:
        rows = rows.filter(start__lte=span.end + SAMPLE_GAP, end__gte=span.start - SAMPLE_GAP)
    categories = set(span.categories.split())
    for row in rows:
        if categories & set(row.categories.split()):
            categories |= set(row.categories.split())
            span = replace(span, start=min(span.start, row.start), end=max(span.end, row.end))
            row.delete()
    Coverage.objects.create(**vars(replace(span, categories=" ".join(sorted(categories)))))


def _span(row: Coverage) -> Span:
    return Span(row.start, row.end, row.categories, row.source, row.complete)


def _stands_for(span: Span, set_spec: str) -> bool:
    if span.complete:
        return includes(span.categories, set_spec)
    # A sample claims no set in full, so it is enough that it is of the watched field.
    return in_sets(span.categories, settings.ARXIV_SETS)
