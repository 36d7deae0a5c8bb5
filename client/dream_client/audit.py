"""Replay a whole log: every hash, signature, checkpoint and anchor."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from dream_client import layout, ots
from dream_client.bitcoin import HeaderSource
from dream_client.clone import Clone
from dream_client.merkle import Frontier
from dream_client.notes import TreeHead, VerifierKey
from dream_client.record import FORMAT_VERSION, ID_PREFIXES, Malformed, Record, canonical, sha256
from dream_client.sightings import Sighting
from dream_client.verify import Verification, check_stamp

_REFERRING_KINDS = ("reveal", "withdrawal", "redaction", "verdict")


@dataclass
class Audit:
    network: str
    faults: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    head: TreeHead | None = None
    checkpoints: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    anchors: Counter[str] = field(default_factory=Counter)
    anchored_entries: int = 0
    unrevealed: int = 0
    redacted: int = 0
    sighting: Sighting = field(default_factory=Sighting)
    # False where the entries could not be read to their end.
    complete: bool = False


def records(clone: Clone) -> Iterator[tuple[Record, bytes | None]]:
    """Each entry in order, with its body if the clone has it. Stops at one that is malformed."""
    bodies = clone.files(clone.bodies, "bodies")
    body_path, body = next(bodies, (None, b""))
    for seq, (path, data) in enumerate(clone.files(clone.main, "entries")):
        if path != layout.entry_path(seq):
            raise Malformed(f"entry {seq} was dropped: the next file is {path}")
        try:
            record = Record.parse(data)
        except Malformed as error:
            raise Malformed(f"entry {seq} was changed: {error}") from None
        if record.seq != seq:
            raise Malformed(f"entry {seq} was reordered: its file holds entry {record.seq}")
        wanted = layout.body_path(seq)
        while body_path is not None and body_path < wanted:
            body_path, body = next(bodies, (None, b""))
        yield record, body if body_path == wanted else None


def audit_log(clone: Clone, headers: HeaderSource, key: VerifierKey | None = None) -> Audit:
    """With `key`, the log must be signed by that key, or by one that it handed over to."""
    audit = Audit(headers.network)
    try:
        notes = _read_checkpoints(clone)
        heads = {size: TreeHead.parse(note) for size, note in notes.items()}
        audit.head, audit.checkpoints = heads[max(heads)], len(heads)
        key_changes = _replay(clone, heads, audit)
        current = VerifierKey.parse(clone.text(layout.CURRENT_KEY))
        _check_signatures(notes, current, key_changes, audit)
        if key and str(key) not in audit.sighting.keys:
            audit.faults.append(f"{key.short} is not one of this log's keys")
        elif key and not _vouches(key, audit.sighting.keys):
            audit.faults.append(
                f"{key.short} did not hand over to {current.short}, the key of a new origin"
            )
        _check_anchors(clone, heads, headers, audit)
    except Malformed as error:
        audit.faults.append(str(error))
    if audit.faults and (seq := clone.first_rewritten_entry()) is not None:
        audit.faults.insert(0, f"entry {seq} was changed or dropped by a later commit")
    if edited := clone.edited_files():
        audit.faults.append(f"the checked-out file {edited[0]} differs from the committed log")
    return audit


def _vouches(key: VerifierKey, keys: list[str]) -> bool:
    """Anyone can start a new origin and name any key as the one before it."""
    return all(VerifierKey.parse(later).name == key.name for later in keys[keys.index(str(key)) :])


def _read_checkpoints(clone: Clone) -> dict[int, str]:
    notes = {}
    for path, data in clone.files(clone.main, "checkpoints"):
        note = data.decode(errors="replace")
        size = TreeHead.parse(note).size
        if path != layout.checkpoint_path(size):
            raise Malformed(f"{path} holds the checkpoint of size {size}")
        notes[size] = note
    if not notes or clone.text(layout.LATEST_CHECKPOINT) != notes[max(notes)]:
        raise Malformed("the file checkpoint is not the latest of the folder checkpoints")
    return notes


def _replay(clone: Clone, heads: dict[int, TreeHead], audit: Audit) -> list[Record]:
    tree = Frontier()
    ids: set[str] = set()
    absent: dict[str, tuple[int, bool]] = {}
    referred: dict[str, set[str | None]] = {"reveal": set(), "redaction": set()}
    key_changes = []
    agreed: int | None = 0
    for record, body in records(clone):
        audit.kinds[record.kind] += 1
        audit.sighting.add(record)
        if fault := _entry_fault(record, body, ids):
            audit.faults.append(f"entry {record.seq} ({record.id}) {fault}")
        ids.add(record.id)
        if body is None:
            absent[record.id] = record.seq, record.sealed
        if record.kind in referred:
            referred[record.kind].add(record.refers_to)
        if record.kind == "key":
            key_changes.append(record)
        tree.append(record.leaf)
        if agreed is not None and tree.size in heads:
            if tree.root() == heads[tree.size].root:
                agreed = tree.size
            else:
                span = f"{agreed}" if agreed == record.seq else f"{agreed} to {record.seq}"
                audit.faults.append(
                    f"the checkpoint of size {tree.size} has another root than its entries give: "
                    f"the first change is in entry {span}"
                )
                agreed = None
    audit.complete = True
    if tree.size < max(heads):
        audit.faults.append(f"entry {tree.size} was dropped: the checkpoint counts {max(heads)}")
    elif tree.size > max(heads):
        audit.faults.append(f"entry {max(heads)} is covered by no checkpoint")
    for entry_id, (seq, sealed) in absent.items():
        if entry_id in referred["redaction"]:
            audit.redacted += 1
        elif sealed and entry_id not in referred["reveal"]:
            audit.unrevealed += 1
        elif clone.bodies is None:
            audit.faults.append("the clone lacks the branch bodies; fetch it from the registry")
            break
        else:
            # After a fetch alone, the bodies may know of a redaction that main does not.
            advice = "; run git pull and audit again" if clone.differs_from_origin else ""
            audit.faults.append(
                f"entry {seq} ({entry_id}) lacks its body, and is not redacted{advice}"
            )
    return key_changes


def _entry_fault(record: Record, body: bytes | None, earlier_ids: set[str]) -> str | None:
    if body is not None and sha256(body) != record.body_sha256:
        return "was changed: its body has another hash than the entry records"
    if record.id in earlier_ids:
        return "repeats the id of an earlier entry"
    if record.kind not in ID_PREFIXES or record.fields["v"] != FORMAT_VERSION:
        return None
    if record.kind in _REFERRING_KINDS and record.refers_to not in earlier_ids:
        return "refers to no earlier entry"
    try:
        # Otherwise two readers could see two different entries in the same bytes.
        return None if canonical(record.fields) == record.data else "is not canonical JSON"
    except (ValueError, RecursionError):
        return "is not canonical JSON"


def _check_signatures(
    notes: dict[int, str], current: VerifierKey, changes: list[Record], audit: Audit
) -> None:
    def named(change: Record, fact: str) -> VerifierKey:
        return VerifierKey.parse(str(change.facts.get(fact)))

    key = named(changes[0], "previous") if changes else current
    audit.sighting.keys.append(str(key))
    waiting = list(changes)
    for size, note in sorted(notes.items()):
        while waiting and waiting[0].seq < size:
            change = waiting.pop(0)
            if named(change, "previous") != key:
                raise Malformed(f"entry {change.seq} replaces a key that was not in use")
            if named(change, "key").name == key.name:
                TreeHead.open(note, key)
            else:
                audit.notices.append(
                    f"Entry {change.seq} starts the new origin {named(change, 'key').name}. "
                    "The old key did not sign this, and may have signed entries that are not here."
                )
            key = named(change, "key")
            audit.sighting.keys.append(str(key))
        TreeHead.open(note, key)
    if key != current:
        raise Malformed("the file key does not hold the key that the entries lead to")


def _check_anchors(
    clone: Clone, heads: dict[int, TreeHead], headers: HeaderSource, audit: Audit
) -> None:
    for path, data in clone.files(clone.main, "proofs"):
        size = layout.number_in(path)
        result = Verification(headers.network)
        try:
            if size not in heads:
                raise Malformed("there is no such checkpoint")
            check_stamp(ots.read_root_proof(data, heads[size].root), headers, result, "The root")
        except Malformed as error:
            result.add("proof", "invalid", str(error))
        except ots.CannotHash as error:
            result.add("proof", "unchecked", str(error))
        audit.anchors[result.status] += 1
        if result.status == "valid":
            audit.anchored_entries = max(audit.anchored_entries, size)
        elif result.status == "invalid":
            audit.faults.append(f"{path}: {result.reason}")
        elif result.status == "unchecked" and audit.anchors["unchecked"] == 1:
            audit.notices.append(f"{path}: {result.reason}")
