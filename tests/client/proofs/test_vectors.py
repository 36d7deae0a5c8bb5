"""Other people's test vectors, and real block headers."""

import json
import struct

import pytest

from dream_client import merkle
from dream_client.bitcoin import Header, HeaderUnavailable
from dream_client.notes import Note, SignerKey, TreeHead, VerifierKey, sign
from dream_client.record import Malformed, canonical
from tests.client.proofs.support import tree_hash
from tests.standins.bitcoin import mined_header


@pytest.fixture
def vectors(shared_data):
    return lambda name: json.loads((shared_data / "timestamps" / name).read_bytes())


def unhex(values):
    return [bytes.fromhex(value) for value in values]


def test_rfc6962_roots_and_proofs(vectors):
    given = vectors("rfc6962/vectors.json")
    leaves, tree = unhex(given["leaves"]), merkle.Frontier()
    roots, nodes = [tree.root()], {}
    for leaf in leaves:
        nodes |= dict(tree.append(leaf))
        roots.append(tree.root())
    assert roots == unhex(given["roots"]) == [tree_hash(leaves[:n]) for n in range(9)]

    def hashes(ranges):
        return [merkle.join([nodes[part] for part in merkle.subtrees(*span)]) for span in ranges]

    assert len(given["inclusion"]) == len(given["consistency"]) == 36
    for case in given["inclusion"]:
        assert hashes(merkle.inclusion_ranges(case["index"], case["size"])) == unhex(case["proof"])
    for case in given["consistency"]:
        ranges = merkle.consistency_ranges(case["size1"], case["size2"])
        assert hashes(ranges) == unhex(case["proof"])


def test_rfc6962_accepts_and_rejects(vectors):
    cases = vectors("rfc6962/verify-cases.json")
    assert len(cases["inclusion"]) > 90 and len(cases["consistency"]) > 90
    for case in cases["inclusion"]:
        leaf, root = unhex([case["leaf_hash"], case["root"]])
        found = merkle.is_included(leaf, case["index"], case["size"], unhex(case["proof"]), root)
        assert found == case["valid"], case["name"]
    for case in cases["consistency"]:
        roots = unhex([case["root1"], case["root2"]])
        found = merkle.is_consistent(case["size1"], case["size2"], *roots, unhex(case["proof"]))
        assert found == case["valid"], case["name"]


@pytest.mark.parametrize("name", ["arrays", "french", "structures", "unicode", "values", "weird"])
def test_rfc8785(name, vectors, shared_data):
    expected = (shared_data / f"timestamps/jcs/output/{name}.json").read_bytes()
    assert canonical(vectors(f"jcs/input/{name}.json")) == expected


def test_signed_notes(vectors, shared_data):
    cases = vectors("signed-note/vectors.json")
    assert len(cases) == 7
    for case in cases:
        signed = (shared_data / "timestamps/signed-note" / case["file"]).read_bytes().decode()
        assert Note.parse(signed).text == case["text"]
        for text in case["verifier_keys"]:
            key = VerifierKey.parse(text)
            assert str(key) == text
            assert Note.parse(signed).is_signed_by(key)
            assert not Note.parse("x" + signed).is_signed_by(key)
            assert not Note.parse(signed).is_signed_by(SignerKey(key.name).verifier)
        if private := case.get("published_example_signer_key"):
            assert sign(case["text"], [SignerKey.parse(private)]) == signed
            assert SignerKey.parse(private).export() == private
        if case["file"].startswith("tiled-log"):
            assert TreeHead.open(signed, key).text == case["text"]


def test_a_checkpoint_of_another_origin_is_refused():
    key = SignerKey("one.invalid")
    with pytest.raises(Malformed, match="not signed by"):
        TreeHead.open(sign(TreeHead("other.invalid", 1, bytes(32)).text, [key]), key.verifier)


def test_real_headers_have_their_work_and_changed_ones_do_not(vectors):
    headers = vectors("proofs/headers.json")
    assert len(headers) == 6
    for height, text in headers.items():
        raw = Header.from_hex(text).raw
        Header(raw).check_work(int(height), "mainnet")
        for at in range(80):
            with pytest.raises(HeaderUnavailable):
                changed = raw[:at] + bytes([raw[at] ^ 1]) + raw[at + 1 :]
                Header(changed).check_work(int(height), "mainnet")


def test_an_old_cheap_header_does_not_pass_for_a_new_block(vectors):
    header = Header.from_hex(vectors("proofs/headers.json")["129405"])
    with pytest.raises(HeaderUnavailable, match="too easy"):
        header.check_work(900_000, "mainnet")


def test_a_regtest_header_passes_only_on_regtest():
    header = Header(mined_header(bytes(32), bytes(32), 1_300_000_000))
    header.check_work(1, "regtest")
    with pytest.raises(HeaderUnavailable, match="too easy"):
        header.check_work(1, "mainnet")


@pytest.mark.parametrize("bits", [0, 0x20000000, 0x20FFFFFF, 0x2100FFFF, 0xFF7FFFFF])
def test_impossible_targets(bits):
    with pytest.raises(HeaderUnavailable, match="too easy"):
        Header(bytes(72) + struct.pack("<II", bits, 0)).check_work(1, "regtest")
