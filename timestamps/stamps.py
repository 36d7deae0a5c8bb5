"""Change a stamp: merge what a calendar sent, and record the block that bears it out."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from opentimestamps.core.timestamp import Timestamp

from dream_client import layout, ots
from dream_client.bitcoin import Header, HeaderSource
from dream_client.record import Malformed
from timestamps import journal
from timestamps.calendars import BadCalendar
from timestamps.models import Stamp

# Room for the path from a body to the root: three operations a level, under 50 bytes in all.
_OPERATIONS_A_LEVEL = 3
_PATH_BYTES = 4096
_CLOCK_ERROR = timedelta(days=1)


def proof_of(stamp: Stamp) -> Timestamp:
    root = bytes(stamp.checkpoint.root)
    return ots.read_root_proof(bytes(stamp.proof), root) if stamp.proof else Timestamp(root)


def merge(stamp: Stamp, addition: Timestamp) -> None:
    """Attach it at the root or at a promise, unless the result could not be read again."""
    proof = proof_of(stamp)
    for node in [proof, *(node for _, node in ots.promises(proof))]:
        if node.msg == addition.msg:
            node.merge(addition)
    levels = stamp.checkpoint.size.bit_length() + 1
    try:
        data = ots.write_file(proof)
        ots.read_file(data)
    except (Malformed, RecursionError) as error:
        raise BadCalendar(f"its reply does not fit into the proof: {error}") from None
    too_deep = ots.depth(proof) + _OPERATIONS_A_LEVEL * levels > ots.MAX_DEPTH
    if too_deep or len(data) + _PATH_BYTES > ots.MAX_PROOF_BYTES:
        raise BadCalendar("its reply would make the proof too large for verifiers")
    stamp.proof = data


def confirm(stamp: Stamp, claims: Timestamp, headers: HeaderSource) -> list[tuple[int, Header]]:
    """The blocks that these claims name. Raises BadCalendar or HeaderUnavailable."""
    blocks = []
    for height, merkle_root in ots.bitcoin_claims(claims):
        header = headers.header(height)
        if header.merkle_root != merkle_root:
            raise BadCalendar(f"it sent a proof that block {height} does not bear out")
        # The floor on difficulty is low for old dates, so a forger would pick one.
        if headers.network == "mainnet" and header.time < stamp.checkpoint.signed_at - _CLOCK_ERROR:
            raise BadCalendar(f"it named block {height}, which is older than the checkpoint")
        blocks.append((height, header))
    return blocks


def note_block(stamp: Stamp, height: int, header: Header) -> None:
    known = stamp.block_time if stamp.network == settings.BITCOIN_NETWORK else None
    if known is None or header.time < known:
        stamp.network = settings.BITCOIN_NETWORK
        stamp.block_height, stamp.block_header = height, header.raw
        stamp.block_time = header.time


def save(stamp: Stamp, *, to_git: bool = True) -> None:
    with transaction.atomic():
        if stamp.block_time:
            anchored = Stamp.objects.filter(network=stamp.network, unbeaten=True)
            later = anchored.filter(pk__gt=stamp.pk, block_time__lt=stamp.block_time)
            stamp.unbeaten = not later.exists()
            anchored.filter(pk__lt=stamp.pk, block_time__gt=stamp.block_time).update(unbeaten=False)
        stamp.save()
        files = {layout.proof_path(stamp.pk): bytes(stamp.proof)}
        if to_git and journal.changed(files):
            journal.record_commit(f"Proof of checkpoint {stamp.pk}", files)
