"""Restoring and replacing keys. A rolled-back transaction stands for a lost database."""

import shutil

import pytest
from django.core.management import CommandError, call_command

from accounts.users import find_user, set_handle
from dream_client import layout
from dream_client.notes import SignerKey, TreeHead, VerifierKey, sign
from dream_client.verify import verify_receipt
from matching.jobs import match
from tests.client.proofs.support import MemoryLog
from tests.conftest import Caller
from tests.registry.operations.support import MARK, PRIVATE, whole_database
from tests.timestamps.support import (
    audited,
    branches,
    copy_of_log,
    lost_from_the_database,
    new_mirror,
)
from timestamps import keys
from timestamps.headers import CheckedHeaders
from timestamps.log import appending, log_size


def restore(source):
    call_command("restore", source, verbosity=0)


def logged(owner, text):
    id = owner.dream(text)["id"]
    call_command("checkpoint")
    return id


@pytest.fixture
def resume(tmp_path):
    def run(note):
        (tmp_path / "latest").write_text(note, encoding="utf-8")
        call_command("resume_signing", tmp_path / "latest")

    return run


def assert_on_hold(owner):
    assert owner.post("dreams", {"connection": "Too early."}).status_code == 503
    with pytest.raises(CommandError, match="on hold"):
        call_command("checkpoint")


@pytest.mark.parametrize("way", ["resume_signing", "new origin"])
def test_keys_put_back_after_the_restore_still_know_repeats(settings, owner, tmp_path, resume, way):
    with lost_from_the_database():
        kept, private = logged(owner, "Kept."), owner.dream(**PRIVATE)["id"]
        call_command("redact", private, reason="legal")
        latest = owner.client.get("/log/checkpoint").text
    settings.REGISTRY_KEYS.rename(tmp_path / "backup")
    restore(settings.LOG_REPOSITORY.rename(tmp_path / "clone"))
    with pytest.raises(CommandError, match="signing key is not at"):
        resume(latest)
    assert_on_hold(owner)
    (tmp_path / "backup").rename(settings.REGISTRY_KEYS)
    resume(latest) if way == "resume_signing" else call_command("replace_key", new_origin=True)
    assert owner.post("dreams", {"connection": "Kept."}).json()["id"] == kept
    assert owner.post("dreams", PRIVATE).json()["id"] == private
    assert MARK not in whole_database()


def test_only_a_checkpoint_that_is_held_in_full_lifts_the_hold(settings, owner, tmp_path, resume):
    with lost_from_the_database():
        logged(owner, "One.")
        older = copy_of_log(tmp_path / "older")
        logged(owner, "Two.")
        latest = owner.client.get("/log/checkpoint").text
    newer = settings.LOG_REPOSITORY.rename(tmp_path / "newer")
    restore(older)
    key = keys.signer(keys.identity().verifier)
    fork = TreeHead(key.verifier.name, 1, bytes(32)).text
    for note, cause in [
        (latest, "Restore from a newer clone"),
        (sign(fork, [key]), "another root"),
        (sign(fork, [SignerKey(key.verifier.name)]), "no checkpoint of this log"),
        ("junk", "no checkpoint of this log"),
    ]:
        with pytest.raises(CommandError, match=cause):
            resume(note)
    with pytest.raises(CommandError, match="on hold"):
        call_command("replace_key")
    assert_on_hold(owner)
    restore(newer)
    resume(latest)
    logged(owner, "Three.")
    assert audited().head.size == 3


@pytest.mark.parametrize("newer", ["a redaction", "only a proof"])
def test_the_mirror_brings_an_old_clone_up_to_date(settings, owner, calendars, tmp_path, newer):
    settings.LOG_MIRROR_URL = new_mirror(tmp_path / "mirror")
    with lost_from_the_database():
        id = logged(owner, MARK)
        older = copy_of_log(tmp_path / "older")
        if newer == "a redaction":
            call_command("redact", id, reason="legal")
        else:
            call_command("anchor")
    shutil.rmtree(settings.LOG_REPOSITORY)
    restore(older)
    assert branches() == branches(settings.LOG_MIRROR_URL)
    assert (MARK in whole_database()) == (newer == "only a proof")
    logged(owner, "It goes on.")
    assert branches() == branches(settings.LOG_MIRROR_URL)


