"""OpenTimestamps proofs, read within bounds that the library does not set."""

import io
from collections.abc import Callable, Iterator
from typing import IO, Any

from opentimestamps.core.notary import BitcoinBlockHeaderAttestation, PendingAttestation
from opentimestamps.core.op import OpAppend, OpPrepend, OpSHA256
from opentimestamps.core.serialize import (
    BytesSerializationContext,
    DeserializationError,
    StreamDeserializationContext,
)
from opentimestamps.core.timestamp import DetachedTimestampFile, Timestamp

from dream_client.merkle import sided_path
from dream_client.notes import TreeHead
from dream_client.receipt import Receipt
from dream_client.record import Malformed, Record, sha256

MAX_PROOF_BYTES = 64 * 1024
MAX_ATTESTATIONS = 64
# The stock tool reads no deeper.
MAX_DEPTH = 255
_MAX_INTEGER_BYTES = 5
_MAX_HEIGHT = 2**31


class CannotHash(Exception):
    """This Python lacks a hash function that the proof uses, such as RIPEMD-160."""


class _BoundedReader(StreamDeserializationContext):  # type: ignore[misc]
    def read_varuint(self) -> int:
        value = 0
        for position in range(_MAX_INTEGER_BYTES):
            byte: int = self.read_bytes(1)[0]
            value |= (byte & 0x7F) << (7 * position)
            if not byte & 0x80:
                return value
        raise DeserializationError("a number is too long")


def _read(data: bytes, parse: Callable[[Any], Any]) -> Any:
    if len(data) > MAX_PROOF_BYTES:
        raise Malformed(f"the proof is larger than {MAX_PROOF_BYTES:,} bytes")
    reader = _BoundedReader(io.BytesIO(data))
    try:
        parsed = parse(reader)
        reader.assert_eof()
    except (DeserializationError, RecursionError, ValueError) as error:
        if "unsupported hash type" in str(error):
            raise CannotHash(str(error)) from None
        cause = f"{type(error).__name__}: {str(error)[:100]}"
        raise Malformed(f"not a well-formed OpenTimestamps proof ({cause})") from None
    stamp = getattr(parsed, "timestamp", parsed)
    if sum(1 for _ in stamp.all_attestations()) > MAX_ATTESTATIONS:
        raise Malformed(f"the proof has more than {MAX_ATTESTATIONS} attestations")
    if any(height >= _MAX_HEIGHT for height, _ in bitcoin_claims(stamp)):
        raise Malformed("the proof names an impossible block height")
    return parsed


def read_file(data: bytes) -> DetachedTimestampFile:
    return _read(data, DetachedTimestampFile.deserialize)


def digest_of(file: IO[bytes], proof: DetachedTimestampFile) -> bytes:
    """The file's hash, by the function that the proof starts with."""
    try:
        return bytes(proof.file_hash_op.hash_fd(file))
    except (AttributeError, ValueError):
        # The library reads proofs of Keccak-256 hashes, but cannot hash a file that way.
        raise CannotHash(f"files cannot be hashed with {proof.file_hash_op}") from None


def read_reply(data: bytes, message: bytes) -> Timestamp:
    """A calendar's reply: a bare timestamp that starts from `message`."""
    return _read(data, lambda reader: Timestamp.deserialize(reader, message))


def read_root_proof(data: bytes, root: bytes) -> Timestamp:
    proof = read_file(data)
    if proof.file_hash_op != OpSHA256() or proof.file_digest != root:
        raise Malformed("the timestamp is not of the checkpoint's root")
    return proof.timestamp


def write_file(stamp: Timestamp) -> bytes:
    writer = BytesSerializationContext()
    DetachedTimestampFile(OpSHA256(), stamp).serialize(writer)
    return bytes(writer.getbytes())


def _nodes(stamp: Timestamp) -> Iterator[Timestamp]:
    waiting = [stamp]
    while waiting:
        node = waiting.pop()
        yield node
        waiting.extend(node.ops.values())


def depth(stamp: Timestamp) -> int:
    return max((1 + depth(child) for child in stamp.ops.values()), default=0)


def bitcoin_claims(stamp: Timestamp) -> list[tuple[int, bytes]]:
    """Block heights, lowest first, each with the Merkle root that the block should have."""
    return sorted(
        (attestation.height, node.msg)
        for node in _nodes(stamp)
        for attestation in node.attestations
        if isinstance(attestation, BitcoinBlockHeaderAttestation)
    )


def promises(stamp: Timestamp) -> list[tuple[str, Timestamp]]:
    """Calendars that still owe a path to a block, each with the node where it will attach."""
    return [
        (attestation.uri.rstrip("/"), node)
        for node in _nodes(stamp)
        for attestation in node.attestations
        if isinstance(attestation, PendingAttestation) and not bitcoin_claims(node)
    ]


def body_proof(receipt: Receipt) -> bytes | None:
    """The `.ots` of one body: its path to the root as operations, then the root's own proof."""
    if receipt.ots is None:
        return None
    record, size = Record.parse(receipt.entry), TreeHead.parse(receipt.checkpoint).size
    start = Timestamp(record.body_sha256)
    node = start.ops.add(OpAppend(sha256(record.data))).ops.add(OpPrepend(b"\x00"))
    node = node.ops.add(OpSHA256())
    for step, from_left in sided_path(record.seq, size, receipt.path):
        if from_left:
            node = node.ops.add(OpPrepend(b"\x01" + step))
        else:
            node = node.ops.add(OpAppend(step)).ops.add(OpPrepend(b"\x01"))
        node = node.ops.add(OpSHA256())
    node.merge(read_root_proof(receipt.ots, node.msg))
    return write_file(start)
