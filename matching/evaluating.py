"""Measure the matcher, and the judge if one is set, on a labelled set."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from common.errors import RegistryError
from common.progress import progress_bar
from matching.engine import evaluation
from matching.engine.embedding import ModelUnavailable, Vectors
from matching.engine.labelled import BadLabelledSet, LabelledSet, read_labelled_set
from matching.engine.local import Assessment, LocalMatcher
from matching.engine.texts import Article, Idea
from matching.judge.asking import Judge
from matching.judge.trial import Trial, try_judge

_NO_JUDGE = "No judge is set (JUDGE_URL), so the candidates would wait for a reviewer."


@dataclass(frozen=True)
class Evaluation:
    figures: dict[str, Any]
    scores: list[dict[str, Any]]
    text: str


@dataclass
class _Watched:
    """A matcher that remembers its candidates, so that nothing is assessed twice."""

    local: LocalMatcher
    candidates: set[tuple[Idea, Article]] = field(default_factory=set)

    def idea_vectors(self, ideas: Sequence[Idea]) -> Vectors:
        return self.local.idea_vectors(ideas)

    def article_vectors(self, articles: Sequence[Article]) -> Vectors:
        return self.local.article_vectors(articles)

    def describe(self) -> dict[str, Any]:
        return self.local.describe()

    def assess(self, pairs: Sequence[tuple[Idea, Article]]) -> list[Assessment]:
        found = self.local.assess(pairs)
        graded = zip(pairs, found, strict=True)
        self.candidates |= {pair for pair, one in graded if one.grade == "candidate"}
        return found


def evaluate(
    directory: Path, local: LocalMatcher, judge: Judge | None, *, show: bool
) -> Evaluation:
    """Nothing is logged. Only a judge needs the database, for its cache and its caps."""
    watched = _Watched(local)
    try:
        labelled = read_labelled_set(directory)
        with progress_bar("Assessing", len(labelled.labels), " pairs", show=show) as bar:

            def progress(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            report = evaluation.evaluate(directory, watched, progress)
    except (BadLabelledSet, ModelUnavailable) as error:
        raise RegistryError(str(error)) from error
    trial = _judge(judge, labelled, watched, report.scores, show) if judge else None
    return Evaluation(
        figures={**report.figures, "judge": trial.figures() if trial else None},
        scores=report.scores,
        text=f"{report.text()}\n\n{trial.text() if trial else _NO_JUDGE}",
    )


def _judge(
    judge: Judge, labelled: LabelledSet, watched: _Watched, lines: list[dict[str, Any]], show: bool
) -> Trial:
    """Sets `same_idea` in the lines of the candidates that the judge accepts."""
    labels = {(label.dream, label.paper): label.label for label in labelled.labels}

    def texts(line: dict[str, Any]) -> tuple[Idea, Article]:
        return labelled.ideas[line["dream"]], labelled.articles[line["paper"]]

    # In the set's order: best first would flatter a judge that is stopped by its cap.
    asked = [line for line in lines if texts(line) in watched.candidates]
    truths = [labels[line["dream"], line["paper"]] == "same_idea" for line in asked]
    trial = try_judge(judge, list(map(texts, asked)), truths, show=show)
    if trial.stopped and not trial.answers:
        raise RegistryError(f"the judge could not be asked: {trial.stopped}")
    for line, answer in zip(asked, trial.answers, strict=False):
        line["same_idea"] = bool(answer)
    return trial
