"""What one paper is to one idea, and from which date."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from matching.engine.local import Assessment
from matching.engine.texts import Article, Idea
from scores.backtest.answers import Answer, Answerer
from scores.backtest.candidates import Texts

MATCHER = Answerer("the local matcher", "matcher")


@dataclass(frozen=True)
class Version:
    number: int
    date: datetime
    # None if its text is not held.
    article: Article | None


@dataclass(frozen=True)
class HeldPaper:
    arxiv_id: str
    url: str
    # From v1 on. The text of the last is always held.
    versions: Sequence[Version]

    @property
    def articles(self) -> list[Article]:
        return [version.article for version in self.versions if version.article]


@dataclass(frozen=True)
class Finding:
    """About one text of a paper."""

    article: Article
    assessment: Assessment
    # Whether it is for a judge or a reader to decide.
    asked: bool
    answer: Answer | None

    @property
    def same_idea(self) -> bool | None:
        """None is "not judged", never "no"."""
        if self.answer:
            return self.answer.judgement.same_idea
        if self.assessment.grade == "same_idea":
            return True
        return None if self.asked else False

    @property
    def by(self) -> Answerer:
        return self.answer.by if self.answer else MATCHER

    @property
    def reviewed(self) -> bool:
        return self.by.kind == "person"


@dataclass(frozen=True)
class Match:
    paper: HeldPaper
    finding: Finding
    # The version whose date counts, and whether that very version is known to state the idea.
    version: Version
    version_checked: bool

    @property
    def date(self) -> datetime:
        return self.version.date

    @property
    def same_idea(self) -> bool | None:
        return self.finding.same_idea

    @property
    def refutes(self) -> bool:
        return bool(self.finding.answer and self.finding.answer.judgement.refutes)

    @property
    def loose(self) -> bool:
        return self.finding.assessment.grade != "unrelated"


def to_ask(idea: Idea, paper: HeldPaper, assessed: Mapping[Texts, Assessment]) -> list[Texts]:
    """The matcher cannot say that v1 lacks an idea which it could not see in v2 either."""
    grades = {article: assessed[idea, article].grade for article in paper.articles}
    if "candidate" in grades.values():
        return [(idea, article) for article in grades]
    return [(idea, article) for article, grade in grades.items() if grade == "same_idea"]


def match(paper: HeldPaper, findings: Mapping[Article, Finding]) -> Match:
    """A version is passed over only if it was read and lacks the idea."""
    held = [findings[article] for article in paper.articles]
    best = next(each for said in (True, None, False) for each in held if each.same_idea is said)
    if best.same_idea is False:
        return Match(paper, held[-1], paper.versions[0], version_checked=True)
    first = next(
        version
        for version in paper.versions
        if version.article is None or findings[version.article].same_idea is not False
    )
    return Match(paper, best, first, version_checked=first.article == best.article)
