"""The demo promises a page of every kind, so its examples must keep their grades."""

import json
from itertools import combinations, product
from pathlib import Path

from matching.engine.duplicates import is_near_duplicate
from matching.engine.embedding import load_embedder
from matching.engine.local import LocalMatcher
from matching.engine.texts import Article, Idea

MATCHER = LocalMatcher(load_embedder())
EXAMPLES = json.loads(
    (Path(__file__).parents[3] / "registry/operations/demo_examples.json").read_bytes()
)
IDEAS = {
    row["key"]: Idea(row["connection"], row["title"], row["mechanism"], row["testable_implication"])
    for row in EXAMPLES["dreams"]
}


def test_the_examples_give_every_grade():
    rows = list(product(EXAMPLES["dreams"], EXAMPLES["papers"]))
    pairs = [
        (IDEAS[dream["key"]], Article(paper["title"], paper["abstract"])) for dream, paper in rows
    ]
    found = {}
    for (dream, paper), assessment in zip(rows, MATCHER.assess(pairs), strict=True):
        kind = assessment.grade
        if "{{" + dream["key"] + "}}" in paper["abstract"]:
            kind = "cited"
        elif kind == "same_idea":
            kind = "later" if paper["days_ago"] < dream["days_ago"] else "earlier"
        found.setdefault(kind, []).append(dream["key"])
    assert found["later"] == [
        "cable-tsunami",
        "piezo-separator",
        "betting-model",
        "cable-tsunami-again",
        "canary",
        "alibi",
        "hesitation",
    ]
    assert found["earlier"] == ["beaver-firebreaks", "seed-pools", "triage"]
    assert found["cited"] == ["immune-compiler"]
    assert set(found["candidate"]) >= {"verb-cache", "tardigrade-vaccine", "clinic-deposits"}
    assert found["same_topic"]
    assert found["unrelated"].count("vague") == len(EXAMPLES["papers"])


def test_one_example_repeats_another():
    vectors = dict(zip(IDEAS, MATCHER.idea_vectors(list(IDEAS.values())), strict=True))
    repeats = [
        (a, b)
        for a, b in combinations(IDEAS, 2)
        if is_near_duplicate(IDEAS[a], IDEAS[b], float(vectors[a] @ vectors[b]))
    ]
    assert repeats == [("cable-tsunami", "cable-tsunami-again")]
