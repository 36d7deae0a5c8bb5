"""Register dreams and runs: all or nothing, and nothing twice."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from accounts.limits import count_dreams
from accounts.models import User
from common.errors import Refusal
from dream_client.content import LABEL_FIELDS, DreamContent, RunDetails, SealedDream
from dream_client.record import ID_PREFIXES, canonical, new_id, repeat_key
from dreams import projection
from dreams.models import Dream, Run
from timestamps.log import Appender, appending

Submission = DreamContent | SealedDream


@dataclass(frozen=True)
class _Item:
    submission: Submission
    key: str
    id: str
    is_new: bool


def register_dream(
    owner: User, submission: Submission, example_time: datetime | None = None
) -> tuple[Dream, bool]:
    """Returns the dream, and whether it is new."""
    with appending(example_time) as log:
        [item] = _identify(log, owner, [submission])
        if item.is_new:
            _check_lineage(owner, submission, "")
            _store(log, owner, [item], None)
    return Dream.objects.get(public_id=item.id), item.is_new


def register_run(
    owner: User,
    submissions: Sequence[Submission],
    details: RunDetails,
    idempotency_key: str | None = None,
    example_time: datetime | None = None,
) -> tuple[Run, bool]:
    """Returns the run, and whether it is new."""
    request = canonical([details.filled(), [submission.filled() for submission in submissions]])
    with appending(example_time) as log:
        request_key = hmac.new(bytes(log.identity.secret), request, "sha256").hexdigest()
        if idempotency_key and (run := owner.runs.filter(idempotency_key=idempotency_key).first()):
            if run.request_key != request_key:
                raise Refusal(422, "it was used for a different run", "Idempotency-Key")
            return run, False
        items = _identify(log, owner, submissions)
        for position, item in enumerate(items):
            if item.is_new:
                _check_lineage(owner, item.submission, f"dreams.{position}.")
        new = [item for item in items if item.is_new]
        content = {"dreams": [item.id for item in items]}
        facts = {**details.filled(), "dreams": len(new)}
        record = log.add("run", content, registrant=owner.registrant_id, facts=facts)
        run = projection.run_row(record, content, owner)
        run.idempotency_key, run.request_key = idempotency_key or None, request_key
        run.save(force_insert=True)
        _store(log, owner, new, run)
    return run, True


def _identify(log: Appender, owner: User, submissions: Sequence[Submission]) -> list[_Item]:
    secret = bytes(log.identity.secret)
    names = [
        [submission.sealed.repeat_key, submission.sealed.body_sha256]
        if isinstance(submission, SealedDream)
        else [repeat_key(secret, submission.filled(), owner.registrant_id)]
        for submission in submissions
    ]
    wanted = [name for each in names for name in each]
    ids: dict[str, str] = {}
    for column in ("text_key", "seal_key", "sealed_sha256"):
        held = owner.dreams.filter(**{f"{column}__in": wanted}).order_by("-pk")
        ids |= held.values_list(column, "public_id")
    items = []
    for submission, own_names in zip(submissions, names, strict=True):
        known = next((ids[name] for name in own_names if name in ids), None)
        public_id = known or new_id(ID_PREFIXES["dream"])
        ids |= dict.fromkeys(own_names, public_id)
        items.append(_Item(submission, own_names[0], public_id, is_new=known is None))
    return items


def _check_lineage(owner: User, submission: Submission, prefix: str) -> None:
    if isinstance(submission, SealedDream):
        return
    if submission.parents:
        held = Dream.objects.filter(public_id__in=submission.parents)
        if unknown := set(submission.parents) - set(held.values_list("public_id", flat=True)):
            raise Refusal(422, f"there is no dream {min(unknown)}", f"{prefix}parents")
    if submission.corrects and not owner.dreams.filter(public_id=submission.corrects).exists():
        raise Refusal(422, f"you have no dream {submission.corrects}", f"{prefix}corrects")


def _store(log: Appender, owner: User, items: Sequence[_Item], run: Run | None) -> None:
    count_dreams(owner, len(items))
    dreams = []
    for item in items:
        content = item.submission.filled()
        seal = item.submission.sealed if isinstance(item.submission, SealedDream) else None
        facts = {name: content[name] for name in LABEL_FIELDS if name in content}
        facts = {"control": False, **facts, "sealed": seal is not None}
        if run:
            facts["run"] = run.public_id
            if "generator" in run.details:
                facts.setdefault("generator", run.details["generator"])
        record = log.add(
            "dream",
            content,
            sealed_sha256=bytes.fromhex(seal.body_sha256) if seal else None,
            id=item.id,
            registrant=owner.registrant_id,
            facts=facts,
        )
        dream = projection.dream_row(record, owner, run)
        if seal:
            dream.seal_key = item.key
        else:
            projection.fill(dream, content, bytes(log.identity.secret))
        dreams.append(dream)
    Dream.objects.bulk_create(dreams)
    projection.link(dreams)
