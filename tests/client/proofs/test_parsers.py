"""Whatever comes in, a parser gives a value or raises Malformed."""

import io
import json
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from opentimestamps.core.timestamp import DetachedTimestampFile

from dream_client import ots
from dream_client.calendars import DEFAULT_UPGRADE_HOSTS, may_poll
from dream_client.notes import Note, SignerKey, TreeHead, VerifierKey
from dream_client.receipt import Receipt
from dream_client.record import Malformed, Record, body_content
from dream_client.verify import verify_ots, verify_receipt
from tests.client.proofs.support import MemoryLog

LOG = MemoryLog(3).sign().anchor()
RECEIPT = LOG.receipt(1)
PROOF = ots.body_proof(RECEIPT)
MAGIC = DetachedTimestampFile.HEADER_MAGIC + b"\x01"
START = MAGIC + b"\x08" + bytes(32)
BITCOIN = b"\x00" + bytes.fromhex("0588960d73d71901")
BLOCK_1 = BITCOIN + b"\x01\x01"
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


def branches(count):
    forks = (b"\xff\xf0\x02" + n.to_bytes(2, "big") + BLOCK_1 for n in range(count - 1))
    return START + b"".join(forks) + BLOCK_1


@st.composite
def damaged(draw, data):
    start = draw(st.integers(0, len(data)))
    return data[:start] + draw(st.binary(max_size=6)) + data[start + draw(st.integers(0, 6)) :]


def test_every_truncated_proof_is_refused():
    ots.read_file(PROOF)
    for length in range(len(PROOF)):
        with pytest.raises(Malformed):
            ots.read_file(PROOF[:length])


REFUSED = {
    "deep": (START + b"\x08" * 60_000 + BLOCK_1, "RecursionLimit"),
    "wide": (branches(65), "more than 64 attestations"),
    "huge": (branches(60_000), "larger than"),
    "swelling": (START + b"\xf3" * 100 + BLOCK_1, "well-formed"),
    "endless number": (START + b"\xf0" + b"\xff" * 60_000, "too long"),
    "vast length": (START + b"\xf0\xff\xff\xff\xff\x7f", "well-formed"),
    "vast height": (START + BITCOIN + b"\x14" + b"\xff" * 19 + b"\x01", "impossible block"),
    "trailing": (PROOF + b"\x00", "TrailingGarbage"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_oversized_proofs_are_refused(name):
    data, cause = REFUSED[name]
    with pytest.raises(Malformed, match=cause):
        ots.read_file(data)


def test_the_widest_proof_costs_few_headers():
    class Counting:
        network, asked = "regtest", 0

        def header(self, height):
            self.asked += 1
            return LOG.blocks[1]

    headers = Counting()
    result = ots.read_file(branches(64))
    assert len(ots.bitcoin_claims(result.timestamp)) == 64
    assert verify_ots(branches(64), None, headers).status != "valid"
    assert headers.asked == 8


@pytest.mark.parametrize("size", [20, 32])
def test_no_file_hash_breaks_the_verifier(size):
    for tag in range(256):
        proof = MAGIC + bytes([tag]) + bytes(size) + BLOCK_1
        assert verify_ots(proof, io.BytesIO(b"x"), LOG.headers).status in ("invalid", "unchecked")


@pytest.mark.filterwarnings("ignore:OpReverse")
@settings(max_examples=300)
@given(damaged(PROOF) | st.binary().map(START.__add__))
def test_a_damaged_proof(data):
    result = verify_ots(data, io.BytesIO(RECEIPT.body + b"\n"), LOG.headers)
    assert result.status != "valid"


@settings(max_examples=200)
@given(damaged(RECEIPT.checkpoint.encode()) | damaged(str(LOG.key.verifier).encode()))
@example(b"\xff" + str(LOG.key.verifier).encode())
def test_damaged_notes_and_keys(data):
    text = data.decode(errors="surrogateescape")
    for parse in (Note.parse, TreeHead.parse, VerifierKey.parse, SignerKey.parse):
        with suppress(Malformed):
            assert parse(text)


@settings(max_examples=200)
@given(st.sampled_from(sorted(json.loads(RECEIPT.entry))), JSON_VALUES)
@example("received", "0000-13-41T25:00:00Z")
def test_an_entry_with_any_value(name, value):
    data = json.dumps(json.loads(RECEIPT.entry) | {name: value}).encode()
    with suppress(Malformed):
        assert len(Record.parse(data).leaf) == 64


@settings(max_examples=200)
@given(st.sampled_from(["id", "body", "entry", "path", "checkpoint", "keys", "ots"]), JSON_VALUES)
def test_a_receipt_with_any_value(name, value):
    data = json.dumps(json.loads(RECEIPT.to_bytes()) | {name: value}).encode()
    assert verify_receipt(data, LOG.headers).status != "valid"


@pytest.mark.parametrize("parse", [Record.parse, Receipt.parse, body_content])
@pytest.mark.parametrize(
    "data",
    [b"", b"[]", b"\xff", b"[" * 100_000, b'{"v":' + b"9" * 5000 + b"}", b" " * 3_000_000],
    ids=["empty", "list", "binary", "deep", "long number", "huge"],
)
def test_junk_json(parse, data):
    with pytest.raises(Malformed):
        parse(data)


def test_one_hash_cannot_stand_for_two_texts():
    with pytest.raises(Malformed, match="twice"):
        body_content(b'{"connection":"up","connection":"down"}')
    with pytest.raises(Malformed, match="twice"):
        Record.parse(b'{"seq":0,' + RECEIPT.entry[1:])


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://alice.btc.calendar.opentimestamps.org", True),
        ("http://alice.btc.calendar.opentimestamps.org", False),
        ("https://alice.btc.calendar.opentimestamps.org:8443", False),
        ("https://alice.btc.calendar.opentimestamps.org.example.invalid", False),
        ("https://example.invalid/a.calendar.opentimestamps.org", False),
        ("https://a.calendar.opentimestamps.org:x", False),
        ("file:///a.calendar.opentimestamps.org", False),
    ],
)
def test_which_calendars_may_be_polled(url, allowed):
    assert may_poll(url, DEFAULT_UPGRADE_HOSTS) is allowed
