"""The daily bulk download. It is kept in PostgreSQL, in parts that join into one gzip file.

A part that is missing is made from the live rows as it is sent. So a redaction need only delete.
"""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import Count, Max
from django.utils import timezone

from common.locks import job_lock
from dreams.models import Dream
from matching.catalogue import bulk_rows
from matching.catalogue.models import Edition, Part
from matching.readable import still_readable

FORMATS = {"jsonl": bulk_rows.as_jsonl, "csv": bulk_rows.as_csv}
ENTRIES_A_PART = 1000


def current_edition() -> Edition:
    """Where none is stored, an unsaved one of this moment."""
    return Edition.objects.filter(finished=True).order_by("pk").last() or _of_this_moment()


def contents(edition: Edition, format: str) -> Iterator[bytes]:
    yield bulk_rows.csv_header() if format == "csv" else bulk_rows.as_jsonl([])
    for start, end in _stretches(edition):
        stored = Part.objects.filter(edition_id=edition.pk or 0, start=start)
        data = stored.values_list(format, flat=True).first()
        yield bytes(data) if data else FORMATS[format](bulk_rows.rows_between(start, end))


def publish() -> None:
    """Make today's edition, or the parts that it has lost."""
    with job_lock("downloads", wait=False):
        edition = Edition.objects.order_by("pk").last()
        if edition is None or edition.begun_at.date() != timezone.now().date():
            edition = _of_this_moment()
            # So small a download is made for each request, and is never a day old.
            if edition.size <= ENTRIES_A_PART:
                return
            edition.save()
        held = set(edition.parts.values_list("start", flat=True))
        for start, end in _stretches(edition):
            if start not in held:
                _store(edition, start, end)
        if not edition.finished:
            with transaction.atomic():
                Edition.objects.filter(pk=edition.pk).update(finished=True)
                Edition.objects.exclude(pk=edition.pk).only("pk").delete()


def _of_this_moment() -> Edition:
    held = Dream.objects.aggregate(last=Max("pk", default=-1), count=Count("pk"))
    return Edition(size=held["last"] + 1, dreams=held["count"])


def _stretches(edition: Edition) -> Iterator[tuple[int, int]]:
    for start in range(0, edition.size, ENTRIES_A_PART):
        yield start, min(start + ENTRIES_A_PART, edition.size)


def _store(edition: Edition, start: int, end: int) -> None:
    rows = bulk_rows.rows_between(start, end)
    packed = {name: pack(rows) for name, pack in FORMATS.items()}
    with_text = {row["seq"] for row in rows if row["connection"]}
    with transaction.atomic():
        if still_readable(with_text) == with_text:
            Part.objects.create(edition=edition, start=start, end=end, **packed)