def test_an_old_database_catches_up_with_its_own_repository(settings, owner, tmp_path, resume):
    logged(owner, "One.")
    older, stale = copy_of_log(tmp_path / "older"), owner.client.get("/log/checkpoint").text
    with lost_from_the_database():
        lost = logged(owner, "Two.")
        latest = owner.client.get("/log/checkpoint").text
    published = branches()
    with pytest.raises(CommandError, match="on hold"):
        call_command("checkpoint")
    with pytest.raises(CommandError, match="stays on hold"):
        resume(stale)
    restore(older)
    assert branches() == published
    resume(latest)
    assert owner.post("dreams", {"connection": "Two."}).json()["id"] == lost


def test_a_snapshot_of_the_whole_machine_is_noticed_by_the_mirror(settings, owner, tmp_path):
    mirror = settings.LOG_MIRROR_URL = new_mirror(tmp_path / "mirror")
    call_command("prepare")
    logged(owner, "One.")
    call_command("prepare")
    snapshot = shutil.copytree(settings.LOG_REPOSITORY, tmp_path / "snapshot.git")
    with lost_from_the_database():
        logged(owner, "Two.")
    settings.LOG_REPOSITORY, settings.LOG_MIRROR_URL = snapshot, str(tmp_path / "gone")
    call_command("prepare")
    assert not keys.identity().hold
    settings.LOG_MIRROR_URL = mirror
    call_command("prepare")
    assert_on_hold(owner)
    restore(mirror)
    logged(owner, "Three.")
    assert audited(mirror).head.size == 3


def test_a_faulty_or_foreign_log_restores_nothing(owner, tmp_path):
    foreign = MemoryLog(2).sign()
    faulty = foreign.write(tmp_path / "faulty", foreign.files() | {layout.entry_path(1): b"{}"})
    for source, cause in [
        (faulty, "fails its audit"),
        (foreign.write(tmp_path / "foreign"), "no dream that this version can read"),
        (tmp_path, "not a git repository"),
        (tmp_path / "absent", "neither a folder nor"),
    ]:
        with pytest.raises(CommandError, match=cause):
            restore(source)
    assert log_size() == 0
    logged(owner, "Ours.")
    with pytest.raises(CommandError, match="holds another log"):
        restore(tmp_path / "foreign")
    logged(owner, "Still ours.")


def test_unknown_kinds_and_old_keys_survive_a_restore(settings, db, client, tmp_path):
    with lost_from_the_database():
        owner = Caller(client, "owner")
        first = logged(owner, "Under the first key.")
        with appending() as log:
            log.add("prophecy", {"text": "later"}, id="new" + "a" * 13)
        call_command("replace_key")
        receipts = [client.get(f"/log/{id}.receipt.json").text for id in (first, "new" + "a" * 13)]
        published = branches()
    restore(settings.LOG_REPOSITORY.rename(tmp_path / "clone"))
    assert branches() == published
    assert [
        client.get(f"/log/{id}.receipt.json").text for id in (first, "new" + "a" * 13)
    ] == receipts
    set_handle(find_user(owner.user.registrant_id), "back")
    assert client.get(f"/api/v1/dreams/{first}").json()["handle"] == "back"


def test_matching_after_a_restore_repeats_no_verdict(settings, story, tmp_path, resume):
    with lost_from_the_database():
        story.tell()
        latest, kinds = story.owner.client.get("/log/checkpoint").text, audited().kinds
    restore(settings.LOG_REPOSITORY.rename(tmp_path / "clone"))
    resume(latest)
    match()
    call_command("checkpoint")
    assert audited().kinds == kinds


def test_a_replaced_key_hands_over(owner):
    first = logged(owner, "One.")
    old = keys.identity().verifier
    call_command("replace_key")
    new = VerifierKey.parse(owner.client.get("/log/key").text)
    handover = owner.client.get("/log/checkpoint").text
    assert new != old and TreeHead.open(handover, old) == TreeHead.open(handover, new)
    logged(owner, "Two.")
    assert (audited().sighting.keys, audited().notices) == ([str(old), str(new)], [])
    receipt = owner.client.get(f"/dreams/{first}.receipt.json").content
    assert verify_receipt(receipt, CheckedHeaders(), old).status == "pending"


@pytest.mark.parametrize("lost", ["the key", "entries"])
def test_a_new_origin_goes_on_without_what_is_lost(settings, owner, lost):
    logged(owner, "One.")
    old = keys.identity().verifier
    if lost == "the key":
        shutil.rmtree(settings.REGISTRY_KEYS)
    else:
        with lost_from_the_database():
            logged(owner, "Lost.")
    with pytest.raises(CommandError):
        call_command("replace_key")
    call_command("replace_key", new_origin=True)
    logged(owner, "Two.")
    audit = audited()
    assert audit.head.origin != old.name and audit.head.size == 3
    assert "starts the new origin" in audit.notices[0]
