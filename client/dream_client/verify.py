"""Check a receipt or an `.ots` file step by step: text, leaf, root, block, date."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import IO, Any, Literal

from opentimestamps.core.timestamp import Timestamp

from dream_client import ots
from dream_client.bitcoin import (
    BLOCK_TIME_SLACK,
    Header,
    HeaderSource,
    HeaderUnavailable,
    TooFewConfirmations,
)
from dream_client.merkle import is_included, leaf_hash
from dream_client.notes import Note, TreeHead, VerifierKey
from dream_client.receipt import Receipt
from dream_client.record import Malformed, Record, format_time, sha256

Status = Literal["valid", "invalid", "pending", "unchecked"]
# The worst step gives the result.
_SEVERITY: tuple[Status, ...] = ("invalid", "unchecked", "pending", "valid")
# While any of its blocks is in doubt, a proof may yet hold.
_DOUBT_ORDER: tuple[Status, ...] = ("pending", "unchecked", "invalid")
# Each height costs requests to an explorer; honest proofs name one block for each calendar.
_MAX_BLOCKS_TRIED = 8


@dataclass(frozen=True)
class Step:
    name: str
    status: Status | Literal["skipped"]
    detail: str


@dataclass
class Verification:
    network: str
    steps: list[Step] = field(default_factory=list)
    id: str | None = None
    height: int | None = None
    header: Header | None = None

    def add(self, name: str, status: Status | Literal["skipped"], detail: str) -> None:
        self.steps.append(Step(name, status, detail))

    @property
    def status(self) -> Status:
        seen = {step.status for step in self.steps}
        return next((status for status in _SEVERITY if status in seen), "unchecked")

    @property
    def proven_time(self) -> datetime | None:
        if self.status != "valid" or self.header is None:
            return None
        return self.header.time + BLOCK_TIME_SLACK

    @property
    def reason(self) -> str:
        deciding = [step for step in self.steps if step.status == self.status]
        return deciding[-1 if self.status == "valid" else 0].detail

    def to_json(self) -> dict[str, Any]:
        header = self.header if self.status == "valid" else None
        return {
            "status": self.status,
            "reason": self.reason,
            "id": self.id,
            "network": self.network,
            "height": self.height,
            "block_hash": header and header.block_hash,
            "time": header and int(header.time.timestamp()),
            "proven_time": self.proven_time and format_time(self.proven_time),
            "steps": [asdict(step) for step in self.steps],
        }


def verify_ots(proof: bytes, target: IO[bytes] | None, headers: HeaderSource) -> Verification:
    result = Verification(headers.network)
    try:
        parsed = ots.read_file(proof)
        digest = None if target is None else ots.digest_of(target, parsed)
    except Malformed as error:
        result.add("proof", "invalid", f"The proof is malformed: {error}.")
        return result
    except ots.CannotHash as error:
        result.add("proof", "unchecked", f"The proof cannot be read here: {error}.")
        return result
    stamped = parsed.file_digest.hex()
    if digest is None:
        result.add("text", "unchecked", f"No file was given to compare with the hash {stamped}.")
    elif digest == parsed.file_digest:
        result.add("text", "valid", f"The file has the hash that the proof starts from: {stamped}.")
    else:
        result.add(
            "text",
            "invalid",
            f"The proof is of another file: {stamped}, not {digest.hex()}. "
            "A changed line ending is enough.",
        )
        return result
    check_stamp(parsed.timestamp, headers, result, "The file")
    return result


def verify_receipt(
    receipt: Receipt | bytes, headers: HeaderSource, key: VerifierKey | None = None
) -> Verification:
    """With `key`, the checkpoint must bear that key's signature, not just the receipt's own."""
    result = Verification(headers.network)
    step = "receipt"
    try:
        receipt = Receipt.parse(receipt) if isinstance(receipt, bytes) else receipt
        record = Record.parse(receipt.entry)
        if record.id != receipt.id:
            raise Malformed(
                f"it holds the entry of {record.id}, which is not the one that it names"
            )
        result.id = record.id
        step = "text"
        _check_text(receipt, record, result)
        result.add(
            "leaf",
            "valid",
            f"That hash and entry {record.seq} make the leaf {leaf_hash(record.leaf).hex()}. "
            f"The registry says that it was received at {format_time(record.received)}.",
        )
        step = "root"
        head = _check_root(receipt, record, key, result)
        step = "block"
        if receipt.ots is None:
            result.add("block", "pending", "The root has not been stamped at a calendar yet.")
        else:
            subject = "The text" if receipt.body is not None else "The text's hash"
            check_stamp(ots.read_root_proof(receipt.ots, head.root), headers, result, subject)
    except Malformed as error:
        result.add(step, "invalid", f"The receipt fails: {error}.")
    except ots.CannotHash as error:
        result.add(step, "unchecked", f"The proof cannot be read here: {error}.")
    return result


def _check_text(receipt: Receipt, record: Record, result: Verification) -> None:
    logged = record.body_sha256.hex()
    if receipt.body is None and record.sealed:
        result.add("text", "skipped", f"The text is sealed. Only its hash is known: {logged}.")
    elif receipt.body is None:
        result.add("text", "unchecked", f"The receipt holds no text, only its hash: {logged}.")
    elif sha256(receipt.body) == record.body_sha256:
        result.add("text", "valid", f"The text has the hash that its entry records: {logged}.")
    else:
        raise Malformed(f"the text does not have the hash that its entry records, {logged}")


def _check_root(
    receipt: Receipt, record: Record, wanted: VerifierKey | None, result: Verification
) -> TreeHead:
    keys = {VerifierKey.parse(text) for text in receipt.keys}
    note, head = Note.parse(receipt.checkpoint), TreeHead.parse(receipt.checkpoint)
    # Stricter than a note needs: a receipt names every signer, so no line escapes checking.
    if len(keys) != len(note.signatures) or not all(
        key.name == head.origin and note.is_signed_by(key) for key in keys
    ):
        raise Malformed("the checkpoint's signature does not hold")
    if wanted and wanted not in keys:
        raise Malformed(f"the checkpoint is not signed by {wanted.short}")
    if not is_included(leaf_hash(record.leaf), record.seq, head.size, receipt.path, head.root):
        raise Malformed("the path does not lead from the leaf to the checkpoint's root")
    signers = " and ".join(sorted(key.short for key in keys))
    result.add(
        "root",
        "valid",
        f"The leaf is in a log of size {head.size:,} with the root {head.root.hex()}, "
        f"signed by {signers}.",
    )
    return head


def check_stamp(
    stamp: Timestamp, headers: HeaderSource, result: Verification, subject: str
) -> None:
    """Add the block and date steps. One block that bears the proof out is enough."""
    confirmed: list[tuple[Header, int]] = []
    doubts: dict[Status, str] = {}
    claims = ots.bitcoin_claims(stamp)
    if len(claims) > _MAX_BLOCKS_TRIED:
        doubts["unchecked"] = f"Only {_MAX_BLOCKS_TRIED} of the proof's blocks were tried."
    for height, merkle_root in claims[:_MAX_BLOCKS_TRIED]:
        try:
            header = headers.header(height)
        except TooFewConfirmations as error:
            doubts["pending"] = f"Not final yet: {error}."
        except HeaderUnavailable as error:
            doubts["unchecked"] = f"Block {height} could not be checked: {error}."
        else:
            if header.merkle_root == merkle_root:
                confirmed.append((header, height))
            else:
                doubts["invalid"] = f"Block {height} does not have the Merkle root that is claimed."
    if confirmed:
        header, height = min(confirmed, key=lambda found: found[0].time)
        result.header, result.height = header, height
        chain = "Bitcoin" if headers.network == "mainnet" else "regtest (a test chain)"
        result.add(
            "block",
            "valid",
            f"The proof leads to the Merkle root of {chain} block {height}, {header.block_hash}.",
        )
        result.add(
            "date",
            "valid",
            f"{subject} existed by {format_time(header.time + BLOCK_TIME_SLACK)}: "
            "the block's time, plus two hours for a miner's clock.",
        )
    elif claims:
        result.height = claims[0][0]
        status = next(status for status in _DOUBT_ORDER if status in doubts)
        result.add("block", status, doubts[status])
    elif calendars := sorted({url for url, _ in ots.promises(stamp)}):
        result.add("block", "pending", f"In no block yet. Promised by {', '.join(calendars)}.")
    else:
        result.add("block", "unchecked", "The proof holds only attestations of unknown kinds.")
