import json
import shutil

import pytest

from dream_client.notes import SignerKey
from timestamps.anchoring import anchor
from timestamps.publishing import checkpoint

KILNS = "Retire a cache slowly, as a kiln is cooled."
CODES = {"valid": 0, "invalid": 1, "pending": 2, "unchecked": 3}
READ_AS = {"malformed": "invalid", "unknown": "unchecked", "no_header": "unchecked"}
UNKNOWN = "drm" + "a" * 13


def take_down(registry):
    registry.override = lambda _: (502, "Bad gateway")


@pytest.fixture
def stamped(dream, registry, mine):
    """A dream whose kept receipt holds the calendars' promises."""
    [dream_id] = dream.push(dream.file(KILNS))
    anchor()
    assert dream("verify", dream_id).code == 2
    return dream_id


def test_every_real_proof_gets_its_status(dream, shared_data):
    dream.set(BITCOIN_NETWORK="mainnet")
    proofs = shared_data / "timestamps" / "proofs"
    cases = json.loads((proofs / "expected.json").read_bytes())
    assert {case["file"] for case in cases} == {
        path.relative_to(proofs).as_posix() for path in proofs.rglob("*.ots")
    }
    for case in cases:
        beside = case["file"] == case["target"] + ".ots"
        file = [] if beside else ["--file", proofs / case["target"]]
        done = dream(
            "verify", proofs / case["file"], *file, "--headers", proofs / "headers.json", "--json"
        )
        status = READ_AS.get(case["status"], case["status"])
        assert (done.json["status"], done.code) == (status, CODES[status]), case
        assert (done.json["height"], done.json["time"]) == (case["height"], case["time"]), case
    assert not dream.home.exists()


def test_wrong_usage_is_never_a_verdict(dream, shared_data, monkeypatch):
    proof = shared_data / "timestamps/proofs/hello-world.txt.ots"
    monkeypatch.chdir(dream.folder)
    shutil.copyfile(proof, "alone.ots")
    (dream.folder / "list.json").write_text("[]")
    for arguments in (
        [],
        ["missing.json"],
        ["alone.ots"],
        [proof, "--fast"],
        [proof, "--file", "missing"],
        [proof, "--headers", "missing"],
        [proof, "--headers", "list.json"],
        [UNKNOWN, "--key", "nonsense"],
    ):
        done = dream("verify", *arguments)
        assert (done.code, done.out) == (64, ""), arguments
    assert dream("verify", "list.json").code == 1


def test_an_id_becomes_valid_and_then_needs_nothing(dream, registry, stamped, mine, chain):
    mine()
    done = dream("verify", stamped.upper())
    assert done.code == 0 and "regtest" in done.out
    calls = len(registry.requests) + len(chain.requests)
    headers = chain.headers_file(dream.folder / "headers.json")
    for target in (stamped, dream.receipt(stamped)):
        assert dream("verify", target, "--headers", headers).code == 0
    assert len(registry.requests) + len(chain.requests) == calls


def test_a_receipt_verifies_with_the_registry_gone(dream, registry, stamped, mine):
    copy = shutil.copyfile(dream.receipt(stamped), dream.folder / "copy.json")
    before = copy.read_bytes()
    take_down(registry)
    assert dream("verify", copy).code == 2
    mine(registry_notices=False)
    assert dream("verify", copy).code == 0
    assert copy.read_bytes() == dream.receipt(stamped).read_bytes() == before
    listed = dream("status", "--json").json
    assert (listed["reachable"], listed["dreams"][0]["proof"]) == (False, "valid")
    dream.set(DREAM_REGISTRY_URL="", OTS_UPGRADE_HOSTS="calendar.example")
    assert dream("verify", stamped).code == 0


