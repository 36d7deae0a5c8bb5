"""Append to the log. PostgreSQL gives the order, without gaps."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from common.locks import lock_transaction
from dream_client.record import ID_PREFIXES, Record, body_content, make_body, new_id, sha256
from timestamps.holds import check_new_connection
from timestamps.keys import open_identity
from timestamps.models import Body, Entry, Identity


def log_size() -> int:
    last: int | None = Entry.objects.aggregate(last=Max("seq"))["last"]
    return 0 if last is None else last + 1


class Appender:
    def __init__(self, identity: Identity, received: datetime) -> None:
        self.identity = identity
        self.received = received
        self._seq = log_size()
        self._waiting: list[tuple[Record, bytes | None]] = []

    def add(
        self,
        kind: str,
        content: Mapping[str, Any] | None = None,
        *,
        sealed_sha256: bytes | None = None,
        id: str | None = None,
        registrant: str | None = None,
        refers_to: str | None = None,
        facts: Mapping[str, Any] | None = None,
    ) -> Record:
        """`content` becomes the body, which can be redacted. `facts` can never be removed."""
        body = None if sealed_sha256 else make_body(content or {})
        record = Record.make(
            seq=self._seq,
            kind=kind,
            id=id or new_id(ID_PREFIXES[kind]),
            body_sha256=sealed_sha256 or sha256(body or b""),
            received=self.received,
            registrant=registrant,
            refers_to=refers_to,
            facts=facts or {},
        )
        self._seq += 1
        self._waiting.append((record, body))
        return record

    def flush(self) -> None:
        """Make the entries added so far visible to this transaction's queries."""
        store(self._waiting)
        self._waiting = []


@contextmanager
def appending(example_time: datetime | None = None) -> Iterator[Appender]:
    """One transaction that has the end of the log to itself. Do not nest it."""
    if example_time and not settings.REGISTRY_DEMO:
        raise RuntimeError("only the demo may choose an entry's time")
    check_new_connection()
    with transaction.atomic():
        lock_transaction("log")
        log = Appender(open_identity(), (example_time or timezone.now()).replace(microsecond=0))
        yield log
        log.flush()


def store(records: Iterable[tuple[Record, bytes | None]]) -> None:
    entries, bodies = [], []
    for record, body in records:
        entries.append(
            Entry(
                seq=record.seq,
                public_id=record.id,
                kind=record.kind,
                received=record.received,
                refers_to=record.refers_to,
                data=record.data,
            )
        )
        if body is not None:
            bodies.append(Body(entry_id=record.seq, data=body))
    Entry.objects.bulk_create(entries)
    Body.objects.bulk_create(bodies)


def body_of(seq: int) -> bytes | None:
    data = Body.objects.filter(entry_id=seq).values_list("data", flat=True).first()
    return None if data is None else bytes(data)


def content_of(seq: int) -> dict[str, Any]:
    """Empty where the body is sealed or redacted."""
    body = body_of(seq)
    return body_content(body) if body else {}
