import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from dream_client import ots
from tests.client.proofs.support import MemoryLog
from timestamps.anchoring import anchor
from timestamps.publishing import checkpoint

pytestmark = pytest.mark.django_db
ALL_STEPS = ["Text", "Leaf", "Root", "Block", "Date"]


def outcome(response):
    assert response.status_code == 200
    heading = re.search(r'<section class="card">\s*<h2>(\w+)', response.text)[1]
    return heading, re.findall(r"<li><strong>(\w+)</strong>", response.text)


@pytest.fixture
def upload(client):
    def post(files):
        uploads = [SimpleUploadedFile(name, data) for name, data in files.items()]
        return client.post("/verify/", {"files": uploads})

    return post


@pytest.fixture
def anchored(owner, client, chain, calendars):
    id = owner.dream()["id"]
    checkpoint()
    anchor()
    calendars[0].commit(chain)
    anchor()
    ends = ("json", "json.ots", "receipt.json")
    return id, *(client.get(f"/dreams/{id}.{end}").content for end in ends)


def test_the_page_says_whose_word_it_is_and_how_to_do_without(client):
    page = client.get("/verify/").text
    for words in ("registry's own word", "opentimestamps.org", "dream verify", "ots verify"):
        assert words in page


def test_an_id_or_an_address(client, anchored):
    id = anchored[0]
    for asked in (id, f" {id.upper()} ", f"https://example.invalid/dreams/{id}/"):
        response = client.get("/verify/", {"id": asked})
        assert outcome(response) == ("Valid", ALL_STEPS)
    assert f"ots verify {id}.json.ots" in response.text and "Valid (regtest)" in response.text


def test_a_dream_on_its_way_is_pending(client, owner, calendars):
    id = owner.dream()["id"]
    for step in (checkpoint, anchor, anchor):
        assert outcome(client.post("/verify/", {"id": id}))[0] == "Pending"
        step()


def test_a_receipt(upload, anchored):
    id, _, _, receipt = anchored
    response = upload({"receipt.json": receipt})
    assert outcome(response) == ("Valid", ALL_STEPS)
    assert f"/dreams/{id}/" in response.text and "not one of this registry" not in response.text
    assert outcome(upload({"r.json": receipt.replace(b"kilns", b"ovens")})) == ("Invalid", ["Text"])
    assert outcome(upload({"r.json": receipt[:200]}))[0] == "Invalid"


def test_a_file_with_its_proof(upload, anchored):
    _, body, proof, _ = anchored
    assert outcome(upload({"a.json": body, "a.json.ots": proof}))[0] == "Valid"
    assert outcome(upload({"download": proof, "a.json": body}))[0] == "Valid"
    assert outcome(upload({"a.json": body + b"\n", "a.json.ots": proof}))[0] == "Invalid"
    assert outcome(upload({"a.json": b"", "a.json.ots": proof}))[0] == "Invalid"
    assert outcome(upload({"a.json": body, "a.json.ots": proof[:-1]}))[0] == "Invalid"
    assert outcome(upload({"a.json.ots": proof}))[0] == "Could"


def test_another_logs_receipt_is_marked(upload, chain):
    log = MemoryLog(2).sign().anchor()
    chain.mine(log.blocks[1].merkle_root)
    assert outcome(upload({"r.json": log.receipt(0).to_bytes()}))[0] == "Pending"
    for _ in range(5):
        chain.mine()
    response = upload({"r.json": log.receipt(0).to_bytes()})
    assert outcome(response)[0] == "Valid" and "not one of this registry" in response.text


def test_the_explorers_are_neither_named_nor_flooded(settings, upload, chain, monkeypatch):
    monkeypatch.setattr("registry.web.views.verifying._LOOKUPS_A_MINUTE", 1)
    settings.BITCOIN_HEADERS_URLS = [f"{chain.url}/key-of-the-operator"]
    receipt = MemoryLog(1).sign().anchor().receipt(0)
    for _ in range(4):
        response = upload({"a": receipt.body, "a.ots": ots.body_proof(receipt)})
        assert outcome(response)[0] == "Could" and "key-of-the-operator" not in response.text
    # Two, where a minute ends in between.
    assert len(chain.requests) in (1, 2)


def test_junk(client, upload):
    for asked in ("nonsense", "drm" + "a" * 13, "\x00", '"><script>'):
        response = client.get("/verify/", {"id": asked})
        assert response.status_code == 404 and "<script>" not in response.text
    assert client.post("/verify/").status_code == 400
    for files in (
        {"a": b""},
        {"a": b"\xff\x00"},
        {"a": b"1", "b": b"2"},
        {"a.ots": b"", "b.ots": b""},
    ):
        assert upload(files).status_code == 400
    assert outcome(upload({"a.ots": b"<script>" * 20_000}))[0] == "Invalid"
    assert upload({"a.ots": bytes(17 * 2**20)}).status_code == 413
