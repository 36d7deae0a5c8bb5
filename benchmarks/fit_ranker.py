"""Fit the matcher's ranker: `python -m benchmarks.fit_ranker DATA_DIR [--write]`.

Prints cross-validated figures, in which no pair is scored by weights that saw its idea (or, in
moosechem, its paper). `--write` replaces the shipped weights with a fit to all the pairs.

model_labelled_pairs.tsv adds pairs for ideas outside `arxiv-ideas`, each with its best-covered
paper. A language model labelled them once, by that set's questions, from the first 520 characters
of the mechanism and the first 1,250 of the abstract. No person has checked them.
"""

import argparse
import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from matching.engine import ranker
from matching.engine.labelled import read_labelled_set
from matching.engine.measures import auc, on_sample, top_quarter, with_interval
from matching.engine.reading import read_article, read_idea
from matching.engine.texts import Article, Idea

FURTHER_PAIRS = Path(__file__).with_name("model_labelled_pairs.tsv")
SOURCES = ("arxiv-ideas", "moosechem", "further")
# 2 is the same idea and 1 a part of it. The numbers are moosechem's expert scores.
GRADES = {"same_idea": 2, "partial": 1, 5: 2, 4: 2, 3: 1}
FOLDS = 10
# Same-idea pairs are few, and they are what the score is for.
SAME_IDEA_EMPHASIS = 3.0
REGULARISATION = 0.3


@dataclass(frozen=True)
class Example:
    source: str
    group: str
    grade: int
    idea: Idea
    article: Article


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds truth/, ideas/ and arxiv/")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    examples = [*published(arguments.data / "truth"), *further(arguments.data)]
    signals = np.array(
        [
            ranker.signals(read_idea(each.idea), read_article(each.article))
            for each in tqdm(examples, unit="pair", disable=None)
        ]
    )
    grades = np.array([each.grade for each in examples])
    sources = np.array([SOURCES.index(each.source) for each in examples])
    groups = np.array([each.group for each in examples])

    folds = np.array([zlib.crc32(each.group.encode()) % FOLDS for each in examples])
    held_out = np.zeros(len(examples))
    for fold in range(FOLDS):
        seen = folds != fold
        slopes, intercept = fit(signals[seen], grades[seen], sources[seen])
        held_out[~seen] = signals[~seen] @ slopes + intercept
    for number, source in enumerate(SOURCES):
        rows = sources == number
        for measure in (auc, top_quarter):
            sampled = partial(on_sample, measure, held_out[rows], grades[rows] == 2)
            print(source, measure.__name__, with_interval(sampled, list(groups[rows])))

    slopes, intercept = fit(signals, grades, sources)
    names = ("intercept", *ranker.Signals._fields)
    fitted = {name: round(float(x), 3) for name, x in zip(names, (intercept, *slopes), strict=True)}
    print(fitted)
    if arguments.write:
        ranker.WEIGHTS.write_text(json.dumps(fitted, indent=2) + "\n")


def fit(
    signals: NDArray[Any], grades: NDArray[Any], sources: NDArray[Any]
) -> tuple[NDArray[Any], float]:
    """Ordinal logistic regression: shared slopes, and an intercept for each source and border.

    The intercept returned is that of the same idea in `arxiv-ideas`.
    """
    mean, spread = signals.mean(axis=0), signals.std(axis=0)
    # Large indicators, so that regularisation leaves the intercepts alone.
    indicators = 100 * np.eye(2 * len(SOURCES))
    design = [np.c_[(signals - mean) / spread, indicators[2 * sources + n]] for n in (0, 1)]
    model = LogisticRegression(C=REGULARISATION, fit_intercept=False, solver="newton-cholesky").fit(
        np.vstack(design),
        np.r_[grades == 2, grades >= 1],
        sample_weight=np.repeat([SAME_IDEA_EMPHASIS, 1.0], len(grades)),
    )
    slopes = model.coef_[0][: len(mean)] / spread
    return slopes, float(100 * model.coef_[0][len(mean)] - mean @ slopes)


def published(truth: Path) -> Iterator[Example]:
    for source, group in (("arxiv-ideas", "dream"), ("moosechem", "paper")):
        labelled = read_labelled_set(truth / source)
        for row in records([truth / source / "labels.jsonl"]):
            idea, article = labelled.ideas[row["dream"]], labelled.articles[row["paper"]]
            yield Example(source, row[group], GRADES.get(row["original"], 0), idea, article)


def further(data: Path) -> Iterator[Example]:
    labels = [line.split("\t") for line in FURTHER_PAIRS.read_text().splitlines()]
    wanted = {paper for _, paper, _ in labels}
    ideas = {
        row["id"]: Idea(
            row["connection"], row["title"], row["mechanism"], row["testable_implication"]
        )
        for row in records((data / "ideas").glob("*.jsonl"))
    }
    articles = {
        row["id"]: Article(row["title"], row["abstract"])
        for row in records((data / "arxiv" / "corpus").glob("*.jsonl.gz"))
        if row["id"] in wanted
    }
    for dream, paper, label in labels:
        yield Example("further", dream, GRADES.get(label, 0), ideas[dream], articles[paper])


def records(paths: Iterable[Path]) -> Iterator[dict[str, Any]]:
    for path in paths:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
            yield from map(json.loads, lines)


if __name__ == "__main__":
    main()
