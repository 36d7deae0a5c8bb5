"""Thresholds fitted to a registry's own reviews, in place of those that the matcher ships with."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from common.errors import RegistryError
from dream_client.content import explain
from matching.engine import local
from matching.engine.embedding import Embedder
from matching.engine.local import Assessment, Grade, LocalMatcher
from matching.engine.reading import read_idea
from matching.engine.texts import Article, Idea


class Thresholds(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    candidate_score: float = Field(gt=0, le=1)
    # A restatement that scores less is only a candidate. No file can mark what the rule does not.
    restatement_score: float = Field(0, ge=0, le=1)


def read_thresholds(path: Path) -> Thresholds:
    try:
        return Thresholds.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        problem = error.strerror if isinstance(error, OSError) else explain(error)
        raise RegistryError(
            f"MATCHER_THRESHOLDS names {path}, which is unusable: {problem}"
        ) from None


class FittedMatcher(LocalMatcher):
    def __init__(self, embedder: Embedder, thresholds: Thresholds) -> None:
        super().__init__(embedder)
        self.thresholds = thresholds

    def describe(self) -> dict[str, Any]:
        shipped = super().describe()
        return shipped | {"thresholds": shipped["thresholds"] | self.thresholds.model_dump()}

    def assess(self, pairs: Sequence[tuple[Idea, Article]]) -> list[Assessment]:
        found = super().assess(pairs)
        return [
            replace(one, grade=self._grade(idea, one))
            for (idea, _), one in zip(pairs, found, strict=True)
        ]

    def _grade(self, idea: Idea, found: Assessment) -> Grade:
        if found.grade == "same_idea":
            return "same_idea" if found.score >= self.thresholds.restatement_score else "candidate"
        cosine, retelling = found.evidence["cosine"], found.evidence["retelling"]
        # A near restatement is a candidate whatever its score; a vague dream never is.
        if found.grade == "candidate" and retelling >= local.CANDIDATE_RETELLING:
            return "candidate"
        close = cosine >= local.RETRIEVAL_FLOOR and found.score >= self.thresholds.candidate_score
        if close and read_idea(idea).whole.detail >= local.CANDIDATE_DETAIL:
            return "candidate"
        return "same_topic" if cosine >= local.SAME_TOPIC_COSINE else "unrelated"
