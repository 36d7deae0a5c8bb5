"""Run backtests: search, assess, have the candidates decided, and score."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from common.errors import RegistryError
from common.progress import progress_bar
from matching.engine.embedding import ModelUnavailable, Vectors
from matching.engine.local import Assessment
from matching.engine.texts import Article, Idea
from matching.indexing import index_papers
from matching.judge.asking import Judge
from matching.judge.prompt import Undecided
from matching.judge.spending import JudgeUnavailable
from matching.matcher import Matcher
from papers.models import Paper
from scores.backtest import holdings
from scores.backtest.answers import Answer, Answerer
from scores.backtest.assessing import assess
from scores.backtest.candidates import Texts, pair_name
from scores.backtest.ideas import SEED, IdeaSet
from scores.backtest.matches import Finding, HeldPaper, Match, match, to_ask
from scores.backtest.scoring import Matched, Scored, score
from scores.backtest.searching import Search, paper_vectors, search

_MOST_FAILURES_IN_A_ROW = 3


@dataclass(frozen=True)
class Result:
    ideas: IdeaSet
    reach: holdings.Reach
    scored: list[Scored]
    # The pairs that are for a judge or a reader to decide.
    asked: dict[Texts, Finding]


@dataclass(frozen=True)
class Backtest:
    """`matcher.protocol` and `judge.protocol` would write to the log, and are never touched."""

    matcher: Matcher
    judge: Judge | None
    seed: str = SEED
    decoys_each: int = 1
    show: bool = False

    def run(self, sets: Sequence[IdeaSet], given: Mapping[str, Answer]) -> tuple[list[Result], str]:
        """The results, and why the judge stopped if it did."""
        if not Paper.objects.exists():
            raise RegistryError("No papers are held. Run import_papers or harvest first.")
        try:
            index_papers(self.matcher, show=self.show)
            searches = [search(self.matcher, each, self.seed, self.decoys_each) for each in sets]
            everyone = [one for some in searches for one in some]
            papers = holdings.held_papers({key for one in everyone for key in one.all_papers})
            pairs = _pairs(everyone, papers)
            texts = ((idea, article) for idea, paper in pairs for article in paper.articles)
            vectors = self._vectors(everyone, papers)
            assessed = assess(self.matcher.local, texts, vectors, show=self.show)
        except ModelUnavailable as error:
            raise RegistryError(str(error)) from error
        asked = {each: pair_name(each) for pair in pairs for each in to_ask(*pair, assessed)}
        answers = {each: given[name] for each, name in asked.items() if name in given}
        # In the order of their names, so that a judge that stops early has favoured no group.
        unanswered = [each for each in sorted(asked, key=asked.__getitem__) if each not in answers]
        stopped = self._ask_judge(unanswered, assessed, answers)
        findings = {
            each: Finding(each[1], assessment, each in asked, answers.get(each))
            for each, assessment in assessed.items()
        }
        results = [_result(*each, papers, findings) for each in zip(sets, searches, strict=True)]
        return results, stopped

    def _vectors(
        self, searches: Sequence[Search], papers: Mapping[int, HeldPaper]
    ) -> dict[Idea | Article, Vectors]:
        """Those made already, which assessing need not make again."""
        vectors: dict[Idea | Article, Vectors] = {one.entrant.idea: one.vector for one in searches}
        for key, vector in paper_vectors(self.matcher, list(papers)).items():
            vectors[papers[key].articles[-1]] = vector
        return vectors

    def _ask_judge(
        self, pairs: list[Texts], assessed: Mapping[Texts, Assessment], answers: dict[Texts, Answer]
    ) -> str:
        if self.judge is None:
            return ""
        by, failures = Answerer(self.judge.description["model"], "judge"), 0
        # As in the registry, a plain restatement needs no judge.
        pairs = [pair for pair in pairs if assessed[pair].grade != "same_idea"]
        with progress_bar("Judging", len(pairs), " pairs", show=self.show) as bar:
            for pair in pairs:
                try:
                    with suppress(Undecided):
                        answers[pair] = Answer(self.judge.ask(*pair), by)
                    failures = 0
                except JudgeUnavailable as error:
                    # A server may fail on one text alone.
                    if (failures := failures + 1) == _MOST_FAILURES_IN_A_ROW or pair == pairs[-1]:
                        return str(error)
                bar.update()
        return ""


def _pairs(
    searches: Sequence[Search], papers: Mapping[int, HeldPaper]
) -> list[tuple[Idea, HeldPaper]]:
    return [(one.entrant.idea, papers[key]) for one in searches for key in sorted(one.all_papers)]


def _result(
    ideas: IdeaSet,
    searches: Sequence[Search],
    papers: Mapping[int, HeldPaper],
    findings: Mapping[Texts, Finding],
) -> Result:
    def matches(idea: Idea, keys: Sequence[int]) -> list[Match]:
        return [
            match(papers[key], {text: findings[idea, text] for text in papers[key].articles})
            for key in keys
        ]

    matched = [
        Matched(
            one.entrant,
            matches(one.entrant.idea, sorted(one.papers)),
            one.closeness,
            one.mirrored,
            matches(one.entrant.idea, one.before),
            matches(one.entrant.idea, one.after),
        )
        for one in searches
    ]
    texts = ((idea, text) for idea, paper in _pairs(searches, papers) for text in paper.articles)
    asked = {each: findings[each] for each in texts if findings[each].asked}
    held = holdings.reach(ideas.dates)
    return Result(ideas, held, score(matched, ideas.dates, held.followed_days), asked)
