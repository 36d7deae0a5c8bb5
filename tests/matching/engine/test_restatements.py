"""The restatement rule on invented pairs. A language model wrote and labelled all of them.

`development` was used to set the rule. `fresh` was not: keep it so, or write another.
"""

import json
from functools import cache
from pathlib import Path

from matching.engine.embedding import load_embedder
from matching.engine.local import LocalMatcher
from matching.engine.texts import Article, Idea


@cache
def grades(name, label):
    lines = (Path(__file__).with_name("restatements") / f"{name}.jsonl").read_text().splitlines()
    pairs = [
        (Idea(**row["dream"]), Article(paper["title"], paper["abstract"]))
        for row in map(json.loads, lines)
        for paper in row["papers"]
        if paper["label"] == label
    ]
    return [each.grade for each in LocalMatcher(load_embedder()).assess(pairs)]


def test_most_fresh_restatements_are_marked():
    found = grades("fresh", "same_idea")
    assert len(found) == 50
    assert found.count("same_idea") >= 35  # Measured: 36. int8 differs a little by CPU.


def test_most_fresh_restatements_that_are_missed_go_to_review():
    found = grades("fresh", "same_idea")
    assert found.count("same_idea") + found.count("candidate") >= 45


def test_a_refutation_goes_to_review_and_is_never_marked():
    assert set(grades("development", "contradicts")) == {"candidate"}


def test_another_mechanism_in_the_dreams_own_words_is_seldom_marked():
    found = grades("development", "same_topic")
    assert found.count("same_idea") <= 0.1 * len(found)
