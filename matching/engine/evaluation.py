"""Measuring a matcher on a labelled set, beside two baselines from the same run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from .embedding import MINILM, Vectors
from .labelled import LABELS, BadLabelledSet, LabelledSet, read_labelled_set
from .local import Assessment
from .measures import Scores, auc, on_sample, top_quarter, with_interval
from .texts import Article, Idea

__all__ = ["BadLabelledSet", "Report", "evaluate"]

# Called with the pairs assessed so far and the number that there will be.
Progress = Callable[[int, int], None]
Pair = tuple[int, int]

SCORERS = {"matcher": "This matcher", "tfidf": "TF-IDF", "minilm": "MiniLM cosine"}
# Where the right paper must be found among all: how many each way of retrieval puts forward.
SHORTLIST = 3
_BATCH = 64


class Matcher(Protocol):
    def idea_vectors(self, ideas: Sequence[Idea]) -> Vectors: ...
    def article_vectors(self, articles: Sequence[Article]) -> Vectors: ...
    def assess(self, pairs: Sequence[tuple[Idea, Article]]) -> list[Assessment]: ...
    def describe(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Report:
    figures: dict[str, Any]
    scores: list[dict[str, Any]]

    def text(self) -> str:
        figures = self.figures
        measures = {
            "AUC, same idea against the rest": figures["auc"],
            "Same-idea pairs in the top quarter": figures["top_quarter"],
        } | {f"Right paper first ({by})": row for by, row in figures["right_paper_first"].items()}
        lines = [
            "{set}: {pairs} pairs of {dreams} dreams and {papers} papers".format_map(figures),
            "",
            _line("With 95% intervals, by dream", *SCORERS.values()),
        ]
        for name, row in measures.items():
            if row:
                lines.append(_line(name, *(_figure(row[scorer]) for scorer in SCORERS)))
        lines += ["", _line("Label", "Pairs", "Marked same idea", "Candidates")]
        for label, row in figures["marked"].items():
            marked = f"{row['same_idea']} ({row['same_idea'] / row['pairs']:.1%})"
            lines.append(_line(label, row["pairs"], marked, row["candidate"]))
        return "\n".join(lines)


def evaluate(directory: Path, matcher: Matcher, progress: Progress | None = None) -> Report:
    """Raises `BadLabelledSet` before any model is loaded if the files cannot be used."""
    labelled = read_labelled_set(directory)
    labels = labelled.labels
    ideas, articles = list(labelled.ideas.values()), list(labelled.articles.values())
    row = {key: n for n, key in enumerate(labelled.ideas)}
    column = {key: n for n, key in enumerate(labelled.articles)}
    pairs = [(row[label.dream], column[label.paper]) for label in labels]
    positive = np.array([label.label == "same_idea" for label in labels])

    tables = _baselines(ideas, articles)
    # With no negatives listed, the task is to find each dream's paper among all of them.
    retrieved = set(pairs)
    if positive.all():
        retrieval = matcher.idea_vectors(ideas) @ matcher.article_vectors(articles).T
        retrieved = _shortlist(retrieval, pairs) | _shortlist(tables["tfidf"], pairs)
    assessed = _assess(matcher, ideas, articles, retrieved.union(pairs), progress)
    tables["matcher"] = np.full((len(ideas), len(articles)), -np.inf)
    for pair in retrieved:
        tables["matcher"][pair] = assessed[pair].score

    figures: dict[str, Any] = {
        "set": directory.resolve().name,
        "dreams": len(ideas),
        "papers": len(articles),
        "pairs": len(pairs),
        "auc": None,
        "top_quarter": None,
        "right_paper_first": {},
        "marked": _marked(labelled, [assessed[pair] for pair in pairs]),
        "protocol": matcher.describe(),
    }
    if positive.all():
        figures["right_paper_first"] = _right_paper_first(labelled, pairs, tables)
    elif positive.any():
        dreams = [label.dream for label in labels]
        scores = {name: np.array([tables[name][pair] for pair in pairs]) for name in SCORERS}
        for name, measure in (("auc", auc), ("top_quarter", top_quarter)):
            figures[name] = {
                scorer: with_interval(partial(on_sample, measure, values, positive), dreams)
                for scorer, values in scores.items()
            }
    lines = [
        {
            "dream": label.dream,
            "paper": label.paper,
            "score": assessed[pair].score,
            "same_idea": assessed[pair].grade == "same_idea",
        }
        for label, pair in zip(labels, pairs, strict=True)
    ]
    return Report(figures, lines)


def _baselines(ideas: list[Idea], articles: list[Article]) -> dict[str, Scores]:
    """Each baseline's score for every dream (rows) against every paper."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts, split = [each.text for each in ideas] + [each.text for each in articles], len(ideas)
    try:
        words = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts)
        tfidf = (words[:split] @ words[split:].T).toarray()
    except ValueError:  # Nothing but stop words.
        tfidf = np.zeros((split, len(articles)))
    vectors = MINILM.embed(texts)
    return {"tfidf": tfidf, "minilm": vectors[:split] @ vectors[split:].T}


def _shortlist(table: Scores, pairs: list[Pair]) -> set[Pair]:
    return {
        (row, int(column)) for row, _ in pairs for column in np.argsort(-table[row])[:SHORTLIST]
    }


def _assess(
    matcher: Matcher,
    ideas: list[Idea],
    articles: list[Article],
    wanted: set[Pair],
    progress: Progress | None,
) -> dict[Pair, Assessment]:
    # Together by the side whose texts recur more, so that the matcher reads each of those once.
    order = sorted(wanted, key=lambda pair: pair if len(ideas) < len(articles) else pair[::-1])
    found: list[Assessment] = []
    for start in range(0, len(order), _BATCH):
        found += matcher.assess([(ideas[i], articles[a]) for i, a in order[start : start + _BATCH]])
        if progress:
            progress(len(found), len(order))
    return dict(zip(order, found, strict=True))


def _marked(labelled: LabelledSet, assessments: list[Assessment]) -> dict[str, dict[str, int]]:
    grades: dict[str, list[str]] = {label: [] for label in LABELS}
    for label, assessment in zip(labelled.labels, assessments, strict=True):
        grades[label.label].append(assessment.grade)
    return {
        label: {"pairs": len(given)}
        | {each: given.count(each) for each in ("same_idea", "candidate")}
        for label, given in grades.items()
        if given
    }


def _right_paper_first(
    labelled: LabelledSet, pairs: list[Pair], tables: dict[str, Scores]
) -> dict[str, dict[str, Any]]:
    """By who wrote the dream: how often a right paper beats every other. A tie is a miss."""
    right: dict[str, dict[int, list[int]]] = {}
    for label, (row, column) in zip(labelled.labels, pairs, strict=True):
        right.setdefault(label.by, {}).setdefault(row, []).append(column)
    return {
        by: {scorer: _share_first(tables[scorer], columns) for scorer in SCORERS}
        for by, columns in sorted(right.items())
    }


def _share_first(table: Scores, right: dict[int, list[int]]) -> dict[str, Any]:
    first = np.array(
        [
            table[row, columns].max() > np.delete(table[row], columns).max(initial=-np.inf)
            for row, columns in right.items()
        ]
    )
    return with_interval(lambda rows: float(first[rows].mean()), list(map(str, right)))


def _figure(figure: dict[str, Any]) -> str:
    return "{:.3f} ({:.2f}-{:.2f})".format(figure["value"], *figure["interval"])


def _line(name: str, *cells: object) -> str:
    return f"{name:<36}" + "".join(f"{cell!s:>20}" for cell in cells)
