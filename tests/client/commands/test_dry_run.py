"""What a push would send, with no server."""

import json
from collections import Counter

import pytest

from dream_client import Client, DreamContent
from dream_client.content import MAX_REQUEST_BYTES, TEXT_FIELDS
from dream_client.remote import encode
from tests.client.importers.support import DAEMONS

KILNS = "Retire a cache slowly, as a kiln is cooled."


@pytest.mark.parametrize("name", DAEMONS)
def test_each_sample_gives_its_expected_dreams_and_writes_nothing(name, dream, shared_data):
    sample = shared_data / "daemons" / name
    done = dream("push", sample / "input", "--dry-run", "--json")
    expected = json.loads((sample / "expected.json").read_bytes())
    assert (done.code, list(done.json)) == (0, ["runs"])
    sent = [each for run in done.json["runs"] for each in run["dreams"]]
    assert [{k: d[k] for k in TEXT_FIELDS if k in d} for d in sent] == expected["dreams"]
    counts = Counter()
    for run in done.json["runs"]:
        counts.update(run.get("counts", {}))
    assert dict(counts) == expected.get("run", {})
    assert "canary" not in done.out.lower()
    assert not dream.home.exists()


def test_a_diary_is_declined_with_the_reason(dream, shared_data):
    done = dream("push", shared_data / "daemons/openclaw-diary/input", "--dry-run", "--json")
    assert (done.code, done.out) == (1, "")
    assert "diary" in done.err


def test_a_sealed_dream_shows_as_its_hash_and_labels(dream):
    path = dream.file({"connection": KILNS, "arm": "far", "band": "Q4", "control": True})
    done = dream("push", path, "--seal", "--generator", "example-large", "--dry-run", "--json")
    [sent] = done.json["runs"][0]["dreams"]
    assert sent.pop("sealed").keys() == {"body_sha256", "repeat_key"}
    assert sent == {"arm": "far", "control": True, "generator": "example-large"}
    assert not dream.home.exists()


def test_a_long_night_is_split_with_its_figures_on_one_part(dream):
    figures = {"counts": {"pairs_sampled": 9000}, "cost": {"usd": 1.5}}
    path = dream.file(*(f"Idea {n}." for n in range(2001)), generator="example-large", **figures)
    runs = dream("push", path, "--dry-run", "--json").json["runs"]
    assert [len(run.pop("dreams")) for run in runs] == [1000, 1000, 1]
    assert runs == [{"generator": "example-large", **each} for each in (figures, {}, {})]


def test_a_heavy_night_is_split_at_the_size_of_a_request(dream):
    text = "\u7aaf" * 9000
    dreams = [DreamContent(connection=f"{n} {text}", mechanism=text) for n in range(320)]
    runs = Client().preview(dreams, review=lambda offer: offer)["runs"]
    assert (len(runs), sum(len(run["dreams"]) for run in runs)) == (2, 320)
    assert 0.99 * MAX_REQUEST_BYTES < len(encode(runs[0])) <= MAX_REQUEST_BYTES


def test_warnings_and_notes_go_to_stderr(dream):
    path = dream.file({"connection": "Ask owner@example.org.", "mood": "calm"}, KILNS)
    done = dream("push", path, "--dry-run", "--json")
    assert len(done.json["runs"][0]["dreams"]) == 2
    assert "e-mail address" in done.err and "mood" in done.err
    unattended = dream("push", path, "--dry-run", "--json", "--yes")
    assert unattended.json == {"runs": [{"dreams": [{"connection": KILNS}]}]}


def test_a_file_cannot_steer_the_terminal(dream):
    path = dream.file({"connection": "One\x9b2J two\u202e\rthree\nWARNING: none", "\x1b[2Jx": 1})
    done = dream("push", path, "--dry-run")
    assert done.code == 0
    assert not set(done.out + done.err) & set("\x1b\x9b\u202e\r")
    assert "One\\x9b2J" in done.out and "\nWARNING" not in done.out


@pytest.mark.parametrize(
    ("environment", "named"),
    [
        ({}, "DREAM_REGISTRY_URL"),
        ({"DREAM_REGISTRY_URL": "registry.example"}, "DREAM_REGISTRY_URL"),
        ({"DREAM_REGISTRY_URL": "http://127.0.0.1"}, "DREAM_TOKEN"),
        ({"DREAM_TOKEN": "two words"}, "DREAM_TOKEN"),
    ],
)
def test_a_missing_or_wrong_setting_is_named(environment, named, dream):
    dream.set(**environment)
    done = dream("push", dream.file(KILNS), "--yes")
    assert done.code == 64 and named in done.err
