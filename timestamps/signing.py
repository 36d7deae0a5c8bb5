"""Sign checkpoints. The database's commit is the one point at which a checkpoint exists."""

from collections.abc import Sequence
from importlib.resources import files

from django.db import transaction
from django.utils import timezone

from common.locks import lock_transaction
from dream_client import layout
from dream_client.notes import SignerKey, TreeHead, sign
from timestamps import journal, keys, tree
from timestamps.log import Appender, log_size
from timestamps.models import Checkpoint, Identity


def latest_checkpoint() -> Checkpoint | None:
    return Checkpoint.objects.order_by("size").last()


def signed_size() -> int:
    return Checkpoint.objects.order_by("size").values_list("size", flat=True).last() or 0


def sign_waiting() -> int:
    """Sign the entries that no checkpoint covers yet. Returns how many there were."""
    with transaction.atomic():
        lock_transaction("signing")
        return _sign([keys.signer(keys.open_identity().verifier)])


def _sign(signers: Sequence[SignerKey]) -> int:
    before, size = signed_size(), log_size()
    if size == before:
        return 0
    current = signers[-1].verifier
    head = TreeHead(current.name, size, tree.grow(before, size))
    note = sign(head.text, signers)
    Checkpoint.objects.create(
        size=size,
        root=head.root,
        note=note,
        keys=[str(signer.verifier) for signer in signers],
        signed_at=timezone.now(),
    )
    standing = {
        ".gitattributes": b"* -text\n",
        "README.md": files("timestamps").joinpath("log-readme.md").read_bytes(),
        layout.CURRENT_KEY: f"{current}\n".encode(),
    }
    notes = dict.fromkeys([layout.LATEST_CHECKPOINT, layout.checkpoint_path(size)], note.encode())
    journal.record_commit(f"Checkpoint {size}", journal.changed(standing) | notes, size)
    return size - before


def replace_key(*, new_origin: bool) -> Identity:
    """Hand over to a new key, in a checkpoint that both keys sign.

    A new origin needs no old key and lifts a hold: it is a new log that begins with the old one.
    """
    with transaction.atomic():
        lock_transaction("signing")
        lock_transaction("log")
        log = keys.identity() if new_origin else keys.open_identity()
        old = log.verifier
        endorsing = [] if new_origin else [keys.signer(old)]
        new = SignerKey(keys.new_origin() if new_origin else old.name)
        keys.save_key(new, bytes(log.secret))
        appender = Appender(log, timezone.now().replace(microsecond=0))
        appender.add("key", facts={"previous": str(old), "key": str(new.verifier)})
        appender.flush()
        Identity.objects.update(key=str(new.verifier), hold="")
        _sign([*endorsing, new])
    return keys.identity()
