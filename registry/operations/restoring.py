"""Rebuild the public record from a clone of the log. Accounts and candidates are not in it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction

from accounts.models import User
from accounts.users import find_user, new_user
from common.errors import RegistryError
from common.locks import job_lock
from common.progress import progress_bar
from dream_client import layout
from dream_client.audit import audit_log
from dream_client.clone import open_log
from dream_client.errors import ClientError
from dream_client.notes import TreeHead
from dream_client.record import Malformed, Record, body_content
from dreams import projection
from dreams.models import Dream, Run
from dreams.ownership import read_body
from matching.models import Pair, Protocol, Verdict
from matching.protocols import store_protocol
from matching.verdicts import RESTORED_PAPER_FIELDS, bare_content, columns_from
from papers.models import Paper
from papers.records import PaperRecord
from papers.store import store_papers
from registry.operations.redaction import apply_redaction
from registry.operations.resuming import recover_secret, resume_signing
from timestamps import keys
from timestamps.anchoring import anchor
from timestamps.headers import CheckedHeaders
from timestamps.holds import is_behind_git
from timestamps.log import body_of, log_size
from timestamps.mirror import mirror_url
from timestamps.models import Entry
from timestamps.publishing import write_git
from timestamps.restoring import adopt
from timestamps.signing import signed_size

Content = dict[str, Any]
_PAGE = 500


@dataclass
class Restored:
    entries: int = 0
    size: int = 0
    on_hold: bool = True
    notices: list[str] = field(default_factory=list)


def restore(source: str | None, *, show: bool = False) -> Restored:
    """With a mirror set, it then catches up with that, and may sign again."""
    done = Restored()
    with job_lock("git"):
        if source is not None:
            _take(source, done, show)
        if is_behind_git():
            _take_own_repository(done, show)
        if mirror := mirror_url():
            try:
                _follow_mirror(mirror, done, show)
            except RegistryError as error:
                done.notices.append(f"The mirror does not lift the hold: {error}")
        write_git(afresh=True)
    done.size, done.on_hold = signed_size(), bool(keys.identity().hold)
    done.notices += anchor(ask_calendars=False).problems[:3]
    return done


def _follow_mirror(mirror: str, done: Restored, show: bool) -> None:
    latest = _take(mirror, done, show)
    # A mirror that had stopped following says nothing about where the log ended.
    if (size := TreeHead.parse(latest).size) < signed_size():
        raise RegistryError(f"it has only {size:,} of the {signed_size():,} signed entries")
    resume_signing(latest)


def _take_own_repository(done: Restored, show: bool) -> None:
    """It is about to be written afresh, and holds more than the clone did."""
    try:
        _take(str(settings.LOG_REPOSITORY), done, show)
    except RegistryError as error:
        raise RegistryError(
            f"{settings.LOG_REPOSITORY} holds more than the clone, but cannot be used. "
            f"Move it away and restore again. Cause: {error}"
        ) from None


def _take(source: str, done: Restored, show: bool) -> str:
    """All or nothing. Returns the clone's latest checkpoint."""
    try:
        with open_log(source) as clone:
            # Blocks are checked afterwards, by the same code as for any other stamp.
            audit = audit_log(clone, CheckedHeaders())
            if audit.faults:
                raise RegistryError(
                    f"the log fails its audit, so nothing was restored: {audit.faults[0]}"
                )
            with transaction.atomic():
                added = adopt(clone, audit.sighting.keys)
                recover_secret()
                _project(log_size() - added, added, show)
            done.entries += added
            return clone.text(layout.LATEST_CHECKPOINT)
    except (ClientError, Malformed) as error:
        raise RegistryError(str(error)) from None


def _entries_from(start: int) -> Iterator[tuple[Any, Any]]:
    """In pages: a database cursor that an error leaves open would outlive its transaction."""
    rows = Entry.objects.order_by("seq").values_list("data", "body__data")
    for first in range(start, log_size(), _PAGE):
        yield from rows.filter(seq__gte=first, seq__lt=first + _PAGE)


def _project(start: int, count: int, show: bool) -> None:
    projector = _Projector()
    with progress_bar("Restoring", count, " entries", show=show) as bar:
        for data, body in _entries_from(start):
            record = Record.parse(bytes(data))
            try:
                projector.apply(record, body_content(bytes(body)) if body else {})
            except (LookupError, TypeError, ValueError, ObjectDoesNotExist) as error:
                raise RegistryError(
                    f"entry {record.seq} is no {record.kind} that this version can read, "
                    f"so nothing was restored ({error!r})"
                ) from error
            bar.update()


class _Projector:
    def __init__(self) -> None:
        self._secret = bytes(keys.identity().secret)
        self._user = cache(_user)

    def apply(self, record: Record, content: Content) -> None:
        match record.kind:
            case "run":
                projection.run_row(record, content, self._user(record.registrant)).save()
            case "dream":
                run = Run.objects.filter(public_id=record.facts.get("run", "")).first()
                dream = projection.dream_row(record, self._user(record.registrant), run)
                self._fill(dream, {} if record.sealed else content)
            case "reveal":
                dream = _dream(record)
                dream.revealed_at = record.received
                body = body_of(dream.seq)
                self._fill(dream, read_body(body).filled() if body else {})
            case "withdrawal":
                projection.apply_withdrawal(_dream(record), record, content)
            case "redaction":
                apply_redaction(record)
            case "protocol":
                store_protocol(record, content)
            case "verdict":
                self._verdict(record, content)

    def _fill(self, dream: Dream, content: Content) -> None:
        if content:
            projection.fill(dream, content, self._secret)
        dream.save()
        projection.link([dream])

    def _verdict(self, record: Record, content: Content) -> None:
        facts, work = record.facts, content.get("work", {})
        earlier = Verdict.objects.filter(entry__public_id=facts["supersedes"] or "").first()
        pair = earlier.pair if earlier else _pair(_dream(record), facts, work)
        pair.verdict = Verdict.objects.create(
            pair=pair,
            entry_id=record.seq,
            supersedes=pair.verdict,
            protocol=Protocol.objects.get(public_id=facts["protocol"]),
            reviewer=self._user(record.registrant) if record.registrant else None,
            made_at=record.received,
            content=content or bare_content(pair),
            **columns_from(facts),
        )
        pair.save(update_fields=["verdict"])


def _user(registrant_id: str | None) -> User:
    if registrant_id is None:
        raise ValueError("it names no registrant")
    return find_user(registrant_id) or new_user(registrant_id=registrant_id)


def _dream(record: Record) -> Dream:
    return Dream.objects.get(public_id=record.refers_to or "")


def _pair(dream: Dream, facts: Content, work: Content) -> Pair:
    if facts["paper"] is None:
        return Pair.objects.create(dream=dream, source={**work, "date": facts["paper_date"]})
    papers = Paper.objects.filter(arxiv_id=facts["paper"])
    held = papers.first()
    if held is None or (work and (not held.title or work.get("version", 1) > held.version)):
        # Of a redacted verdict only the id and a date are left, until the paper is harvested.
        texts = {name: work.get(name, "") for name in ("title", "abstract", "authors")}
        known = {name: work[name] for name in RESTORED_PAPER_FIELDS if name in work}
        submitted_at = datetime.fromisoformat(work.get("submitted_at") or facts["paper_date"])
        store_papers([PaperRecord(facts["paper"], submitted_at=submitted_at, **texts, **known)])
    return Pair.objects.get_or_create(dream=dream, paper=papers.get())[0]