def test_a_pending_proof_is_upgraded_only_from_allowed_calendars(
    dream, stamped, mine, client, calendars
):
    body, proof = dream.folder / "body", dream.folder / "body.ots"
    body.write_bytes(client.get(f"/dreams/{stamped}.json").content)
    proof.write_bytes(before := client.get(f"/dreams/{stamped}.json.ots").content)
    mine(registry_notices=False)
    assert dream("verify", proof).code == 0 and proof.read_bytes() == before
    calls = len(calendars[0].requests)
    dream.set(OTS_UPGRADE_HOSTS=calendars[1].url)
    assert dream("verify", proof).code == 2
    assert len(calendars[0].requests) == calls


def test_with_headers_only_an_id_may_ask_the_registry(
    dream, registry, stamped, mine, chain, calendars
):
    mine()
    headers = chain.headers_file(dream.folder / "headers.json")
    calls = [len(each.requests) for each in (chain, *calendars, registry)]
    assert dream("verify", dream.receipt(stamped), "--headers", headers).code == 2
    assert len(registry.requests) == calls.pop()
    assert dream("verify", stamped, "--headers", headers).code == 0
    assert [len(each.requests) for each in (chain, *calendars)] == calls


def test_a_worse_receipt_is_not_kept(dream, registry, stamped, mine):
    before = dream.receipt(stamped).read_bytes()
    for change in ({"ots": None}, {"body": "{}"}):
        registry.rewrite(".receipt.json", lambda fields, change=change: fields.update(change))
        assert dream("verify", stamped).code == 2
    registry.override = None
    mine()
    dream.set(BITCOIN_HEADERS_URL="")
    assert dream("verify", stamped).code == 3
    assert dream.receipt(stamped).read_bytes() == before


def test_an_address_in_a_receipt_is_not_called(dream, registry, stamped):
    dream.set(DREAM_REGISTRY_URL="")
    calls = len(registry.requests)
    assert dream("verify", dream.receipt(stamped)).code == 2
    assert len(registry.requests) == calls


def test_an_id_without_a_receipt(dream, registry, owner, client):
    assert dream("verify", UNKNOWN).code == 3
    other = owner.dream()["id"]
    checkpoint()
    receipt = client.get(f"/dreams/{other}.receipt.json").content
    registry.on(".receipt.json", lambda _: (200, receipt))
    assert dream("verify", UNKNOWN).code == 1
    take_down(registry)
    assert dream("verify", other).code == 3
    assert not any("Authorization" in request.headers for request in registry.requests)


def test_a_key_or_a_file_can_be_insisted_on(dream, stamped, client):
    key = client.get("/log/key").content.decode()
    assert dream("verify", stamped, "--key", key).code == 2
    stranger = SignerKey(key.partition("+")[0]).verifier
    assert dream("verify", stamped, "--key", stranger).code == 1
    body = dream.folder / "body.json"
    body.write_bytes(client.get(f"/dreams/{stamped}.json").content)
    assert dream("verify", stamped, "--file", body).code == 2
    assert dream("verify", stamped, "--file", dream.file("Another text.")).code == 1


def test_status_lists_every_page(dream, registry, owner):
    owner.post("runs", {"dreams": [{"connection": f"Idea {n}."} for n in range(101)]})
    listed = dream("status", "--json").json["dreams"]
    assert [each["title"] for each in listed] == [f"Idea {n}." for n in range(101)]


def test_status_proves_a_dream_once_and_shows_its_hits(dream, registry, stamped, mine, chain):
    mine()
    [listed] = dream("status", "--json").json["dreams"]
    assert listed["proven_time"] == dream("verify", stamped, "--json").json["proven_time"]
    hit = {"paper": "2601.00001", "paper_title": "Slow\x1b[2J caches", "lead_days": 12}
    hit |= {"outcome": "independent_discovery", "basis": "machine", "provisional": True}
    verdicts = [{**hit, "hit": True}, {**hit, "hit": False}]
    registry.rewrite("/v1/dreams", lambda page: page["items"][0].update(verdicts=verdicts))
    calls = len(chain.requests)
    shown = dream("status").out
    assert f"existed by {listed['proven_time']}" in shown and "regtest" in shown
    assert shown.count("provisional), 12 days later: Slow\\x1b[2J caches") == 1
    assert len(chain.requests) == calls
