"""The matcher that needs no key and no GPU: vectors for retrieval, and a grade for each pair."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from . import alignment, denial, evidence, ranker, reading, words
from .cores import on_each_core
from .embedding import MINILM, Embedder, Vectors
from .reading import Dream, Paper
from .texts import Article, Idea

Grade = Literal["same_idea", "candidate", "same_topic", "unrelated"]

# Raise this with any change of code that can change a grade. Numbers, word lists and weights
# reach `describe` by themselves.
METHOD_VERSION = 1

# A paraphrase that shares no term with its dream can have a cosine of 0.45.
RETRIEVAL_FLOOR = 0.4
SAME_TOPIC_COSINE = 0.55
# Leaves a real idea about one candidate among 100,000 papers.
CANDIDATE_SCORE = 0.04
CANDIDATE_RETELLING = 0.85
# Just above the most that any of 7,500 real near pairs reached without being a restatement.
RESTATEMENT_RETELLING = 1.02
# A dream with less detail than this fits any paper on its topic, and would flood the review queue.
CANDIDATE_DETAIL = 35.0
# One line can be specific, but it does not spell out a mechanism.
RESTATEMENT_DETAIL = 50.0
RESTATEMENT_WORDS = 16

_BATCH = 64


@dataclass(frozen=True)
class Assessment:
    score: float
    grade: Grade
    evidence: dict[str, Any]


@dataclass(frozen=True)
class Fitted:
    """Thresholds fitted to a registry's own reviews."""

    candidate_score: float
    # A restatement that scores less is only a candidate. It cannot mark what the rule does not.
    restatement_score: float = 0


class LocalMatcher:
    """Retrieves with `embedder`, but always assesses with the default model on the CPU.

    The thresholds were set on that model, so neither another model nor a GPU can shift a grade.
    """

    RETRIEVAL_FLOOR = RETRIEVAL_FLOOR

    def __init__(self, embedder: Embedder, fitted: Fitted | None = None) -> None:
        self.embedder, self.fitted = embedder, fitted

    def idea_vectors(self, ideas: Sequence[Idea]) -> Vectors:
        """One unit row for each idea, from the whole of every field."""
        return reading.idea_vectors(self.embedder, ideas)

    def article_vectors(self, articles: Sequence[Article]) -> Vectors:
        """One unit row for each article, from as much as fits the model's window."""
        return self.embedder.embed([article.text for article in articles])

    def assess(
        self,
        pairs: Sequence[tuple[Idea, Article]],
        *,
        vectors: Mapping[Idea | Article, Vectors] | None = None,
    ) -> list[Assessment]:
        """Each pair by itself. Reading is the cost, so keep the pairs of one idea together.

        `vectors` holds any that this matcher has made of these texts, and only saves time.
        """
        known = vectors if vectors and self.embedder is MINILM else {}

        def read(text: Idea | Article) -> Any:
            if isinstance(text, Idea):
                return reading.read_idea(text, known.get(text))
            return reading.read_article(text, known.get(text))

        found, fitted = [], self.fitted or Fitted(CANDIDATE_SCORE)
        for start in range(0, len(pairs), _BATCH):
            batch = pairs[start : start + _BATCH]
            texts = list(dict.fromkeys(text for pair in batch for text in pair))
            readings = dict(zip(texts, on_each_core(read, texts), strict=True))
            found += [_assess(readings[idea], readings[article], fitted) for idea, article in batch]
        return found

    def describe(self) -> dict[str, Any]:
        """Everything that a verdict depends on, as plain JSON."""
        return {
            "matcher": "local",
            "version": METHOD_VERSION,
            "retrieval_model": self.embedder.key,
            "assessment_model": {"key": MINILM.key, "files": str(MINILM.source)},
            "thresholds": {
                "retrieval_floor": RETRIEVAL_FLOOR,
                "same_topic_cosine": SAME_TOPIC_COSINE,
                "candidate_score": CANDIDATE_SCORE,
                "candidate_retelling": CANDIDATE_RETELLING,
                "candidate_detail": CANDIDATE_DETAIL,
                "restatement_retelling": RESTATEMENT_RETELLING,
                "restatement_detail": RESTATEMENT_DETAIL,
                "restatement_words": RESTATEMENT_WORDS,
                "claim_detail": reading.LEAST_CLAIM_DETAIL,
                **(asdict(self.fitted) if self.fitted else {}),
            },
            "alignment": dict(alignment.SETTINGS),
            "ranker": dict(ranker.weights()),
            "words_sha256": _sha256(words.settings()),
            "denial_sha256": _sha256(denial.settings()),
        }


def _assess(dream: Dream, paper: Paper, fitted: Fitted) -> Assessment:
    cosine = float(dream.vector @ paper.vector)
    signals = ranker.signals(dream, paper)
    score = round(ranker.score(signals), 6)
    shown: dict[str, Any] = {
        "quotes": evidence.quotes(dream, paper),
        "shared_terms": evidence.shared_terms(dream, paper),
        "cosine": round(cosine, 3),
        "coverage": round(signals.coverage, 3),
        "retelling": round(signals.retelling, 3),
    }
    grade = _grade(dream, cosine, signals.retelling, score, fitted)
    if grade == "same_idea" and (sentence := denial.denial(dream, paper)):
        grade, shown["denial"] = "candidate", sentence
    if grade == "same_idea" and score < fitted.restatement_score:
        grade = "candidate"
    return Assessment(score, grade, shown)


def _grade(dream: Dream, cosine: float, retelling: float, score: float, fitted: Fitted) -> Grade:
    on_topic = cosine >= SAME_TOPIC_COSINE
    if (
        on_topic
        and retelling >= RESTATEMENT_RETELLING
        and dream.whole.detail >= RESTATEMENT_DETAIL
        and len({word.stem for word in dream.whole.words}) >= RESTATEMENT_WORDS
    ):
        return "same_idea"
    if (
        cosine >= RETRIEVAL_FLOOR
        and dream.whole.detail >= CANDIDATE_DETAIL
        and (score >= fitted.candidate_score or retelling >= CANDIDATE_RETELLING)
    ):
        return "candidate"
    return "same_topic" if on_topic else "unrelated"


def _sha256(settings: Sequence[object]) -> str:
    return hashlib.sha256("\n".join(map(str, settings)).encode()).hexdigest()
