"""The registry's figures, stored so that reading them costs one query at any size.

A reader computes them afresh if their inputs have changed, unless the registry is large and its
schedule is running. Then the job does, and the reader is told that newer entries are waiting.
"""

import hashlib
import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, Literal

from django.conf import settings
from django.db import connection, transaction
from django.template.loader import render_to_string
from django.utils import timezone
from pydantic import TypeAdapter

from common.errors import Refusal
from common.heartbeats import heartbeat, record_success
from common.locks import Busy, job_lock, lock_transaction
from common.models import Heartbeat
from dreams.models import Dream, Run
from scores.exhibits import present
from scores.figures import Figures, figures
from scores.gathering import gather, reviews
from scores.models import Change, Snapshot
from scores.nights import nights
from scores.reading import one_moment
from scores.report import Report, report
from timestamps.log import log_size

Part = Literal["headline", "figures", "html", "tables"]

# A log of up to this many entries is small enough to count while a reader waits.
SMALL_LOG = 2000
_SCHEDULE_SILENCE = timedelta(seconds=60)
# The job rests for this many times as long as it last worked.
_REST = 9
# Follow-up may end at the present, which moves without any change to a table.
_OLDEST = timedelta(days=1)


@dataclass(frozen=True)
class Stats(Figures):
    as_of: datetime
    # False while changes since `as_of` are still being counted.
    up_to_date: bool
    report: Report


@dataclass(frozen=True)
class Stored:
    value: Any
    as_of: datetime
    up_to_date: bool
    seconds: float


_STATS = TypeAdapter(Stats)


@cache
def _code_hash() -> str:
    folders = Path(__file__).parent, Path(settings.TEMPLATES[0]["DIRS"][0]) / "scores"  # type: ignore[index]
    files = [file for folder in folders for file in sorted(folder.rglob("*"))]
    sources = (file.read_bytes() for file in files if file.suffix in (".py", ".html"))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:16]


def _recipe() -> str:
    return " ".join([_code_hash(), settings.BITCOIN_NETWORK, *settings.ARXIV_SETS])


def _stored(part: Part) -> Stored | None:
    # By hand, because building this query in the ORM takes longer than running it.
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {part}, as_of, seconds, recipe, EXISTS (SELECT FROM scores_change) "
            "FROM scores_snapshot"
        )
        row = cursor.fetchone()
    if row is None:
        return None
    value, as_of, seconds, recipe, changed = row
    fresh = not changed and recipe == _recipe() and timezone.now() - as_of < _OLDEST
    return Stored(value if part == "html" else json.loads(value), as_of, fresh, seconds)


def read(part: Part, *, patient: bool = True) -> Stored:
    """A reader who is not `patient` never waits for a large registry to be counted."""
    stored = _stored(part)
    if stored and stored.up_to_date:
        return stored
    small = log_size() <= SMALL_LOG
    if small or (patient and not _is_scheduled()):
        with suppress(Busy):
            refresh(wait=small)
        stored = _stored(part)
    if stored is None:
        raise Refusal(503, "the figures are being computed; try again shortly", retry_after=60)
    return stored


def _is_scheduled() -> bool:
    since = timezone.now() - _SCHEDULE_SILENCE
    return Heartbeat.objects.filter(name="schedule", succeeded_at__gt=since).exists()


def note_schedule() -> None:
    """A job of its own, on a prompt queue: the one that refreshes may wait behind a long match."""
    record_success("schedule")


def refresh_if_due() -> None:
    with heartbeat("figures"):
        stored = _stored("headline")
        if not stored or (timezone.now() - stored.as_of).total_seconds() > _REST * stored.seconds:
            refresh(wait=False)


def refresh(*, wait: bool = True) -> None:
    """Does nothing if the snapshot is up to date."""
    asked = timezone.now()
    with job_lock("figures", wait=wait):
        # A count that began while this caller waited has all that the caller could expect.
        if (stored := _stored("headline")) and (stored.up_to_date or stored.as_of > asked):
            return
        began, as_of = time.monotonic(), timezone.now()
        with one_moment():
            # Changes that commit from here on keep their notes, and are counted next time.
            counted = list(Change.objects.values_list("pk", flat=True))
            counts, trials = figures(), gather()
            runs, reviewed = nights(Run.objects.all()), reviews()
        found = report(trials, nights=runs, reviews=reviewed)
        shown = present(found, csv_base="/stats/")
        stats = Stats(**vars(counts), as_of=as_of, up_to_date=True, report=found)
        columns = {
            "as_of": as_of,
            "recipe": _recipe(),
            "headline": asdict(found.headline),
            "figures": _STATS.dump_python(stats, mode="json"),
            "html": render_to_string("scores/registry.html", {"shown": shown, "figures": counts}),
            "tables": {name: exhibit.csv() for name, exhibit in shown.exhibits.items()},
            "seconds": time.monotonic() - began,
        }
        with transaction.atomic(), connection.cursor() as cursor:
            lock_transaction("snapshot")
            if Dream.objects.exclude(redacted_at=None).count() == counts.redacted:
                Snapshot.objects.update_or_create(id=True, defaults=columns)
                cursor.execute("DELETE FROM scores_change WHERE transaction = ANY(%s)", [counted])
                return
        # A redaction came during the count, which would bring back what it removed.
        refresh(wait=wait)


def forget() -> None:
    """For a redaction: the snapshot may name a band, which is part of a dream's body."""
    with transaction.atomic():
        lock_transaction("snapshot")
        Snapshot.objects.all().delete()
