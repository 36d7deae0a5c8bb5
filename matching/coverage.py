"""Which papers have been matched against every dream, as the log records it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.conf import settings

from dream_client.record import format_time
from papers.coverage import Span, runs_of
from timestamps.log import appending
from timestamps.models import Entry


def matched_spans() -> list[Span]:
    entry = Entry.objects.filter(kind="coverage").order_by("seq").last()
    return from_facts(entry.record.facts["spans"] if entry else [])


def from_facts(spans: Sequence[Mapping[str, Any]]) -> list[Span]:
    return [
        Span(**{**span, **{end: datetime.fromisoformat(span[end]) for end in ("start", "end")}})
        for span in spans
    ]


def as_facts(spans: Sequence[Span]) -> list[dict[str, object]]:
    return [
        {**asdict(span), "start": format_time(span.start), "end": format_time(span.end)}
        for span in spans
    ]


def log_coverage(spans: Sequence[Span]) -> None:
    """All the matching that `spans` describe must be done: see finishing.py."""
    if as_facts(spans) != as_facts(matched_spans()):
        with appending() as log:
            log.add("coverage", facts={"spans": as_facts(spans)})


def stretch_before(spans: list[Span], moment: datetime) -> tuple[datetime, datetime] | None:
    """The last unbroken stretch, in all watched sets, that begins before this moment."""
    stretches = []
    for set_spec in settings.ARXIV_SETS:
        begun = [run for run in runs_of(set_spec, spans) if run.start <= moment]
        if not begun:
            return None
        stretches.append(begun[-1])
    start, end = max(run.start for run in stretches), min(run.end for run in stretches)
    return (start, end) if start < end else None
