"""What is sent, what is held back, and that nothing is sent twice."""

import json
import shutil

import pytest

from accounts.tokens import create_token
from dream_client import Client, DreamContent
from dream_client.importers import Draft, Export, Night
from dreams.models import Dream, Rating, Run
from registry.operations.redaction import redact
from tests.client.importers.support import DAEMONS, copy_sample, expected
from timestamps.publishing import checkpoint

KILNS = "Retire a cache slowly, as a kiln is cooled."
BUSES = "Bus bunching and clumped code reviews have one cause."
COUNTS = {"pairs_sampled": 60, "critic_kills": 18}


def connections():
    return list(Dream.objects.order_by("pk").values_list("connection", flat=True))


def counted_runs():
    return [run.details["counts"] for run in Run.objects.all() if "counts" in run.details]


def test_every_sample_is_registered_once_and_nothing_private_is_sent(dream, registry, shared_data):
    for name in DAEMONS:
        path = shared_data / "daemons" / name / "input"
        foretold = dream("push", path, "--dry-run", "--json", "--verdicts").json["runs"]
        before = len(registry.runs)
        assert len(dream.push(path, "--verdicts")) == len(expected(name)["dreams"])
        assert registry.runs[before:] == foretold
        posts = len(registry.posts)
        assert dream.push(path, "--verdicts") == []
        assert len(registry.posts) == posts
    assert "canary" not in registry.all_sent.lower()
    assert len(list(dream.home.rglob("*.receipt.json"))) == Dream.objects.count()


def test_the_real_idea_files_push_as_they_are(dream, registry, shared_data):
    registry.checkpoints = False
    paths = sorted((shared_data / "ideas").glob("*.jsonl"))
    assert len(paths) == 3
    for path in paths:
        rows = [json.loads(line) for line in path.read_bytes().splitlines()]
        ids = dream.push(path, "--wait", "0")
        assert len(set(ids)) == len(rows)
        assert Dream.objects.get(public_id=ids[-1]).details["source_id"] == rows[-1]["id"]


def test_a_grown_night_sends_its_new_dream_without_its_counts(dream, registry, owner):
    dream.push(dream.file(KILNS, id="night-1", counts=COUNTS))
    dream.set(DREAM_TOKEN=create_token(owner.user))
    path = dream.file(KILNS, BUSES, id="night-1", counts=COUNTS)
    dream.push(path)
    assert registry.runs[1:] == [{"dreams": [{"connection": BUSES}]}]
    assert dream("push", path, "--dry-run", "--json").json == {"runs": []}


def test_a_lost_home_sends_no_count_twice(dream, registry):
    path = dream.file(KILNS, id="night-1", counts=COUNTS)
    first = dream.push(path)
    shutil.rmtree(dream.home)
    assert dream.push(path) == first
    shutil.rmtree(dream.home)
    assert dream.push(dream.file(KILNS, BUSES, id="night-1", counts=COUNTS))[0] == first[0]
    assert (connections(), counted_runs()) == ([KILNS, BUSES], [COUNTS])
    assert dream.receipt(first[0]).exists()


def test_each_account_has_its_own_state(dream, registry, outsider):
    first = dream.push(dream.file(KILNS))
    dream.set(DREAM_TOKEN=outsider.token)
    assert dream.push(dream.file(KILNS)) not in ([], first)


def test_an_empty_night_is_a_run(dream, registry):
    for _ in range(2):
        dream.push(dream.file(id="quiet", counts=COUNTS))
    assert registry.runs == [{"dreams": [], "counts": COUNTS}]


def test_a_dream_is_known_by_its_importers_key(dream, registry, monkeypatch):
    for text in (KILNS, BUSES):
        export = Export("any", [Night("n", [Draft(DreamContent(connection=text), key="idea-1")])])
        monkeypatch.setattr("dream_client.offer.read_path", lambda path, export=export: export)
        dream.push("anywhere")
    assert connections() == [KILNS]


