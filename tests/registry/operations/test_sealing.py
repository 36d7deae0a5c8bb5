import json

from dream_client.record import sha256
from matching.jobs import match
from tests.registry.operations.support import publish_paper, seal, whole_database
from tests.test_end_to_end import RESTATED, RESTATEMENT
from tests.timestamps.support import audited, every_object
from timestamps.anchoring import anchor
from timestamps.publishing import checkpoint


def test_a_sealed_dream_is_counted_dated_revealed_and_matched(settings, owner, chain, calendars):
    id, body = seal(owner, RESTATED, generator="kiln-1")
    seal(owner, {"connection": "Never told."}, generator="kiln-1")

    def counted():
        [row] = owner.get("stats").json()["generators"]
        return row["generator"], row["dreams"], row["sealed"]

    assert counted() == ("kiln-1", 2, 2)
    checkpoint()
    anchor()
    calendars[0].commit(chain)
    anchor()
    publish_paper(1, "Stigmergic Cache Replacement", RESTATEMENT)
    match()
    before = owner.get(f"dreams/{id}").json()
    assert (before["sealed"], before["connection"], before["verdicts"]) == (True, None, [])
    assert before["timestamp"]["status"] == "anchored"
    assert owner.client.get(f"/dreams/{id}.json").status_code == 404
    assert "colonies" not in whole_database()
    assert audited().unrevealed == 2

    assert owner.post(f"dreams/{id}/reveal", {"body": body}).status_code == 200
    match()
    checkpoint()
    after = owner.get(f"dreams/{id}").json()
    for name in ("seq", "received", "time", "timestamp"):
        assert after[name] == before[name]
    assert [(v["outcome"], v["lead_days"]) for v in after["verdicts"]] == [
        ("independent_discovery", 40)
    ]
    assert counted() == ("kiln-1", 2, 1)
    assert owner.client.get(f"/dreams/{id}.json").text == body
    assert audited().unrevealed == 1
    assert body.encode() in every_object(settings.LOG_REPOSITORY)


def test_only_the_owner_with_the_exact_body_reveals(owner, outsider):
    id, body = seal(owner, RESTATED)
    for wrong in ("", body + "\n", body.replace("Ant", "Bee"), json.dumps(json.loads(body))):
        assert owner.post(f"dreams/{id}/reveal", {"body": wrong}).status_code == 422
    assert outsider.post(f"dreams/{id}/reveal", {"body": body}).status_code == 403
    assert owner.get(f"dreams/{id}").json()["sealed"]
    for _ in range(2):
        assert owner.post(f"dreams/{id}/reveal", {"body": body}).status_code == 200
    checkpoint()
    assert audited().kinds == {"dream": 1, "reveal": 1}


def test_a_body_that_can_be_read_two_ways_is_refused(owner):
    body = '{"connection":"It rises.","connection":"It falls.","salt":"00"}'
    hashes = {"body_sha256": sha256(body.encode()).hex(), "repeat_key": "0" * 64}
    id = owner.post("dreams", {"sealed": hashes}).json()["id"]
    assert owner.post(f"dreams/{id}/reveal", {"body": body}).status_code == 422
