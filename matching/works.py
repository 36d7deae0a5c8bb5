"""What a dream is compared with: an arXiv paper, or a source elsewhere that somebody reported."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.conf import settings

from dreams.models import Dream
from matching.engine.texts import Article, Idea
from papers.models import Paper

_TEXTS = ("url", "title", "abstract", "authors")


@dataclass(frozen=True)
class Work:
    arxiv_id: str | None
    url: str
    title: str
    abstract: str
    authors: str
    date: datetime

    @classmethod
    def of_paper(cls, paper: Paper) -> "Work":
        # The demo's papers are invented, so they must not link to real ones.
        url = "" if settings.REGISTRY_DEMO else f"https://arxiv.org/abs/{paper.arxiv_id}"
        return cls(
            paper.arxiv_id, url, paper.title, paper.abstract, paper.authors, paper.submitted_at
        )

    @classmethod
    def of_source(cls, source: Mapping[str, Any]) -> "Work":
        texts = {name: source.get(name, "") for name in _TEXTS}
        return cls(arxiv_id=None, date=datetime.fromisoformat(source["date"]), **texts)

    @property
    def article(self) -> Article:
        return Article(self.title, self.abstract)

    def as_judged(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in _TEXTS}


def idea_of(dream: Dream) -> Idea:
    return Idea(dream.connection, dream.title, dream.mechanism, dream.testable_implication)
