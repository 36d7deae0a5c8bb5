"""ANIMA's SQLite store, `plugins/<name>/data/sqlite/persistence.db`."""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from dream_client.importers.export import CannotImport, Night, uncounted_night
from dream_client.importers.fields import daemon_draft
from dream_client.importers.files import File
from dream_client.importers.records import as_record

FORMAT = "anima"
_COPY_ATTEMPTS = 3


def recognises(file: File) -> bool:
    return file.head.startswith(b"SQLite format 3\0") and (
        file.named or file.name == "persistence.db" or b"generation_type" in file.head
    )


def read(files: list[File], notes: list[str]) -> list[Night]:
    nights = []
    for file in files:
        try:
            with (
                tempfile.TemporaryDirectory() as scratch,
                closing(sqlite3.connect(_copy(file, Path(scratch)))) as database,
            ):
                nights.append(_night(database, file, notes))
        except OSError as error:
            raise CannotImport(f"{file}: cannot be copied ({error.strerror})") from None
        except (sqlite3.Error, UnicodeDecodeError):
            raise CannotImport(f"{file}: the database is damaged or incomplete") from None
    return nights


def _copy(file: File, scratch: Path) -> Path:
    """Opening the store itself would write beside it. Recent dreams are only in its -wal file."""
    store, copy = file.path.resolve(), scratch / "store.db"
    for _ in range(_COPY_ATTEMPTS):
        before = store.stat().st_mtime_ns
        shutil.copyfile(store, copy)
        Path(f"{copy}-wal").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{store}-wal", f"{copy}-wal")
        # A checkpoint between the two copies would leave them out of step.
        if store.stat().st_mtime_ns == before:
            return copy
    raise CannotImport(f"{file}: ANIMA is writing to it; try again")


def _night(database: sqlite3.Connection, file: File, notes: list[str]) -> Night:
    columns = _columns(database, "beliefs")
    if not {"statement", "generation_type"} <= columns:
        cause = "has no beliefs table with the columns statement and generation_type"
        if file.named:
            raise CannotImport(f"{file}: not an ANIMA store: it {cause}")
        notes.append(f"{file}: left out, as it {cause}")
        return uncounted_night(FORMAT, [])
    created = "created_at" if "created_at" in columns else "NULL"
    current = "coalesce(deprecated, 0) IN (0, '0')" if "deprecated" in columns else "1"
    rows = database.execute(
        f"SELECT statement, {created} FROM beliefs"
        f" WHERE generation_type IN ('dream', 'triplet') AND {current} ORDER BY 2"
    ).fetchall()
    mechanisms = _approved_connections(database)
    dreams = []
    for position, (statement, created_at) in enumerate(rows, 1):
        given = {
            "connection": statement,
            "mechanism": mechanisms.get(str(statement).strip()),
            "claimed_date": created_at,
        }
        if dream := daemon_draft(given, f"{file}, dream {position}", notes):
            dreams.append(dream)
    return uncounted_night(FORMAT, dreams)


def _columns(database: sqlite3.Connection, table: str) -> set[str]:
    return {row[1].lower() for row in database.execute(f"PRAGMA table_info({table})")}


def _approved_connections(database: sqlite3.Connection) -> dict[str, object]:
    """ANIMA's word for the mechanism is `connection`; it keeps one only for a queued dream."""
    found: dict[str, object] = {}
    if {"category", "status", "data"} <= _columns(database, "approval_queue"):
        for (data,) in database.execute(
            "SELECT data FROM approval_queue"
            " WHERE status = 'approved' AND category IN ('dream', 'triplet_dream')"
        ):
            with suppress(TypeError, ValueError, RecursionError):
                item = as_record(json.loads(data))
                found.setdefault(str(item.get("inference")).strip(), item.get("connection"))
    return found
