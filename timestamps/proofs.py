"""How far an entry's timestamp has come, and the proofs that show it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from django.conf import settings
from django.db.models import OuterRef, QuerySet, Subquery

from dream_client import ots
from dream_client.bitcoin import BLOCK_TIME_SLACK, Header
from dream_client.receipt import Receipt
from timestamps import tree
from timestamps.log import body_of
from timestamps.models import Checkpoint, Entry, Stamp

Status = Literal["received", "logged", "pending", "anchored"]


@dataclass(frozen=True)
class ProofState:
    status: Status
    # The size of the checkpoint that gives the entry its best proof.
    checkpoint: int | None = None
    block_height: int | None = None
    block_hash: str | None = None
    block_time: datetime | None = None

    @property
    def proven_time(self) -> datetime | None:
        return self.block_time + BLOCK_TIME_SLACK if self.block_time else None


def _anchored_stamps() -> QuerySet[Stamp]:
    return Stamp.objects.filter(unbeaten=True, network=settings.BITCOIN_NETWORK)


def anchored_size() -> int:
    """Every entry below this number is anchored."""
    return _anchored_stamps().order_by("pk").values_list("pk", flat=True).last() or 0


def proof_states(seqs: Iterable[int]) -> dict[int, ProofState]:
    def first_past(rows: QuerySet[Stamp] | QuerySet[Checkpoint]) -> Subquery:
        return Subquery(rows.filter(pk__gt=OuterRef("seq")).order_by("pk").values("pk")[:1])

    entries = Entry.objects.filter(seq__in=list(seqs)).annotate(
        anchored=first_past(_anchored_stamps()),
        pending=first_past(Stamp.objects.filter(stamped_at__isnull=False)),
        logged=first_past(Checkpoint.objects.all()),
    )
    rows = list(entries.values_list("seq", "anchored", "pending", "logged"))
    blocks = Stamp.objects.defer("proof").in_bulk({row[1] for row in rows if row[1]})
    states = {}
    for seq, anchored, pending, logged in rows:
        if anchored:
            block = blocks[anchored]
            header = Header(bytes(block.block_header))
            states[seq] = ProofState(
                "anchored", anchored, block.block_height, header.block_hash, header.time
            )
        elif pending:
            states[seq] = ProofState("pending", pending)
        else:
            states[seq] = ProofState("logged" if logged else "received", logged)
    return states


def receipt_for(entry: Entry) -> Receipt | None:
    """None until a checkpoint covers the entry."""
    state = proof_states([entry.seq])[entry.seq]
    if state.checkpoint is None:
        return None
    checkpoint = Checkpoint.objects.select_related("stamp").get(size=state.checkpoint)
    return Receipt(
        id=entry.public_id,
        registry=settings.REGISTRY_URL,
        body=body_of(entry.seq),
        entry=bytes(entry.data),
        path=tree.inclusion_path(entry.seq, checkpoint.size),
        checkpoint=checkpoint.note,
        keys=checkpoint.keys,
        ots=None if state.status == "logged" else bytes(checkpoint.stamp.proof),
    )


def ots_for(entry: Entry) -> bytes | None:
    """The proof of the entry's body, for the stock tool. None until it is stamped."""
    receipt = receipt_for(entry)
    return ots.body_proof(receipt) if receipt else None
