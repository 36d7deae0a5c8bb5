import pytest

from dream_client import layout
from dream_client.audit import audit_log
from dream_client.clone import Clone
from dream_client.errors import ClientError
from dream_client.notes import SignerKey
from dream_client.record import make_body, sha256
from dream_client.sightings import Sightings
from tests.client.proofs.support import MemoryLog, git


@pytest.fixture
def log():
    return MemoryLog(6).sign().anchor()


@pytest.fixture
def audit(log, tmp_path):
    def run(files=None, key=None):
        return audit_log(Clone(log.write(tmp_path / "log", files)), log.headers, key)

    return run


def test_a_sound_log_with_kinds_from_the_future(log, audit):
    log.add("prophecy", {"text": "later"}, anything=[1, {"at": "all"}])
    log.add(withheld=True, sealed=True)
    log.add("redaction", refers_to=log.add(withheld=True))
    log.sign()
    done = audit(key=log.key.verifier)
    assert (done.faults, done.notices) == ([], [])
    assert done.kinds == {"dream": 8, "prophecy": 1, "redaction": 1}
    assert (done.anchored_entries, done.unrevealed, done.redacted) == (6, 1, 1)


def change(entries):
    body = make_body({"connection": "With hindsight"})
    entries[2] = [entries[2][0] | {"body_sha256": sha256(body)}, body]


def drop(entries):
    del entries[2]


def reorder(entries):
    entries[2], entries[4] = entries[4], entries[2]


@pytest.mark.parametrize(
    ("cheat", "word"), [(change, "changed"), (drop, "dropped"), (reorder, "reordered")]
)
def test_a_log_that_was_signed_afresh_is_caught_by_memory(log, audit, tmp_path, cheat, word):
    Sightings(tmp_path / "seen").remember("origin", audit().sighting)
    victim = log.records[2].id
    cheat(log.entries)
    log.add()
    log.sign_afresh()
    again = audit()
    assert again.faults == []
    departure = Sightings(tmp_path / "seen").recall("origin").first_departure(again.sighting)
    assert departure.startswith(f"entry 2 ({victim}) was {word}")


def test_growth_is_no_departure_but_shrinking_and_a_stranger_are(log, audit):
    first = audit().sighting
    log.sign(log.change_key())
    grown = audit().sighting
    assert first.first_departure(grown) is None
    assert grown.first_departure(first).startswith("entry 6 ")
    del log.entries[6]
    log.sign_afresh()
    assert "another key" in first.first_departure(audit().sighting)


@pytest.mark.parametrize("data", [b"junk", b"7\n", b"[]\nshort row"])
def test_a_damaged_memory_is_reported(audit, tmp_path, data):
    Sightings(tmp_path / "seen").remember("origin", audit().sighting)
    next((tmp_path / "seen").iterdir()).write_bytes(data)
    with pytest.raises(ClientError, match="damaged"):
        Sightings(tmp_path / "seen").recall("origin")


def test_files_that_were_tampered_with_are_named(log, audit):
    two, four, files = layout.entry_path(2), layout.entry_path(4), log.files()

    def fault(tampered):
        return audit(tampered).faults[0]

    def without(gone):
        return {path: data for path, data in files.items() if path != gone}

    assert fault(without(two)).startswith("entry 2 was dropped")
    assert fault(without(layout.entry_path(5))).startswith("entry 5 was dropped")
    assert fault(files | {two: files[four], four: files[two]}).startswith("entry 2 was reordered")
    assert fault(files | {two: b"{"}).startswith("entry 2 was changed")
    assert "entry 0 to 5" in fault(files | {two: files[two].replace(b"2026", b"2016")})
    assert "key" in fault(without("key"))
    assert "not signed" in fault(files | {"key": str(SignerKey("x").verifier).encode()})
    assert fault(files | {layout.proof_path(6): b"junk"}).startswith("proofs/")


def test_a_later_commit_that_edits_an_entry_is_named(log, tmp_path):
    git(tmp_path, "clone", log.write(tmp_path / "log"), "copy")
    copy = tmp_path / "copy"
    entry = copy / layout.entry_path(3)
    entry.write_bytes(entry.read_bytes().replace(b"2026", b"2016"))
    assert "differs from the committed" in audit_log(Clone(copy), log.headers).faults[0]
    git(copy, "commit", "-am", "Backdate")
    assert audit_log(Clone(copy), log.headers).faults[0].startswith("entry 3 was changed")


def test_bodies_may_not_change_or_vanish(log, audit):
    log.add("reveal", refers_to=log.add(withheld=True, sealed=True))
    log.sign()
    log.entries[1][1] += b" "
    log.entries[3][1] = None
    assert [fault.split(" (")[0] for fault in audit().faults] == ["entry 1", "entry 3", "entry 6"]


def test_a_proof_that_its_block_does_not_bear_out(log, audit):
    log.blocks[1] = MemoryLog(1).anchor().blocks[1]
    assert "does not have the Merkle root" in audit().faults[0]


def test_a_new_key_needs_the_old_one(log, audit):
    old = log.change_key()
    log.sign()
    assert f"not signed by {old.verifier.short}" in audit().faults[0]
    log.sign(old)
    assert audit(key=old.verifier).faults == audit(key=log.key.verifier).faults == []
    assert "not one of this log's keys" in audit(key=SignerKey("x").verifier).faults[0]


def test_a_new_origin_cannot_borrow_a_trusted_key(log, audit):
    trusted = log.change_key("forger.invalid/log").verifier
    log.sign_afresh()
    assert audit().faults == []
    assert "starts the new origin" in audit().notices[0]
    assert "did not hand over" in audit(key=trusted).faults[0]


def test_a_corrupt_object_in_a_long_listing_ends_the_audit(tmp_path):
    log = MemoryLog(1).sign()
    filler = {layout.entry_path(seq): b"%d" % seq for seq in range(1, 6000)}
    folder = log.write(tmp_path / "log", log.files() | filler)
    name = git(folder, "rev-parse", f"main:{layout.entry_path(0)}").decode().strip()
    [pack] = folder.glob("objects/pack/*.pack")
    listing = git(folder, "verify-pack", "-v", pack).decode().splitlines()
    offset = next(int(line.split()[4]) for line in listing if line.startswith(name))
    data = bytearray(pack.read_bytes())
    data[offset + 10 : offset + 30] = bytes(20)
    pack.unlink()
    pack.write_bytes(data)
    assert "entry 0" in audit_log(Clone(folder), log.headers).faults[0]


def test_a_git_hook_does_not_redirect_the_audit(log, tmp_path, monkeypatch):
    folder = log.write(tmp_path / "log")
    monkeypatch.setenv("GIT_DIR", str(MemoryLog(1).sign().write(tmp_path / "other")))
    assert audit_log(Clone(folder), log.headers).head.size == 6
