import io
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dream_client import ots
from dream_client.bitcoin import KnownHeaders
from dream_client.notes import SignerKey
from dream_client.receipt import Receipt
from dream_client.verify import verify_ots, verify_receipt
from tests.client.proofs.support import BLOCK_TIME, MemoryLog

LOG = MemoryLog(11).sign().anchor()
RECEIPT = LOG.receipt(5)


def changed(data, at, mask):
    at %= len(data)
    return data[:at] + bytes([data[at] ^ mask]) + data[at + 1 :]


def with_changed(part, at, mask):
    if part == "path":
        joined = changed(b"".join(RECEIPT.path), at, mask)
        return replace(RECEIPT, path=[joined[n : n + 32] for n in range(0, len(joined), 32)])
    if part == "checkpoint":
        note = changed(RECEIPT.checkpoint.encode(), at, mask).decode(errors="surrogateescape")
        return replace(RECEIPT, checkpoint=note)
    return replace(RECEIPT, **{part: changed(getattr(RECEIPT, part), at, mask)})


@pytest.mark.parametrize("seq", range(11))
def test_every_entry_verifies_by_receipt_and_by_its_own_ots(seq):
    receipt = LOG.receipt(seq)
    result = verify_receipt(receipt.to_bytes(), LOG.headers, LOG.key.verifier)
    assert [step.name for step in result.steps] == ["text", "leaf", "root", "block", "date"]
    assert (result.status, result.proven_time) == ("valid", BLOCK_TIME + timedelta(hours=2))
    alone = verify_ots(ots.body_proof(receipt), io.BytesIO(receipt.body), LOG.headers)
    assert alone.proven_time == result.proven_time


@pytest.mark.parametrize("part", ["body", "entry", "path", "checkpoint"])
def test_a_flipped_bit_at_each_place_is_invalid(part):
    longest = max(len(RECEIPT.entry), len(RECEIPT.checkpoint.encode()), 32 * len(RECEIPT.path))
    statuses = {
        verify_receipt(with_changed(part, at, 1), LOG.headers).status for at in range(longest)
    }
    assert statuses == {"invalid"}


@settings(max_examples=600)
@given(
    st.sampled_from(["body", "entry", "path", "checkpoint", "ots"]),
    st.integers(0, 999),
    st.integers(1, 255),
)
def test_any_changed_byte_is_never_valid(part, at, mask):
    assert verify_receipt(with_changed(part, at, mask), LOG.headers).status != "valid"


@settings(max_examples=300)
@given(st.integers(0, 9999), st.integers(1, 255))
def test_a_changed_receipt_file_proves_the_same_or_nothing(at, mask):
    data = changed(RECEIPT.to_bytes(), at, mask)
    if verify_receipt(data, LOG.headers).status == "valid":
        parsed = Receipt.parse(data)
        assert (parsed.body, parsed.entry) == (RECEIPT.body, RECEIPT.entry)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_receipt_survives_an_editor(encoding):
    saved = RECEIPT.to_bytes().decode().replace("\n", "\r\n").encode(encoding)
    assert verify_receipt(saved, LOG.headers).status == "valid"


def test_what_is_missing_decides_between_pending_and_unchecked():
    assert verify_receipt(replace(RECEIPT, ots=None), LOG.headers).status == "pending"
    assert verify_receipt(replace(RECEIPT, body=None), LOG.headers).status == "unchecked"
    assert verify_receipt(RECEIPT, KnownHeaders({}, "regtest")).status == "unchecked"
    assert verify_receipt(RECEIPT, KnownHeaders(LOG.blocks, "mainnet")).status == "unchecked"


def test_a_receipt_for_another_dream_or_key_is_invalid():
    assert verify_receipt(replace(RECEIPT, id=LOG.receipt(4).id), LOG.headers).status == "invalid"
    stranger = SignerKey(LOG.key.verifier.name).verifier
    assert verify_receipt(RECEIPT, LOG.headers, stranger).status == "invalid"
    assert verify_receipt(replace(RECEIPT, keys=[]), LOG.headers).status == "invalid"


def test_a_sealed_dream_proves_its_hash():
    log = MemoryLog()
    log.add(withheld=True, sealed=True)
    result = verify_receipt(log.sign().anchor().receipt(0), log.headers)
    assert result.status == "valid"
    assert result.reason.startswith("The text's hash existed by")
