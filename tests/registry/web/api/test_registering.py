import json
import re

import pytest

from dream_client.content import MAX_REQUEST_BYTES, MAX_TEXT_CHARS
from dreams.models import Dream, Run
from timestamps.models import Entry


def assert_refused(response, status, *named):
    assert response.status_code == status, response.content
    assert response["Content-Type"] == "application/problem+json"
    assert response.json()["status"] == status
    for word in named:
        assert word in response.json()["detail"]
    assert not Entry.objects.exists()


def test_only_a_connection_is_needed(owner, client):
    dream = owner.dream("Kilns and caches.")
    assert re.fullmatch("drm[a-z2-7]{13}", dream["id"])
    assert dream["url"].endswith(f"/dreams/{dream['id']}/")
    assert (dream["seq"], dream["timestamp"]["status"], dream["verdicts"]) == (0, "received", [])
    assert client.get(f"/api/v1/dreams/{dream['id']}").json() == dream


def test_the_same_texts_from_the_same_registrant_are_one_dream(owner, outsider):
    first = owner.dream("One.\nTwo.", title="T")
    again = owner.post("dreams", {"connection": " One.\r\nTwo.\n", "title": "T", "arm": "other"})
    assert (again.status_code, again.json()["id"]) == (200, first["id"])
    assert owner.dream("One.\nTwo.")["id"] != first["id"]
    assert outsider.dream("One.\nTwo.", title="T")["id"] != first["id"]


def test_an_entry_holds_labels_but_no_prose_or_name(owner):
    owner.dream("A private thought.", title="Its title", generator="model-1", arm="b", control=True)
    entry = Entry.objects.get()
    assert entry.record.facts == {
        "generator": "model-1",
        "arm": "b",
        "control": True,
        "sealed": False,
    }
    assert not re.search(rb"thought|title|owner", bytes(entry.data))


@pytest.mark.parametrize(
    ("payload", "field"),
    [
        ({}, "connection"),
        ({"connection": " \n"}, "connection"),
        ({"connection": 7}, "connection"),
        ({"connection": "a\0b"}, "connection"),
        ({"connection": "a\ud800b"}, "connection"),
        ({"connection": "x", "mechanism": "m" * (MAX_TEXT_CHARS + 1)}, "mechanism"),
        ({"connection": "x", "received": "2001-01-01"}, "received"),
        ({"connection": "x", "generator": "me@mail.example"}, "generator"),
        ({"connection": "x", "control": "no"}, "control"),
        ({"connection": "x", "claimed_date": "01/02/2026"}, "claimed_date"),
        ({"connection": "x", "public_sources": ["\0"]}, "public_sources.0"),
        ({"connection": "x", "parents": ["drm" + "a" * 13]}, "parents"),
        (
            {"connection": "x", "sealed": {"body_sha256": "0" * 64, "repeat_key": "0" * 64}},
            "connection",
        ),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_stored(owner, payload, field):
    response = owner.post("dreams", payload)
    assert_refused(response, 422, field)
    assert response.json()["errors"][0]["field"] == field
    assert_refused(
        owner.post("runs", {"dreams": [{"connection": "ok"}, payload]}), 422, f"dreams.1.{field}"
    )


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"connection": ', 400, "not valid JSON"),
        (b'{"connection": "\xff"}', 400, "UTF-8"),
        (b'{"connection": "x", "distance": NaN}', 400, "NaN"),
        (b'{"connection": "x", "distance": 1e999}', 422, "distance"),
        (b'{"connection": "x", "connection": "y"}', 422, "connection"),
        (b'{"connection": "x", "\\ud800\\u0000": 1}', 422, ""),
        (b"[]", 422, "JSON object"),
        (b"", 422, "body"),
        (b"[" * 100_000, 422, "nesting limit"),
        (b'{"a": [' + b"0," * 300_000 + b"0]}", 413, "200,000 values"),
        (b" " * (MAX_REQUEST_BYTES + 1), 413, f"{MAX_REQUEST_BYTES:,} bytes"),
    ],
    ids=range(11),
)
def test_a_bad_body_is_refused_with_its_cause(owner, body, status, cause):
    assert_refused(owner.post("dreams", body), status, cause)


def test_brackets_in_a_text_are_not_nesting(owner):
    text = '[{"' * 50 + '\\"'
    assert owner.dream(text)["connection"] == text


@pytest.mark.parametrize("header", [None, "Bearer wrong", "Basic abc", "Bearer \xe9"])
def test_a_write_needs_a_token(owner, client, header):
    headers = {"Authorization": header} if header else {}
    response = client.post(
        "/api/v1/dreams", {"connection": "x"}, "application/json", headers=headers
    )
    assert_refused(response, 401, "Authorization")