def test_unattended_a_dream_with_a_warning_is_held_back_and_named(dream, registry):
    risky = "Queues are rivers, says owner@example.org of them."
    path = dream.file(KILNS, risky, {"connection": f"Sealed: {risky}", "seal": True})
    done = dream("push", path, "--yes")
    assert done.code == 0
    assert 'Held back: dream 2, "Queues are rivers, says..."' in done.err
    assert "example.org" not in done.out + done.err + registry.all_sent
    assert Dream.objects.count() == 2
    assert dream("push", path, typed="y\n").code == 0
    assert connections()[-1] == risky


def test_a_warning_in_a_runs_details_holds_back_only_those(dream, registry):
    path = dream.file({"connection": KILNS, "generator": "small"}, generator="/home/someone/model")
    done = dream("push", path, "--yes")
    assert "home path in generator" in done.err
    assert registry.runs == [{"dreams": [{"connection": KILNS, "generator": "small"}]}]


@pytest.mark.parametrize(
    ("typed", "taken", "code"),
    [
        ("n\nwhat?\nY\nn\n", [1], 0),
        ("n\nall\n", [1, 2], 0),
        ("y\nnone\n", [0], 0),
        ("none\n", [], 0),
        ("y\nq\n", [], 1),
        ("y\ny\n", [], 1),
    ],
)
def test_the_owner_takes_or_leaves_each_dream(typed, taken, code, dream, registry):
    texts = [KILNS, BUSES, "A third idea."]
    done = dream("push", dream.file(*texts, counts=COUNTS), typed=typed)
    assert done.code == code
    assert all(f"connection: {text}" in done.out for text in texts)
    assert connections() == [texts[at] for at in taken]
    assert len(registry.posts) == bool(taken)


def test_ticks_are_sent_on_request_also_for_registered_dreams(dream, registry, shared_data):
    folder = copy_sample("daydreamd-morning", dream.folder / "sample")
    ids = dream.push(folder)
    assert not Rating.objects.exists()
    foretold = dream("push", folder, "--verdicts", "--dry-run", "--json").json
    assert foretold["runs"] == [] and foretold["ratings"]
    dream.push(folder, "--verdicts")
    assert foretold["ratings"] == [
        {"id": rating.dream.public_id, "useful": rating.useful, "known": rating.known}
        for rating in Rating.objects.order_by("pk")
    ]
    assert foretold["ratings"][0]["id"] in ids


def test_a_redacted_dream_is_not_sent_again(dream, registry):
    path = dream.file(KILNS)
    [dream_id] = dream.push(path)
    redact(dream_id, "A court order.")
    checkpoint()
    assert dream.push(path) == []
    shutil.rmtree(dream.home)
    assert dream.push(path) == [dream_id]
    assert dream("push", path, "--yes", "--json").json["awaiting_receipt"] == 0
    assert connections() == [""]


def test_withdraw_and_rate(dream, registry, outsider):
    [dream_id] = dream.push(dream.file(KILNS))
    assert dream("rate", dream_id, "no").code == 1
    assert dream("rate", dream_id, "no", "--known").code == 0
    assert dream("withdraw", dream_id, "--reason", "See /home/someone/notes").code == 1
    assert dream("withdraw", dream_id, "--reason", "It was known.").code == 0
    assert Dream.objects.get().withdrawal_reason == "It was known."
    assert (Rating.objects.get().useful, Rating.objects.get().known) == (False, True)
    assert "(withdrawn)" in dream("status").out
    dream.set(DREAM_TOKEN=outsider.token)
    assert "403" in dream("rate", dream_id, "yes").err
    assert dream("rate", "../me", "yes").code == 64


def test_the_python_api(dream, registry, owner):
    client = Client(registry.url + "/", owner.token, dream.folder / "other-home")
    report = client.push([DreamContent(connection=KILNS)], seal=True)
    [pushed] = report.dreams
    assert (pushed.sealed, report.receipts, report.problems) == (True, 1, [])
    assert client.reveal(pushed.id).connection == KILNS
    assert client.verify(pushed.id).status == "pending"
    assert [(each.id, each.sealed) for each in client.status().dreams] == [(pushed.id, False)]
    assert not dream.home.exists()
