"""The format is frozen, and docs/log-format.md describes it."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

from dream_client import layout
from dream_client.merkle import leaf_hash
from dream_client.record import ID_PREFIXES, Record, sha256
from tests.client.proofs.support import MemoryLog

MANUAL = (Path(__file__).resolve().parents[3] / "docs/log-format.md").read_text(encoding="utf-8")


def test_the_example_is_what_would_be_written():
    body, entry = (text.encode() for text in re.findall(r"```json\n(.*)\n", MANUAL))
    record = Record.make(
        seq=0,
        kind="dream",
        id="drm" + "a" * 13,
        body_sha256=sha256(body),
        received=datetime(2026, 3, 1, 4, tzinfo=UTC),
        registrant="reg" + "b" * 13,
        refers_to=None,
        facts={"sealed": False, "control": False},
    )
    assert record.data == entry
    assert f"`{leaf_hash(record.leaf).hex()}`" in MANUAL
    assert f"`{layout.entry_path(12345)}`" in MANUAL


def test_every_kind_and_every_field_of_a_receipt_is_described():
    for kind, prefix in ID_PREFIXES.items():
        assert f"| `{kind}` (`{prefix}`) |" in MANUAL
    for name in json.loads(MemoryLog(1).sign().receipt(0).to_bytes()):
        assert f"`{name}`" in MANUAL.partition("## Receipts")[2]