def test_wrong_paths_and_methods_are_problems_too(db, client):
    assert_refused(client.get("/api/v1/nothing"), 404)
    assert_refused(client.get("/api/v1/dreams/%00"), 404)
    assert_refused(client.delete("/api/v1/dreams"), 405)
    assert_refused(client.get("/api/v1/dreams?limit=0"), 422, "limit")
    assert_refused(client.get("/api/v1/dreams?arm=%00"), 422, "arm")


def test_a_run_keeps_its_funnel_and_its_order(owner):
    earlier = owner.dream("Old.")
    sent = {
        "dreams": [{"connection": text} for text in ("New.", "Old.", "New.")],
        "counts": {"pairs_sampled": 60, "none_outputs": 0},
        "cost": {"usd": 0.25},
        "generator": "model-1",
    }
    run = owner.post("runs", sent).json()
    new, old, repeated = (dream["id"] for dream in run["dreams"])
    assert (old, repeated, Dream.objects.count()) == (earlier["id"], new, 2)
    assert (run["counts"]["pairs_sampled"], run["counts"]["none_outputs"]) == (60, 0)
    assert owner.get(f"runs/{run['id']}").json() == run == owner.get("runs").json()["items"][0]
    dream = owner.get(f"dreams/{new}").json()
    assert (dream["run"], dream["generator"]) == (run["id"], "model-1")


def test_an_empty_night_is_a_run(owner):
    response = owner.post("runs", {"dreams": [], "counts": {"pairs_sampled": 8}})
    assert (response.status_code, response.json()["dreams"]) == (201, [])


def test_a_repeated_idempotency_key_stores_nothing(owner, outsider):
    sent, key = {"dreams": [{"connection": "x"}]}, {"Idempotency-Key": "night-1"}
    first, again = owner.post("runs", sent, **key), owner.post("runs", sent, **key)
    assert (first.status_code, again.status_code, again.json()) == (201, 200, first.json())
    other = owner.post("runs", {"dreams": []}, **key)
    assert (other.status_code, other.json()["errors"][0]["field"]) == (422, "Idempotency-Key")
    assert Run.objects.count() == 1
    assert outsider.post("runs", sent, **key).status_code == 201


def test_a_run_may_have_a_thousand_dreams(owner):
    dreams = [{"connection": f"Dream {number}"} for number in range(1001)]
    assert_refused(owner.post("runs", {"dreams": dreams}), 422, "dreams", "1000")
    assert len(owner.post("runs", {"dreams": dreams[:1000]}).json()["dreams"]) == 1000


def test_the_quota_counts_only_new_dreams_and_refuses_whole_runs(owner, outsider, settings):
    settings.REGISTRY_DAILY_QUOTA = 2
    owner.dream("a")
    refused = owner.post("runs", {"dreams": [{"connection": "b"}, {"connection": "c"}]})
    assert refused.status_code == 429 and "daily quota of 2" in refused.json()["detail"]
    assert 0 < int(refused["Retry-After"]) <= 86_400
    assert Entry.objects.count() == 1
    owner.dream("b")
    assert owner.post("dreams", {"connection": "a"}).status_code == 200
    outsider.dream("c")


def test_the_rate_limit_names_itself(owner, settings):
    settings.REGISTRY_WRITES_PER_MINUTE = 2
    # Five, since a minute may end between them.
    replies = [owner.post("dreams", {"connection": "a"}) for _ in range(5)]
    refused = next(reply for reply in replies if reply.status_code == 429)
    assert "2 requests a minute" in refused.json()["detail"]
    assert 0 < int(refused["Retry-After"]) <= 60


def test_the_real_ideas_register(owner, shared_data):
    lines = (shared_data / "ideas" / "si2024.jsonl").read_text().splitlines()
    texts = ("title", "connection", "mechanism", "testable_implication")
    ideas = [{name: json.loads(line)[name] for name in texts} for line in lines]
    assert (
        len({dream["id"] for dream in owner.post("runs", {"dreams": ideas}).json()["dreams"]})
        == 345
    )


def test_a_seal_is_a_repeat_by_its_key_or_by_its_hash(owner):
    def send(body, key):
        return owner.post("dreams", {"sealed": {"body_sha256": body * 64, "repeat_key": key * 64}})

    first = send("a", "1").json()
    for again in (send("b", "1"), send("a", "2")):
        assert (again.status_code, again.json()) == (200, first)
    assert send("b", "2").status_code == 201
