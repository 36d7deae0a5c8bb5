"""Take a log over from a clone, and decide when it is safe to sign again."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice

import git
from django.db import transaction
from django.utils import timezone

from common.errors import RegistryError
from common.locks import lock_transaction
from dream_client import layout
from dream_client.audit import records
from dream_client.clone import Clone
from dream_client.notes import Note, TreeHead, VerifierKey
from dream_client.record import Malformed
from timestamps import journal, keys, tree
from timestamps.holds import BEHIND_GIT, is_behind_git
from timestamps.log import log_size, store
from timestamps.models import Body, Checkpoint, Commit, Entry, Identity, Stamp
from timestamps.signing import signed_size

_BATCH = 1000
_HOLD = (
    "it was restored from a clone, which may lack its latest entries. "
    "The operator must run resume_signing (docs/log-operations.md)."
)


def adopt(clone: Clone, known_keys: list[str]) -> int:
    """Add what an audited clone has beyond the database, and put the log on hold.

    Returns the number of new entries. Call it in a transaction.
    """
    for lock in ("signing", "log"):
        lock_transaction(lock)
    before, signed = log_size(), signed_size()
    head = TreeHead.parse(clone.text(layout.LATEST_CHECKPOINT))
    _add_entries(clone, before)
    # Of two copies of one size, the longer history has more proofs.
    commits = int(clone.git("rev-list", "--count", "--first-parent", clone.main) or 0)
    if (head.size, commits) <= (signed, Commit.objects.count()):
        return 0
    tree.grow(signed, head.size)
    _add_checkpoints(clone, signed, [VerifierKey.parse(key) for key in known_keys])
    _add_proofs(clone)
    _replace_journal(clone)
    held = Identity.objects.first() if before else None
    secret = held.secret if held else keys.new_secret()
    Identity.objects.update_or_create(
        defaults={"key": known_keys[-1], "secret": secret, "hold": _HOLD}
    )
    return log_size() - before


def _add_entries(clone: Clone, held: int) -> None:
    stream = records(clone)
    while batch := list(islice(stream, _BATCH)):
        own = Entry.objects.in_bulk([record.seq for record, _ in batch if record.seq < held])
        for record, _ in batch:
            if record.seq in own and bytes(own[record.seq].data) != record.data:
                raise RegistryError(
                    f"this registry holds another log: entry {record.seq} differs. "
                    "Restore into an empty REGISTRY_HOME."
                )
        store((record, None) for record, _ in batch if record.seq >= held)
        # Also for entries held already: their dreams may have been revealed since.
        Body.objects.bulk_create(
            (Body(entry_id=record.seq, data=body) for record, body in batch if body is not None),
            ignore_conflicts=True,
        )
    # A clone's bodies may be older than a redaction that it, or this registry, knows of.
    redacted = Entry.objects.filter(kind="redaction").values("refers_to")
    Body.objects.filter(entry__public_id__in=redacted).delete()


def _add_checkpoints(clone: Clone, signed: int, known: list[VerifierKey]) -> None:
    for _, data in clone.files(clone.main, "checkpoints"):
        note = data.decode()
        head = TreeHead.parse(note)
        if head.size > signed:
            Checkpoint.objects.create(
                size=head.size,
                root=head.root,
                note=note,
                keys=[str(key) for key in known if Note.parse(note).is_signed_by(key)],
                signed_at=Entry.objects.get(seq=head.size - 1).received,
            )


def _add_proofs(clone: Clone) -> None:
    """They count as pending until `anchor` has checked their blocks itself."""
    for path, data in clone.files(clone.main, "proofs"):
        checkpoint = Checkpoint.objects.get(size=layout.number_in(path))
        fields = {"proof": data, "next_poll_at": timezone.now()}
        times = {"submitted_at": checkpoint.signed_at, "stamped_at": checkpoint.signed_at}
        Stamp.objects.update_or_create(
            checkpoint=checkpoint, defaults=fields, create_defaults=fields | times
        )


def _history(clone: Clone) -> Iterator[tuple[datetime, str, dict[str, bytes]]]:
    options = ["--first-parent", "--reverse", "--raw", "--no-abbrev", "--no-renames", "--root"]
    listing = clone.git("log", *options, "--format=%x00%ct %s", clone.main, "--", ":!entries")
    with git.Repo(clone.folder) as repository:
        for described in (listing or b"").decode(errors="replace").split("\0")[1:]:
            title, *changes = described.split("\n")
            seconds, _, message = title.partition(" ")
            files = {}
            for change in filter(None, changes):
                details, _, path = change.partition("\t")
                if not details.endswith("D"):
                    files[path] = repository.git.get_object_data(details.split()[3])[3]
            yield datetime.fromtimestamp(int(seconds), UTC), message, files


def _replace_journal(clone: Clone) -> None:
    """With the same commits, the rebuilt branch continues the one that others have cloned."""
    Commit.objects.all().delete()
    for at, message, files in _history(clone):
        note = files.get(layout.LATEST_CHECKPOINT)
        journal.record_commit(message, files, TreeHead.parse(note.decode()).size if note else 0, at)


def resume(latest: str) -> None:
    """Lift the hold, given the latest checkpoint that anyone is known to have seen."""
    with transaction.atomic():
        lock_transaction("signing")
        key = keys.identity().verifier
        keys.signer(key)
        try:
            head = TreeHead.open(latest, key)
        except Malformed as error:
            raise RegistryError(f"that is no checkpoint of this log's key: {error}") from None
        if head.size > signed_size():
            raise RegistryError(
                f"that checkpoint has {head.size} entries and this registry has {signed_size()}. "
                "Restore from a newer clone; if there is none, run: replace_key --new-origin"
            )
        if tree.root_at(head.size) != head.root:
            raise RegistryError(f"this registry's first {head.size} entries have another root")
        if is_behind_git():
            raise RegistryError(f"the log stays on hold: {BEHIND_GIT}")
        Identity.objects.update(hold="")
