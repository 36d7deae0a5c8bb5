"""Turn log entries into rows. Intake and restoring both come through here, so they agree."""

from collections.abc import Iterable, Mapping
from typing import Any

from accounts.models import User
from dream_client.content import LABEL_FIELDS, TEXT_FIELDS
from dream_client.record import Record, repeat_key
from dreams.models import Dream, Rating, Run

Content = Mapping[str, Any]


def run_row(record: Record, content: Content, owner: User) -> Run:
    return Run(
        entry_id=record.seq,
        public_id=record.id,
        registrant=owner,
        received=record.received,
        details={name: value for name, value in record.facts.items() if name != "dreams"},
        dream_ids=content.get("dreams", []),
    )


def dream_row(record: Record, owner: User, run: Run | None) -> Dream:
    return Dream(
        entry_id=record.seq,
        public_id=record.id,
        registrant=owner,
        run=run,
        received=record.received,
        generator=record.facts.get("generator", ""),
        arm=record.facts.get("arm", ""),
        control=record.facts.get("control", False),
        was_sealed=record.sealed,
        sealed_sha256=record.body_sha256.hex() if record.sealed else "",
    )


def fill(dream: Dream, content: Content, secret: bytes) -> None:
    """Labels are left as the entry has them, whatever a revealed body says."""
    for name in TEXT_FIELDS:
        setattr(dream, name, content.get(name, ""))
    shown_apart = (*TEXT_FIELDS, *LABEL_FIELDS)
    dream.details = {name: value for name, value in content.items() if name not in shown_apart}
    dream.text_key = repeat_key(secret, content, dream.registrant.registrant_id)


def link(dreams: Iterable[Dream]) -> None:
    """Lineage, to earlier dreams only. A sealed body was not checked when it came in."""
    for dream in dreams:
        earlier = Dream.objects.filter(pk__lt=dream.pk)
        if parents := dream.details.get("parents"):
            dream.parents.set(earlier.filter(public_id__in=parents))
        if corrects := dream.details.get("corrects"):
            dream.corrects = earlier.filter(public_id=corrects, registrant=dream.registrant).first()
            dream.save(update_fields=["corrects"])


def apply_withdrawal(dream: Dream, record: Record, content: Content) -> None:
    dream.withdrawn_at = record.received
    dream.withdrawal_reason = content.get("reason", "")
    dream.save(update_fields=["withdrawn_at", "withdrawal_reason"])


def apply_redaction(dream: Dream, record: Record) -> None:
    dream.title = dream.connection = dream.mechanism = dream.testable_implication = ""
    dream.details, dream.corrects = {}, None
    dream.redacted_at = record.received
    dream.text_key = record.facts.get("text_key", "")
    dream.seal_key = record.facts.get("seal_key", "")
    dream.save()
    dream.parents.clear()
    Rating.objects.filter(dream=dream).update(reason="")
