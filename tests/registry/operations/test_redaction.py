import pytest
from django.core.management import CommandError, call_command

from dream_client.verify import verify_receipt
from matching.jobs import match
from matching.models import DreamEmbedding
from tests.client.proofs.support import git
from tests.registry.operations.support import MARK, PRIVATE, seal, whole_database
from tests.timestamps.support import audited, branches, copy_of_log, every_object, new_mirror
from timestamps.headers import CheckedHeaders
from timestamps.models import Checkpoint, Entry
from timestamps.publishing import checkpoint


def redact(id):
    call_command("redact", id, reason="privacy")


def test_the_text_is_gone_for_good_and_every_proof_stands(settings, client, story, tmp_path):
    settings.LOG_MIRROR_URL = new_mirror(tmp_path / "mirror")
    id = story.tell().private
    story.report_source(id, f"{MARK} wrote of it before.")
    call_command("checkpoint")
    call_command("anchor")
    story.calendars[1].commit(story.chain)
    call_command("anchor")
    older = copy_of_log(tmp_path / "older")
    paths = ["/", "/dreams/", "/hits/", "/stats/", "/status/", "/feeds/hits.atom"]
    paths += [f"/dreams/{id}{end}" for end in ("/", ".json", ".receipt.json", ".json.ots")]
    paths += [f"/dreams/{story.withdrawn}/", f"/verify/?id={id}"]
    paths += [f"/api/v1/{path}" for path in ("dreams", "hits", "runs", f"dreams/{id}")]
    ids = list(Entry.objects.values_list("public_id", flat=True))
    paths += [f"/log/{entry}.receipt.json" for entry in ids]

    def places_that_hold_it():
        mirrored = tmp_path / f"mirrored-{len(list(tmp_path.iterdir()))}"
        git(tmp_path, "clone", "--mirror", "--no-local", settings.LOG_MIRROR_URL, mirrored)
        held = {path: client.get(path).content for path in paths}
        held["database"] = whole_database().encode()
        held["git"], held["mirror"] = every_object(settings.LOG_REPOSITORY), every_object(mirrored)
        return {place for place, data in held.items() if MARK.encode() in data}

    def receipts():
        return {entry: client.get(f"/log/{entry}.receipt.json").json() for entry in ids}

    assert {"database", "git", "mirror", f"/dreams/{id}/"} < places_that_hold_it()
    before, notes, main = receipts(), list(Checkpoint.objects.values_list()), branches()[0]
    redact(id)

    assert places_that_hold_it() == set()
    assert not DreamEmbedding.objects.filter(dream__public_id=id).exists()
    assert client.get(f"/dreams/{id}.json").status_code == 410
    assert story.owner.get(f"dreams/{id}").json()["redacted"]
    assert story.owner.get("stats").json()["dreams"] == 6
    removed = set(Entry.objects.filter(kind="redaction").values_list("refers_to", flat=True))
    assert removed == {id} | {
        e.public_id for e in Entry.objects.exclude(kind="redaction") if e.refers_to == id
    }
    for entry, receipt in receipts().items():
        assert receipt == before[entry] | ({"body": None} if entry in removed else {})
        result = verify_receipt(client.get(f"/log/{entry}.receipt.json").content, CheckedHeaders())
        assert result.status == ("unchecked" if entry in removed else "valid")
    assert list(Checkpoint.objects.values_list())[:-1] == notes
    assert git(settings.LOG_REPOSITORY, "rev-parse", "main~1").decode().strip() == main
    assert audited().redacted == audited(settings.LOG_MIRROR_URL).redacted == len(removed)

    again = story.owner.post("dreams", PRIVATE)
    assert (again.status_code, again.json()["id"]) == (200, id)
    assert story.owner.post("runs", {"dreams": [PRIVATE]}).json()["dreams"][0]["id"] == id
    resealed, body = seal(story.owner, PRIVATE)
    assert story.owner.post(f"dreams/{resealed}/reveal", {"body": body}).status_code == 410
    call_command("restore", older, verbosity=0)
    match()
    call_command("checkpoint")
    assert places_that_hold_it() == set()


def test_the_reason_for_a_withdrawal_can_go_alone(settings, owner):
    id = owner.dream()["id"]
    owner.post(f"dreams/{id}/withdraw", {"reason": f"{MARK} told me to."})
    checkpoint()
    redact(Entry.objects.get(kind="withdrawal").public_id)
    dream = owner.get(f"dreams/{id}").json()
    assert (dream["withdrawn"], dream["redacted"], dream["withdrawal_reason"]) == (
        True,
        False,
        None,
    )
    assert MARK not in whole_database()
    assert MARK.encode() not in every_object(settings.LOG_REPOSITORY)


def test_a_sealed_dream_that_was_redacted_cannot_be_revealed(owner):
    id, body = seal(owner, PRIVATE)
    redact(id)
    assert owner.post(f"dreams/{id}/reveal", {"body": body}).status_code == 410
    assert audited().redacted == 1


def test_redacting_twice_or_something_else(owner):
    run = owner.post("runs", {"dreams": [PRIVATE]}).json()
    for _ in range(2):
        redact(run["dreams"][0]["id"].upper())
    assert audited().kinds["redaction"] == 1
    for wrong in (run["id"], "drm" + "a" * 13, ""):
        with pytest.raises(CommandError, match="the log has no"):
            redact(wrong)
