"""Whatever goes wrong on the way, nothing is lost and nothing is registered twice."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from accounts.models import Allowance
from dream_client import Client
from dreams.models import Dream, Run
from tests.standins.server import StandIn
from timestamps.publishing import checkpoint

KILNS = "Retire a cache slowly, as a kiln is cooled."
BUSES = "Bus bunching and clumped code reviews have one cause."
COUNTS = {"pairs_sampled": 60}


def stored():
    counted = [run for run in Run.objects.all() if "counts" in run.details]
    return Dream.objects.count(), len(counted)


@pytest.mark.parametrize("options", [[], ["--seal"]])
@pytest.mark.parametrize("reply", [(502, "Bad gateway"), (201, '{"id": "ru')])
def test_a_lost_reply_is_replayed_under_the_same_key(reply, options, dream, registry):
    registry.on("/runs", lambda request: registry.answer(request) and reply)
    path = dream.file(KILNS, counts=COUNTS)
    done = dream("push", path, "--yes", *options)
    assert done.code == 1 and "1 run kept on disk" in done.out
    registry.override = None
    [dream_id] = dream.push(path)
    first, second = registry.posts
    assert first.body == second.body
    assert first.headers["Idempotency-Key"] == second.headers["Idempotency-Key"]
    assert stored() == (1, 1) and dream.receipt(dream_id).exists()


@pytest.mark.parametrize("status", [429, 503])
def test_a_short_wait_is_sat_out_and_a_long_one_left(status, dream, registry):
    waits = iter(["0", "3600"])
    registry.on("/runs", lambda _: (status, "", {"Retry-After": next(waits)}))
    assert dream("push", dream.file(KILNS, counts=COUNTS), "--yes").code == 1
    assert len(registry.posts) == 2
    registry.override = None
    assert len(dream.push(dream.file(BUSES))) == 2
    assert stored() == (2, 1)


@pytest.mark.parametrize("account_is_known", [True, False])
def test_a_night_survives_a_registry_that_is_down(account_is_known, dream, registry):
    if account_is_known:
        dream("status")
    registry.override = lambda _: (503, "Down")
    path = dream.file(KILNS, {"connection": BUSES, "seal": True}, counts=COUNTS)
    for _ in range(2):
        done = dream("push", path, "--yes", "--json")
        assert (done.code, done.json["pending_runs"]) == (1, 1)
    registry.override = None
    # The daemon has overwritten its file by now.
    assert len(dream.push(dream.file("The next night's idea."))) == 3
    assert stored() == (3, 1) and BUSES not in registry.all_sent


def test_a_closed_port_is_an_outage(dream):
    with StandIn() as gone:
        dream.set(DREAM_REGISTRY_URL=gone.url, DREAM_TOKEN="dream_any")
    done = dream("push", dream.file(KILNS), "--yes")
    assert done.code == 1 and "could not be reached" in done.err
    foretold = dream("push", dream.file(BUSES), "--dry-run", "--json").json["runs"]
    assert [run["dreams"] for run in foretold] == [[{"connection": KILNS}], [{"connection": BUSES}]]


def test_a_run_above_the_quota_is_split_and_the_rest_waits(dream, registry, settings):
    settings.REGISTRY_DAILY_QUOTA = 3
    path = dream.file(*(f"Idea {n}." for n in range(4)), counts=COUNTS)
    done = dream("push", path, "--yes")
    assert done.code == 1 and "daily quota" in done.err
    assert stored() == (2, 1)
    dream("push", dream.file("A small night.", name="small.json"), "--yes")
    assert stored() == (3, 1)
    Allowance.objects.all().delete()
    dream.push(path)
    assert stored() == (5, 1)


def test_a_refused_dream_is_saved_and_blocks_no_other(dream, registry):
    orphan = {"connection": BUSES, "parents": ["drm" + "a" * 13]}
    done = dream("push", dream.file(orphan, KILNS, counts=COUNTS), "--yes")
    assert done.code == 1 and "there is no dream" in done.err
    assert stored() == (1, 1)
    assert len(dream.push(dream.file("A later idea."))) == 1
    [saved] = dream.home.rglob("refused/*.json")
    saved.write_text(saved.read_text().replace("drm" + "a" * 13, Dream.objects.first().public_id))
    dream.push(saved)
    assert Dream.objects.filter(connection=BUSES).exists()


def test_a_run_refused_whole_is_offered_again_with_its_counts(dream, registry):
    registry.on("/runs", lambda _: (422, json.dumps({"detail": "No.\x1b[2J"})))
    path = dream.file(KILNS, BUSES, counts=COUNTS)
    done = dream("push", path, "--yes", "--seal")
    assert done.code == 1 and "No.\\x1b[2J" in done.err
    registry.override = None
    dream.push(path)
    assert stored() == (2, 1) and KILNS not in registry.all_sent


def test_a_late_receipt_is_left_to_status(dream, registry):
    registry.checkpoints = False
    done = dream("push", dream.file(KILNS), "--yes", "--wait", "0")
    assert done.code == 0 and "1 receipt not here yet" in done.out
    assert dream("verify", Dream.objects.get().public_id).code == 2
    assert dream("status", "--json").json["dreams"][0]["receipt"] is None
    checkpoint()
    [listed] = dream("status", "--json").json["dreams"]
    assert (listed["proof"], listed["receipt"]) == ("pending", str(dream.receipt(listed["id"])))


def test_a_push_waits_for_the_checkpoint(dream, registry):
    replies = iter([(404, "", {"Retry-After": "5"})])
    registry.on(".receipt.json", lambda _: next(replies, None))
    assert dream("push", dream.file(KILNS), "--yes", "--json").json["receipts"] == 1


def test_a_receipt_for_another_text_is_not_accepted(dream, registry):
    def tampered(request):
        request.body = request.body.replace(b"kiln", b"oven")
        return registry.answer(request)

    registry.on("/runs", tampered)
    done = dream("push", dream.file(KILNS), "--yes")
    assert done.code == 1 and "another text than was sent" in done.err
    assert dream("status").code == 1
    assert not list(dream.home.rglob("*.receipt.json"))


def test_a_dream_that_the_registry_lost_is_sent_again(dream, registry):
    link = {"id": "drm" + "a" * 13, "body_sha256": "0" * 64}
    registry.on("/runs", lambda _: (201, json.dumps({"id": "run" + "a" * 13, "dreams": [link]})))
    assert "has lost" in dream("push", dream.file(KILNS), "--yes").err
    registry.override = None
    assert dream.push(dream.file(KILNS)) == [Dream.objects.get().public_id]


def test_two_pushes_at_once_send_a_night_once(dream, registry):
    path = dream.file(KILNS, counts=COUNTS)
    with ThreadPoolExecutor(2) as pool:
        reports = list(pool.map(lambda _: Client().push(path, seal=True), range(2)))
    assert sorted(report.runs for report in reports) == [0, 1]
    assert len(registry.posts) == 1


def test_a_wrong_token_is_named(dream, registry):
    dream.set(DREAM_TOKEN="dream_wrong")
    done = dream("push", dream.file(KILNS), "--yes")
    assert done.code == 1 and "unknown or revoked" in done.err
