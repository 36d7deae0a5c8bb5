"""Samples of the real labelled sets. `manage.py evaluate` measures the whole of each."""

import json
from pathlib import Path

import numpy as np
import pytest

from matching.engine.duplicates import is_near_duplicate
from matching.engine.embedding import load_embedder
from matching.engine.labelled import read_labelled_set
from matching.engine.local import LocalMatcher
from matching.engine.measures import auc
from matching.engine.texts import Idea

DATA = Path(__file__).resolve().parents[4] / "shared" / "data"
MATCHER = LocalMatcher(load_embedder())

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")


def assess(labelled, labels):
    return MATCHER.assess([(labelled.ideas[x.dream], labelled.articles[x.paper]) for x in labels])


@pytest.mark.slow
def test_real_ideas_rank_above_their_neighbours_and_no_neighbour_is_marked():
    labelled = read_labelled_set(DATA / "truth" / "arxiv-ideas")
    same = [each for each in labelled.labels if each.label == "same_idea"]
    others = [each for each in labelled.labels if each.label != "same_idea"][::40]
    found = assess(labelled, same + others)
    positive = np.arange(len(found)) < len(same)
    scores = np.array([each.score for each in found])
    cosines = np.array([each.evidence["cosine"] for each in found])
    assert auc(scores, positive) > max(0.75, auc(cosines, positive))
    assert all(each.grade != "same_idea" for each in found[len(same) :])


def test_contradicted_claims_are_not_marked():
    labelled = read_labelled_set(DATA / "truth" / "scifact")
    contradicted = [each for each in labelled.labels if each.label == "contradicts"]
    # Only the longest claims have enough words to be marked at all.
    longest = sorted(contradicted, key=lambda each: -len(labelled.ideas[each.dream].text))[:30]
    assert all(each.grade != "same_idea" for each in assess(labelled, longest))


def test_few_of_one_generators_ideas_on_one_topic_are_duplicates():
    rows = map(json.loads, (DATA / "ideas" / "si2024.jsonl").read_text().splitlines()[:35])
    ideas = [
        Idea(x["connection"], x["title"], x["mechanism"], x["testable_implication"]) for x in rows
    ]
    vectors = MATCHER.idea_vectors(ideas)
    cosines = vectors @ vectors.T
    close = [(a, b) for a, b in np.argwhere(cosines > 0.7) if a < b]
    repeats = [(a, b) for a, b in close if is_near_duplicate(ideas[a], ideas[b], cosines[a, b])]
    assert len(close) > 30
    assert len(repeats) <= 3
