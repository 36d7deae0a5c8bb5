"""From reviews to a labelled set and to thresholds; and `evaluate`, with and without a judge."""

import json
import os
import subprocess
import sys

import pytest
from django.core.management import CommandError

from matching.engine.texts import Article
from matching.judge.trial import Trial
from matching.review.queue import Reviewer
from registry.operations.redaction import redact
from tests.matching.examples import ANTS, BONE, ON_CACHES, RESTATES_ANTS, RESTATES_BONE
from tests.matching.world import candidate_text, figures, logged, review


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def labelled(tmp_path):
    texts = {"restated": RESTATES_ANTS, "near": candidate_text(), "loose": ON_CACHES}
    files = {
        "dreams": [{"id": "ants", **ANTS}],
        "papers": [{"id": key, **vars(Article(*text))} for key, text in texts.items()],
        "labels": [
            {
                "dream": "ants",
                "paper": key,
                "label": "same_topic" if key == "loose" else "same_idea",
            }
            for key in texts
        ],
    }
    for name, rows in files.items():
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path


@pytest.mark.slow
def test_evaluate_needs_no_database_without_a_judge(labelled):
    scores = labelled / "scores.jsonl"
    ran = subprocess.run(
        [sys.executable, "manage.py", "evaluate", labelled, "--json", "--scores", scores],
        env=os.environ
        | {"DATABASE_URL": f"postgres:///none?host={labelled}"}
        | {"DJANGO_SETTINGS_MODULE": "registry.settings"},
        capture_output=True,
        text=True,
    )
    assert "Assessing" in ran.stderr and json.loads(ran.stdout)["judge"] is None
    assert [line["same_idea"] for line in read(scores)] == [True, False, False]


def test_evaluate_puts_the_candidates_to_the_judge(labelled, judge, settings):
    settings.JUDGE_PRICE_IN = 1
    judge.says(same_mechanism=True)
    trial = figures("evaluate", labelled, "--scores", labelled / "scores.jsonl")["judge"]
    assert [line["same_idea"] for line in read(labelled / "scores.jsonl")] == [True, True, False]
    assert (trial["precision"]["value"], trial["recall"]["of"], trial["undecided"]) == (1, 1, 0)
    assert (trial["finding"], trial["usd"]) == ("too few to tell", 0.003)
    assert figures("evaluate", labelled)["judge"]["calls"] == 0
    assert not logged("protocol")


def test_evaluate_fails_plainly(labelled, judge):
    judge.override = lambda request: (401, "")
    for arguments, message in [
        ([labelled], "HTTP 401"),
        ([labelled / "nowhere"], "dreams.jsonl"),
        ([labelled, "--scores", labelled / "nowhere" / "file"], "cannot be written"),
    ]:
        with pytest.raises(CommandError, match=message):
            figures("evaluate", *arguments)


@pytest.mark.parametrize(
    ("found", "undecided", "accepted", "rejected", "finding"),
    [
        (28, 7, 2, 100, "good enough"),
        (35, 0, 0, 5, "too few to tell"),
        (5, 0, 0, 100, "too few to tell"),
        (35, 0, 60, 40, "not good enough"),
        (4, 31, 0, 100, "not good enough"),
    ],
)
def test_the_rule_for_a_judge(found, undecided, accepted, rejected, finding):
    truths = [True] * (found + undecided) + [False] * (accepted + rejected)
    answers = [True] * found + [None] * undecided + [True] * accepted + [False] * rejected
    assert Trial(None, truths, answers).finding == finding


def test_reviews_export_with_who_gave_them_and_without_redacted_text(
    world, reviewer, judge, tmp_path
):
    with pytest.raises(CommandError, match="nothing to export"):
        figures("export_reviews", tmp_path / "empty")
    dream, owner = world.dream(), Reviewer(world.owner.user)
    by_model = world.candidate(1, dream)
    hit, loose, removed = (
        world.matched(text, 2, dream) for text in (RESTATES_ANTS, ON_CACHES, RESTATES_ANTS)
    )
    review(hit, owner, same_mechanism=False)
    review(hit, Reviewer(None, invited=True))
    review(loose, owner, same_mechanism=False)
    redact(review(removed, reviewer).entry.public_id, "legal")
    bone = world.matched(RESTATES_BONE, 3, world.dream(BONE))
    review(bone, reviewer)
    redact(bone.dream.public_id, "legal")

    figures("export_reviews", tmp_path / "people")
    assert [
        (row["paper"], row["label"], row["labelled_by"])
        for row in read(tmp_path / "people" / "labels.jsonl")
    ] == [
        (f"{hit.paper.arxiv_id}v1", "same_idea", "guest"),
        (f"{loose.paper.arxiv_id}v1", "same_topic", "owner"),
    ]
    assert figures("evaluate", tmp_path / "people")["pairs"] == 2
    with pytest.raises(CommandError, match="new folder"):
        figures("export_reviews", tmp_path / "people")
    figures("export_reviews", tmp_path / "all", "--with-models")
    first = read(tmp_path / "all" / "labels.jsonl")[0]
    assert (first["paper"], first["labelled_by"]) == (f"{by_model.paper.arxiv_id}v1", "model")
    assert "model-labelled" in (tmp_path / "all" / "SOURCE.md").read_text()
