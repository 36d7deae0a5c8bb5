import csv
import gzip
import io
import json
from datetime import timedelta

import pytest
from django.db.models import F

from matching.catalogue import bulk, bulk_rows
from matching.catalogue.models import Edition, Part
from registry.operations.redaction import redact
from tests.matching.catalogue.support import KILNS, register, register_run, seal, verdict

SECRET = "A text that must go."


def download(client, format="jsonl"):
    response = client.get(f"/downloads/dreams.{format}.gz")
    text = gzip.decompress(b"".join(response.streaming_content)).decode()
    if format == "csv":
        return list(csv.DictReader(io.StringIO(text, newline="")))
    return [json.loads(line) for line in text.splitlines()]


def stored_text():
    parts = Part.objects.values_list("jsonl", "csv")
    return b"".join(gzip.decompress(data) for part in parts for data in part).decode()


@pytest.fixture
def dreams(owner, monkeypatch):
    monkeypatch.setattr(bulk, "ENTRIES_A_PART", 3)
    return register_run(owner, [{"connection": text} for text in (*"abcd", SECRET, *"efg")])


def test_a_small_registry_is_downloaded_as_it_is_now(owner, client):
    assert download(client) == download(client, "csv") == []
    hit = register(owner, 'Caf\u00e9\u2028s,\r\n"too".', band="far")
    bulk.publish()
    seal(owner, KILNS)
    arxiv_id = verdict(hit).pair.paper.arxiv_id
    first, sealed = download(client)
    assert list(first) == list(bulk_rows.COLUMNS)
    assert (first["connection"], first["details"]) == (hit.connection, {"band": "far"})
    [shown] = first["verdicts"]
    assert (first["hits"], shown["paper"], shown["provisional"]) == (1, arxiv_id, True)
    assert (sealed["sealed"], sealed["connection"]) == (True, None)
    assert download(client, "csv")[0]["connection"] == hit.connection
    assert "2 dreams" in client.get("/downloads/").text


def test_no_cell_is_a_formula(owner, client):
    for text in ("=1+1", "+A1", "-2+A1", "@SUM(A1)", "\t=1+2"):
        register(owner, text, title=text, generator=text, mechanism=text, source=text)
    cells = [cell for row in download(client, "csv") for cell in row.values()]
    assert "'=1+1" in cells and not any(cell.startswith(tuple("=+-@\t\r")) for cell in cells)
    assert download(client)[0]["title"] == "=1+1"


def test_an_edition_lasts_a_day(dreams, owner, client):
    bulk.publish()
    later = register(owner, "Later.")
    bulk.publish()
    ids = [dream.public_id for dream in dreams]
    assert [row["id"] for row in download(client)] == ids
    assert [row["id"] for row in download(client, "csv")] == ids
    Edition.objects.update(begun_at=F("begun_at") - timedelta(days=1))
    bulk.publish()
    assert [row["id"] for row in download(client)] == [*ids, later.public_id]
    assert Edition.objects.count() == 1


def test_a_redacted_text_leaves_at_once(dreams, client):
    bulk.publish()
    assert SECRET in stored_text()
    redact(dreams[4].public_id, "privacy")
    for _ in ("before the job", "after it"):
        rows = download(client)
        assert len(rows) == len(dreams) and rows[4]["redacted"]
        assert SECRET not in f"{rows} {download(client, 'csv')} {stored_text()}"
        bulk.publish()
    assert dreams[4].public_id in stored_text()


def test_a_redaction_while_a_part_is_made_is_not_undone(dreams, client, monkeypatch):
    read = bulk_rows.rows_between

    def read_then_redact(start, end):
        rows = read(start, end)
        if SECRET in str(rows):
            redact(dreams[4].public_id, "privacy")
        return rows

    monkeypatch.setattr(bulk_rows, "rows_between", read_then_redact)
    bulk.publish()
    assert SECRET not in stored_text() and len(download(client)) == len(dreams)
