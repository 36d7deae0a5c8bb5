"""Whatever a file holds, the importers give dreams or raise CannotImport."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dream_client.importers import CannotImport, read_path
from dream_client.importers.plain_rows import KNOWN_NAMES
from tests.client.importers.support import DAEMONS, copy_sample, needs_data, sent, write

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
KEYS = st.sampled_from(
    [
        *sorted(KNOWN_NAMES),
        *("dreams", "runs", "counts", "cost", "usd", "pairs_sampled", "sources", "needs"),
        *("Name", "Title", "Experiment", "Experiments", "Short Hypothesis", "Abstract", "novel"),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
STARTS = [
    {"connection": "a b"},
    {"connection": "a b", "sources": [], "needs": ""},
    {"Name": "a", "Title": "b", "Experiment": "c"},
    {"Name": "a", "Short Hypothesis": "b"},
    {"dreams": []},
    {},
]
PIECES = st.sampled_from(
    [
        *("\n", "---\n", "```\n", "## Connection\n", "connection: ", "connection,date\n", "## 1."),
        *("[[", "]]", '"', ",", ":", "{", "[", "!!int ", "&a ", "*a ", "\0", "\r", "9" * 30, "é"),
        *("# morning.md, 2026-13-45\n", "<!-- dream: ", "Sources: ", "type: daydream\n", "\t"),
    ]
)


def attempt(*paths):
    for path in paths:
        with suppress(CannotImport):
            sent(read_path(path))


@quick
@given(st.binary(max_size=60) | st.lists(PIECES, max_size=12).map("".join))
def test_any_bytes(content):
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("md", "json", "jsonl", "csv", "txt", "db"):
            attempt(write(Path(folder, f"a.{suffix}"), content))
        attempt(Path(folder))


@pytest.mark.parametrize("start", STARTS)
@quick
@given(st.dictionaries(KEYS, VALUES, max_size=4))
def test_any_value_in_any_field(start, fields):
    record = start | fields
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder, "seed_ideas.json"), [])
        front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in record.items())
        attempt(write(Path(folder, "a.md"), f"---\n{front}---\n"))
        attempt(write(Path(folder, "a.json"), record), Path(folder))


@needs_data
@pytest.mark.parametrize("name", DAEMONS)
@quick
@given(st.data())
def test_any_damage_to_a_sample(name, data):
    with tempfile.TemporaryDirectory() as folder:
        files = sorted(p for p in copy_sample(name, Path(folder)).rglob("*") if p.is_file())
        path = files[data.draw(st.integers(0, len(files) - 1))]
        content = path.read_bytes()
        start = data.draw(st.integers(0, len(content)))
        end = start + data.draw(st.integers(0, 200))
        patch = data.draw(PIECES.map(str.encode) | st.binary(max_size=4))
        attempt(write(path, content[:start] + patch + content[end:]), Path(folder))
