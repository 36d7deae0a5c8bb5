"""How far an entry's timestamp has come, and the proofs that show it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from django.conf import settings
from django.db import connection

from dream_client import ots
from dream_client.bitcoin import BLOCK_TIME_SLACK, Header
from dream_client.receipt import Receipt
from timestamps import tree
from timestamps.log import body_of
from timestamps.models import Checkpoint, Entry, Stamp

Status = Literal["received", "logged", "pending", "anchored"]
# Nearly every page asks this, and the ORM takes longer to write it than PostgreSQL to answer.
_FIRST_PAST_EACH = """
    SELECT seq, anchored.*,
        (SELECT min(checkpoint_id) FROM timestamps_stamp
            WHERE checkpoint_id > seq AND stamped_at IS NOT NULL),
        (SELECT min(size) FROM timestamps_checkpoint WHERE size > seq)
    FROM timestamps_entry LEFT JOIN LATERAL (
        SELECT checkpoint_id, block_height, block_header FROM timestamps_stamp
        WHERE checkpoint_id > seq AND unbeaten AND network = %s ORDER BY checkpoint_id LIMIT 1
    ) AS anchored ON true
    WHERE seq = ANY(%s::bigint[])
"""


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


def anchored_size() -> int:
    """Every entry below this number is anchored."""
    anchored = Stamp.objects.filter(unbeaten=True, network=settings.BITCOIN_NETWORK)
    return anchored.order_by("pk").values_list("pk", flat=True).last() or 0


def proof_states(seqs: Iterable[int]) -> dict[int, ProofState]:
    with connection.cursor() as cursor:
        cursor.execute(_FIRST_PAST_EACH, [settings.BITCOIN_NETWORK, list(seqs)])
        rows = cursor.fetchall()
    states = {}
    for seq, anchored, height, block_header, pending, logged in rows:
        if anchored:
            header = Header(bytes(block_header))
            states[seq] = ProofState("anchored", anchored, height, header.block_hash, header.time)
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
    checkpoint = Checkpoint.objects.filter(size=state.checkpoint)
    [(note, keys, proof)] = checkpoint.values_list("note", "keys", "stamp__proof")
    return Receipt(
        id=entry.public_id,
        registry=settings.REGISTRY_URL,
        body=body_of(entry.seq),
        entry=bytes(entry.data),
        path=tree.inclusion_path(entry.seq, state.checkpoint),
        checkpoint=note,
        keys=keys,
        ots=None if state.status == "logged" else bytes(proof),
    )


def ots_for(entry: Entry) -> bytes | None:
    """The proof of the entry's body, for the stock tool. None until it is stamped."""
    receipt = receipt_for(entry)
    return ots.body_proof(receipt) if receipt else None
