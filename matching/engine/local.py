"""The matcher that needs no key and no GPU: vectors for retrieval, and a grade for each pair."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from . import alignment
from .cores import on_each_core
from .denial import denial
from .embedding import MINILM, Embedder, Vectors, unit
from .reading import Reading, read
from .texts import Article, Idea, passages, sentences
from .words import FREQUENCIES, rare_terms

Grade = Literal["same_idea", "candidate", "same_topic", "unrelated"]

RETRIEVAL_FLOOR = 0.45
SAME_TOPIC_COSINE = 0.55
CANDIDATE_SCORE = 0.58
RESTATEMENT = 1.7
LEAST_CLAIM_DETAIL = 40.0
LEAST_DREAM_DETAIL = 60.0


@dataclass(frozen=True)
class Assessment:
    score: float
    grade: Grade
    evidence: dict[str, Any]


class LocalMatcher:
    RETRIEVAL_FLOOR = RETRIEVAL_FLOOR

    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder

    def idea_vectors(self, ideas: Sequence[Idea]) -> Vectors:
        return _idea_vectors(self.embedder, ideas)

    def article_vectors(self, articles: Sequence[Article]) -> Vectors:
        return self.embedder.embed([article.text for article in articles])

    def assess(self, pairs: Sequence[tuple[Idea, Article]]) -> list[Assessment]:
        return on_each_core(lambda pair: _assess(*pair), pairs)

    def describe(self) -> dict[str, Any]:
        return {
            "embedder": self.embedder.key,
            "reader": MINILM.key,
            "word_table_sha256": hashlib.sha256(FREQUENCIES.read_bytes()).hexdigest(),
            "thresholds": {"restatement": RESTATEMENT, "candidate": CANDIDATE_SCORE},
        }


def _idea_vectors(embedder: Embedder, ideas: Sequence[Idea]) -> Vectors:
    parts = [passages(idea.text) or [""] for idea in ideas]
    vectors = embedder.embed([part for each in parts for part in each])
    if not ideas:
        return vectors
    lengths = np.array([len(part) + 1 for each in parts for part in each])
    starts = np.cumsum([0, *map(len, parts[:-1])])
    return unit(np.add.reduceat(vectors * lengths[:, None], starts))


@lru_cache(maxsize=256)
def _read_idea(idea: Idea) -> tuple[Vectors, Reading, Reading]:
    whole = read(sentences(idea.text))
    claim = whole.only(p for s in sentences(idea.mechanism) for p in passages(s))
    if claim.detail < LEAST_CLAIM_DETAIL:
        both = f"{idea.connection}\n\n{idea.mechanism}"
        claim = whole.only(p for s in sentences(both) for p in passages(s))
    return _idea_vectors(MINILM, [idea])[0], whole, claim


@lru_cache(maxsize=256)
def _read_article(article: Article) -> tuple[Vectors, Reading, Reading]:
    return MINILM.embed([article.text])[0], read([article.title]), read(sentences(article.abstract))


def _assess(idea: Idea, article: Article) -> Assessment:
    idea_vector, dream, claim = _read_idea(idea)
    article_vector, title, abstract = _read_article(article)
    cosine = float(idea_vector @ article_vector)
    evidence: dict[str, Any] = {"quotes": [], "shared_terms": [], "cosine": round(cosine, 3)}
    if not (claim.words and abstract.words):
        return Assessment(0.0, "unrelated", evidence)
    best = (claim.word_vectors @ abstract.word_vectors.T).max(axis=1)
    score = float(best @ claim.weights) / claim.detail
    restatement = alignment.retold(claim, abstract) / claim.detail**0.65
    for sentence, row in zip(
        claim.sentences, claim.sentence_vectors @ abstract.sentence_vectors.T, strict=True
    ):
        evidence["quotes"].append(
            {
                "dream": sentence,
                "paper": abstract.sentences[row.argmax()],
                "similarity": round(float(row.max()), 3),
            }
        )
    evidence["quotes"] = sorted(evidence["quotes"], key=lambda quote: -quote["similarity"])[:4]
    rare = rare_terms(article.text)
    shared = {word.stem: word.text for word in dream.words if word.stem in rare}
    evidence["shared_terms"] = [
        shared[term] for term in sorted(shared, key=lambda term: -rare[term])
    ][:10]
    grade: Grade = "same_topic" if cosine >= SAME_TOPIC_COSINE else "unrelated"
    if grade == "same_topic" and dream.detail >= LEAST_DREAM_DETAIL:
        if restatement >= RESTATEMENT:
            grade = "candidate" if denial(dream, claim, title, abstract) else "same_idea"
        elif score >= CANDIDATE_SCORE:
            grade = "candidate"
    return Assessment(score, grade, evidence)
