import sqlite3
from contextlib import closing

from tests.client.importers.support import dreams, refusal, write


def test_a_live_store_with_other_columns_is_read_with_its_wal_and_left_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "persistence.db")) as live:
        live.executescript(
            """
            PRAGMA journal_mode = WAL;
            CREATE TABLE beliefs (generation_type, extra, statement);
            INSERT INTO beliefs VALUES ('dream', 'canary', 'As [[canary]] shows.');
            INSERT INTO beliefs VALUES (NULL, NULL, 'canary'), ('dream', NULL, NULL);
            """
        )
        before = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
        assert dreams(tmp_path) == [{"connection": "As [note] shows."}]
        assert {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()} == before


def test_another_or_a_damaged_database_is_refused(tmp_path):
    path = tmp_path / "telemetry.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE events (connection)")
    assert "no beliefs table" in refusal(path)
    assert "damaged" in refusal(write(path, path.read_bytes()[:150]))
