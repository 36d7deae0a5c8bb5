"""Find the version of a paper whose date counts: the first that may state the idea."""

from collections.abc import Callable
from datetime import datetime

from common.http import Unreachable
from matching.engine.texts import Article
from matching.models import Verdict
from papers.models import Paper
from papers.versions import fetch_version, version_date, version_text

# True, False, or None for "cannot tell".
Reader = Callable[[Article], bool | None]


def versions_matter(paper: Paper, received: datetime) -> bool:
    """Not if all of them precede the dream."""
    dated = str(paper.version) in paper.versions
    return paper.version > 1 and (not dated or version_date(paper, paper.version) > received)


def date_verdict(verdict: Verdict, states_idea: Reader, *, fetch: bool = True) -> bool:
    """Date a same-idea verdict. Returns False if a version could not be had: try again later.

    A version is passed over only if it was read and lacks the idea.
    """
    paper = verdict.pair.paper
    if paper is None or not versions_matter(paper, verdict.pair.dream.received):
        verdict.date_at(1, verdict.pair.work.date, paper is None or paper.version == 1)
        return True
    judged = verdict.article.abstract
    for version in range(1, paper.version + 1):
        try:
            text = fetch_version(paper, version) if fetch else version_text(paper, version)
        except Unreachable:
            text = None
        stated = None
        if text:
            stated = text.abstract == judged or states_idea(Article(text.title, text.abstract))
        if stated is not False:
            verdict.date_at(version, version_date(paper, version), checked=bool(stated))
            return text is not None
    verdict.date_at(1, paper.submitted_at, checked=False)
    return True


def answered_versions(verdict: Verdict) -> Reader:
    """What a reviewer said of the earlier abstracts that they were shown."""
    answers = verdict.content.get("earlier_versions", [])
    said = {answer["abstract"]: bool(answer["same_idea"]) for answer in answers}
    return lambda article: said.get(article.abstract)
