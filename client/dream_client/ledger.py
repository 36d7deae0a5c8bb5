"""One account's record of what it has sent and what it still owes, in SQLite."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from dream_client.errors import ClientError
from dream_client.files import write_private

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS dreams (
        name TEXT PRIMARY KEY, alias TEXT, id TEXT, state TEXT NOT NULL, fields TEXT NOT NULL);
    CREATE INDEX IF NOT EXISTS dreams_by_alias ON dreams (alias);
    CREATE INDEX IF NOT EXISTS dreams_by_id ON dreams (id);
    CREATE TABLE IF NOT EXISTS requests (key TEXT PRIMARY KEY, fields TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS counted_nights (night TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS proven (
        id TEXT, network TEXT, time TEXT NOT NULL, PRIMARY KEY (id, network));
"""


@dataclass
class Item:
    """A dream that the owner has agreed to send."""

    # A hash of the four texts; `alias` is one of the importer's own key, if it gave one.
    name: str
    alias: str | None
    content: dict[str, Any]
    # What stands for it in a request: the content, or its seal and labels.
    payload: dict[str, Any]
    # Its run's generator and date, should it have to be sent again.
    run_labels: dict[str, Any]
    state: Literal["queued", "accepted", "done"] = "queued"
    id: str | None = None
    run: str | None = None
    # As the registry answered. For a repeat it is the earlier dream's.
    body_sha256: str | None = None
    rating: dict[str, bool] | None = None
    rating_sent: bool = False

    @property
    def names(self) -> list[str]:
        return [self.name, self.alias] if self.alias else [self.name]

    @property
    def sealed(self) -> bool:
        return "sealed" in self.payload


@dataclass
class Request:
    """One POST of a run, under its Idempotency-Key."""

    key: str
    names: list[str]
    details: dict[str, Any]
    # Set on the one request that carries this night's counts and cost.
    night: str | None = None


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database
        self._db.executescript(_SCHEMA)

    @contextmanager
    def change(self) -> Iterator[None]:
        """All of the writes inside, durably, or none."""
        with self._db:
            yield

    def _items(self, condition: str, *values: str) -> list[Item]:
        rows = self._db.execute(
            f"SELECT fields FROM dreams WHERE {condition} ORDER BY rowid", values
        )
        return [Item(**json.loads(fields)) for (fields,) in rows]

    def find(self, names: Sequence[str]) -> Item | None:
        """By a dream's name, then its alias."""
        return next(iter(self._items("name = ? OR alias = ?", names[0], names[-1])), None)

    def with_id(self, dream_id: str) -> Item | None:
        return next(iter(self._items("id = ?", dream_id)), None)

    def items(self, state: str | None = None) -> list[Item]:
        return self._items("state = ?", state) if state else self._items("1")

    def unrated(self) -> list[Item]:
        """Those with a rating still to send."""
        owed = "json_extract(fields, '$.rating') NOT NULL"
        return self._items(f"{owed} AND NOT json_extract(fields, '$.rating_sent')")

    def save(self, item: Item) -> None:
        self._db.execute(
            "INSERT INTO dreams VALUES (?, ?, ?, ?, ?) ON CONFLICT (name) DO UPDATE "
            "SET id = excluded.id, state = excluded.state, fields = excluded.fields",
            (item.name, item.alias, item.id, item.state, json.dumps(asdict(item))),
        )

    def forget(self, item: Item) -> None:
        self._db.execute("DELETE FROM dreams WHERE name = ?", [item.name])

    def requests(self) -> list[Request]:
        rows = self._db.execute("SELECT fields FROM requests ORDER BY rowid")
        return [Request(**json.loads(fields)) for (fields,) in rows]

    def members(self, request: Request) -> list[Item]:
        return [item for name in request.names for item in self._items("name = ?", name)]

    def queue(self, request: Request) -> None:
        fields = json.dumps(asdict(request))
        self._db.execute("INSERT INTO requests VALUES (?, ?)", (request.key, fields))
        if request.night:
            self._db.execute("INSERT OR IGNORE INTO counted_nights VALUES (?)", [request.night])

    def remove(self, request: Request, *, counted: bool = True) -> None:
        self._db.execute("DELETE FROM requests WHERE key = ?", [request.key])
        if not counted:
            self._db.execute("DELETE FROM counted_nights WHERE night = ?", [request.night])

    def is_counted(self, night: str) -> bool:
        found = self._db.execute("SELECT 1 FROM counted_nights WHERE night = ?", [night])
        return found.fetchone() is not None

    def proven_times(self, network: str) -> dict[str, str]:
        return dict(self._db.execute("SELECT id, time FROM proven WHERE network = ?", [network]))

    def save_proven(self, dream_id: str, network: str, time: str) -> None:
        self._db.execute("REPLACE INTO proven VALUES (?, ?, ?)", (dream_id, network, time))


@contextmanager
def open_ledger(path: Path | None, *, write: bool = False) -> Iterator[Ledger]:
    """For reading, a copy in memory: it leaves no trace, and holds up no other run."""
    if path and write and not path.exists():
        # SQLite would make it readable by all. Its journal takes the same mode as the file.
        write_private(path, b"", replace=False)
    try:
        with closing(sqlite3.connect(path if path and write else ":memory:", 60)) as database:
            if path and not write and path.exists():
                with closing(sqlite3.connect(path, 60)) as kept:
                    kept.backup(database)
            yield Ledger(database)
    except sqlite3.DatabaseError as error:
        raise ClientError(f"{path} cannot be used ({error})") from None
