import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from matching.engine.embedding import load_embedder
from matching.engine.evaluation import BadLabelledSet, evaluate
from matching.engine.local import LocalMatcher
from matching.engine.measures import auc, top_quarter

MATCHER = LocalMatcher(load_embedder())
EXAMPLES = Path(__file__).with_name("restatements") / "development.jsonl"


def write_set(folder, only=None):
    files = {"dreams": [], "papers": [], "labels": []}
    for n, line in enumerate(EXAMPLES.read_text().splitlines()[:5]):
        row = json.loads(line)
        files["dreams"].append({"id": f"d{n}", "by": "odd" if n % 2 else "even", **row["dream"]})
        for paper in row["papers"]:
            if only in (None, label := paper["label"]):
                files["papers"].append({"id": f"{label}{n}", **paper})
                files["labels"].append({"dream": f"d{n}", "paper": f"{label}{n}", "label": label})
    for name, rows in files.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return files["labels"]


def test_a_mixed_set_gets_an_auc_beside_the_baselines(tmp_path):
    labels, steps = write_set(tmp_path), []
    report = evaluate(tmp_path, MATCHER, lambda done, total: steps.append((done, total)))
    figures = json.loads(json.dumps(report.figures, allow_nan=False))
    truth = [row["label"] == "same_idea" for row in labels]
    expected = roc_auc_score(truth, [row["score"] for row in report.scores])
    assert figures["auc"]["matcher"]["value"] == pytest.approx(expected, abs=1e-4)
    for scorer in ("matcher", "tfidf", "minilm"):
        low, high = figures["auc"][scorer]["interval"]
        assert low <= figures["auc"][scorer]["value"] <= high
    assert [(row["dream"], row["paper"]) for row in report.scores] == [
        (row["dream"], row["paper"]) for row in labels
    ]
    marked = sum(row["same_idea"] for row in figures["marked"].values())
    assert marked == sum(row["same_idea"] for row in report.scores) > 0
    assert steps[-1] == (len(labels), len(labels))
    assert "TF-IDF" in report.text()
    assert "contradicts" in report.text()


def test_a_set_of_positives_asks_for_the_right_paper_first(tmp_path):
    write_set(tmp_path, only="same_idea")
    report = evaluate(tmp_path, MATCHER)
    assert report.figures["auc"] is None
    first = report.figures["right_paper_first"]
    assert {by: row["matcher"]["value"] for by, row in first.items()} == {"even": 1, "odd": 1}
    assert "Right paper first (odd)" in report.text()


def test_a_set_of_negatives_still_counts_what_is_marked(tmp_path):
    write_set(tmp_path, only="contradicts")
    figures = evaluate(tmp_path, MATCHER).figures
    assert (figures["auc"], figures["right_paper_first"]) == (None, {})
    assert figures["marked"]["contradicts"]["same_idea"] == 0


@pytest.mark.parametrize(
    ("name", "line", "problem"),
    [
        ("dreams", b"{", "not valid JSON"),
        ("dreams", b'"\xff"', "not valid JSON"),
        ("dreams", b"[]", "not a JSON object"),
        ("dreams", b'{"id": "x"}', "`connection` is missing"),
        ("dreams", b'{"id": "d0", "connection": "x"}', "the id 'd0' is used twice"),
        ("papers", b'{"id": "x", "abstract": 3}', "`abstract` must be a string"),
        ("labels", b'{"dream": "x", "paper": "x", "label": "x"}', "the dream 'x' is not in"),
        ("labels", b'{"dream": "d0", "paper": "x", "label": "x"}', "the paper 'x' is not in"),
        ("labels", b'{"dream": "d1", "paper": "same_idea0", "label": "x"}', "`label` is 'x'"),
        ("labels", b'{"dream": "d0", "paper": "same_idea0", "label": "unrelated"}', "this pair"),
    ],
)
def test_a_bad_line_is_named(tmp_path, name, line, problem):
    write_set(tmp_path, only="same_idea")
    path = tmp_path / f"{name}.jsonl"
    path.write_bytes(path.read_bytes() + line)
    with pytest.raises(BadLabelledSet, match=f"{name}.jsonl, line 6: {problem}"):
        evaluate(tmp_path, MATCHER)


def test_a_missing_or_empty_file_is_named(tmp_path):
    with pytest.raises(BadLabelledSet, match=r"dreams\.jsonl: No such file"):
        evaluate(tmp_path, MATCHER)
    write_set(tmp_path, only="unrelated")
    with pytest.raises(BadLabelledSet, match=r"labels\.jsonl: holds no labels"):
        evaluate(tmp_path, MATCHER)


def test_ties_flatter_no_scorer():
    scores, positive = np.zeros(8), np.arange(8) < 2
    assert auc(scores, positive) == 0.5
    assert top_quarter(scores, positive) == 0
