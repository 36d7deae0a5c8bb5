"""Remove a text from everything that the registry stores and serves. No root changes."""

from django.db.models import Q

from accounts.mailfiles import remove_mail_about
from common.errors import RegistryError
from common.locks import job_lock
from dream_client.record import Record
from dreams import projection
from dreams.models import Dream
from matching.controls import forgetting
from matching.models import DreamEmbedding, Mention, Twin, Verdict
from matching.verdicts import bare_content
from scores import snapshots
from timestamps.log import appending
from timestamps.models import Body, Entry

REASONS = ("legal", "privacy")
_ANSWERED = ("answered_citation", "answered_authorship", "earlier_versions")
WITH_PROSE = ("dream", "withdrawal", "verdict")


def redact(public_id: str, reason: str) -> int:
    """A dream takes with it the bodies that may quote it. Returns how many entries were hit.

    Git follows at the next checkpoint.
    """
    public_id = public_id.strip().lower()
    # With git's lock, so that no batch in progress publishes a gap that no entry explains.
    with job_lock("git"), appending() as log:
        entries = Entry.objects.filter(kind__in=WITH_PROSE)
        if not entries.filter(public_id=public_id).exists():
            raise RegistryError(f"the log has no dream, withdrawal or verdict {public_id}")
        done = Entry.objects.filter(kind="redaction").values("refers_to")
        named = Q(public_id=public_id) | Q(refers_to=public_id)
        related = entries.filter(named | Q(seq__in=_verdicts_repeating(public_id)))
        targets = list(related.exclude(public_id__in=done).order_by("seq"))
        for target in targets:
            facts = {"reason": reason}
            if dream := Dream.objects.filter(entry=target).first():
                # Keyed hashes: they let a restored registry refuse the same text, and tell nothing.
                facts |= {"text_key": dream.text_key, "seal_key": dream.seal_key}
            apply_redaction(log.add("redaction", refers_to=target.public_id, facts=facts))
    return len(targets)


def _verdicts_repeating(public_id: str) -> list[int]:
    """An amendment copies the reason of the review that it supersedes."""
    verdict = Verdict.objects.filter(entry__public_id=public_id).first()
    if verdict is None or not (reason := verdict.content.get("reason")):
        return []
    alike = verdict.pair.history.filter(content__reason=reason, entry__isnull=False)
    return list(alike.values_list("entry_id", flat=True))


def apply_redaction(record: Record) -> None:
    target = Entry.objects.get(public_id=record.refers_to or "")
    Body.objects.filter(entry=target).delete()
    if target.kind == "dream":
        _forget_dream(Dream.objects.get(entry=target), record)
    elif target.kind == "withdrawal":
        Dream.objects.filter(public_id=target.refers_to or "").update(withdrawal_reason="")
    elif target.kind == "verdict":
        for verdict in Verdict.objects.filter(entry=target):
            _forget_evidence(verdict)


def _forget_dream(dream: Dream, record: Record) -> None:
    # First, since it waits for any matching that is storing something about this dream.
    projection.apply_redaction(dream, record)
    forgetting.forget(dream)
    DreamEmbedding.objects.filter(dream=dream).delete()
    Twin.objects.filter(dream=dream).delete()
    Mention.objects.filter(dream_id=dream.public_id).update(sentence="")
    dream.disputes.all().delete()
    remove_mail_about(dream.public_id)
    snapshots.forget()
    dream.pairs.exclude(verdict__entry__isnull=False).delete()
    dream.pairs.update(evidence={}, settle_at=None)
    for verdict in Verdict.objects.filter(pair__dream=dream):
        _forget_evidence(verdict)


def _forget_evidence(verdict: Verdict) -> None:
    pair = verdict.pair
    if pair.source:
        pair.source = {"date": pair.source["date"]}
        pair.evidence = {}
        pair.save(update_fields=["source", "evidence"])
    # What a person answered is no prose, and must not be opened again.
    answered = {name: verdict.content[name] for name in _ANSWERED if name in verdict.content}
    if "answered_citation" in answered and verdict.pair.dream.redacted_at is None:
        named = verdict.content["evidence"].get("citation", {}).get("names_dream", False)
        answered["evidence"] = {"citation": {"names_dream": named}}
    verdict.content = bare_content(pair) | answered
    verdict.save(update_fields=["content"])
