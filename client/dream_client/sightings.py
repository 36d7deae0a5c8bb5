"""What an audit saw of a log, kept so that the next one notices a rewritten history."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from dream_client.errors import ClientError
from dream_client.files import write_private
from dream_client.merkle import leaf_hash
from dream_client.record import Record, sha256

_ID_BYTES = 16
_ROW_BYTES = _ID_BYTES + 32


@dataclass
class Sighting:
    """Each entry's id and leaf hash. The id tells a moved entry from a changed one."""

    keys: list[str] = field(default_factory=list)
    rows: bytearray = field(default_factory=bytearray)

    def __len__(self) -> int:
        return len(self.rows) // _ROW_BYTES

    def add(self, record: Record) -> None:
        self.rows += record.id.encode() + leaf_hash(record.leaf)

    def _row(self, seq: int) -> bytearray:
        return self.rows[seq * _ROW_BYTES : (seq + 1) * _ROW_BYTES]

    def first_departure(self, later: "Sighting") -> str | None:
        """How `later` fails to continue this log, if it does."""
        if later.rows.startswith(self.rows):
            if later.keys and later.keys[: len(self.keys)] != self.keys:
                return "the log is signed by another key than before, and no entry hands over to it"
            return None
        seq = next(seq for seq in range(len(self)) if self._row(seq) != later._row(seq))
        entry_id = self._row(seq)[:_ID_BYTES]
        name = f"entry {seq} ({entry_id.decode()})"
        if seq >= len(later):
            return f"{name} was dropped, or this copy is older than the one audited before"
        now_at = next((at for at in range(len(later)) if later._row(at).startswith(entry_id)), None)
        if now_at is None:
            return f"{name} was dropped since the last audit"
        if now_at != seq:
            return f"{name} was reordered since the last audit: it is now entry {now_at}"
        return f"{name} was changed since the last audit"


class Sightings:
    """Kept by origin and by place, so that neither a new key nor a new address escapes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, name: str) -> Path:
        return self._folder / f"{sha256(name.encode(errors='replace')).hex()[:32]}.leaves"

    def recall(self, name: str) -> Sighting | None:
        path = self._path(name)
        if not path.exists():
            return None
        keys, _, rows = path.read_bytes().partition(b"\n")
        try:
            if not isinstance(listed := json.loads(keys), list) or len(rows) % _ROW_BYTES:
                raise ValueError
            return Sighting(listed, bytearray(rows))
        except ValueError:
            raise ClientError(f"{path} is damaged; audit with --forget to start afresh") from None

    def remember(self, name: str, sighting: Sighting) -> None:
        write_private(self._path(name), json.dumps(sighting.keys).encode() + b"\n" + sighting.rows)
