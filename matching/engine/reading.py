"""A text as the default model reads it: a vector for each sentence and each word in context."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Generic, TypeVar

import numpy as np

from .embedding import MINILM, Embedder, Vectors, unit
from .texts import Article, Idea, passages, sentences
from .words import content_words, weight

# A mechanism with less detail than this is too slight to stand for its dream.
LEAST_CLAIM_DETAIL = 40.0
# Readings kept. A paper's takes about 0.2 MB, and a day of arXiv fits, so pairs that come in the
# order of their ideas read each text once.
REMEMBERED = 128
PAPERS_REMEMBERED = 2048

Text = TypeVar("Text", Idea, Article)


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    stem: str
    sentence: int
    start: int  # Within its sentence.


@dataclass(frozen=True, eq=False)
class Reading:
    sentences: list[str]
    sentence_vectors: Vectors
    words: list[Word]
    word_vectors: Vectors

    @cached_property
    def rarities(self) -> Vectors:
        return np.array([weight(word.stem) for word in self.words], dtype=np.float32)

    @cached_property
    def shares(self) -> Vectors:
        """Each word's rarity, shared out among its repeats so that repeating it adds nothing."""
        repeats = Counter(word.stem for word in self.words)
        return (self.rarities / [repeats[word.stem] for word in self.words]).astype(np.float32)

    @property
    def detail(self) -> float:
        """How much the text says: the summed rarity of its distinct words."""
        return float(self.shares.sum())

    def only(self, *texts: str) -> "Reading":
        """The part of this reading that lies in `texts`."""
        position = {sentence: n for n, sentence in enumerate(self.sentences)}
        kept = sorted(position[piece] for piece in _pieces(texts))
        if kept == list(range(len(kept))):
            # The beginning, as an abstract is: it can share this reading's memory.
            end = sum(word.sentence < len(kept) for word in self.words)
            first = self.sentences[: len(kept)], self.sentence_vectors[: len(kept)]
            return Reading(*first, self.words[:end], self.word_vectors[:end])
        number = {old: new for new, old in enumerate(kept)}
        rows = [row for row, word in enumerate(self.words) if word.sentence in number]
        return Reading(
            [self.sentences[n] for n in kept],
            self.sentence_vectors[kept],
            [replace(self.words[row], sentence=number[self.words[row].sentence]) for row in rows],
            self.word_vectors[rows],
        )


@dataclass(frozen=True, eq=False)
class Dream:
    vector: Vectors
    whole: Reading
    proposal: Reading  # All but the testable implication, which is mostly data sets and metrics.
    headline: Reading
    claim: Reading  # What a paper must spell out to restate the dream.


@dataclass(frozen=True, eq=False)
class Paper:
    vector: Vectors
    whole: Reading
    title: Reading
    abstract: Reading


@dataclass(frozen=True)
class _Known(Generic[Text]):
    text: Text
    vector: Vectors | None = field(compare=False)


def read_idea(idea: Idea, vector: Vectors | None = None) -> Dream:
    """Its `vector` from the default model, if that is at hand, saves half the work."""
    return _read_idea(_Known(idea, vector))


def read_article(article: Article, vector: Vectors | None = None) -> Paper:
    return _read_article(_Known(article, vector))


def forget() -> None:
    """Drop the readings kept, and the texts with them."""
    _read_idea.cache_clear()
    _read_article.cache_clear()


@lru_cache(maxsize=REMEMBERED)
def _read_idea(known: _Known[Idea]) -> Dream:
    idea, vector = known.text, known.vector
    whole = _read(idea.title, idea.connection, idea.mechanism, idea.testable_implication)
    proposal = whole.only(idea.title, idea.connection, idea.mechanism)
    title = whole.only(idea.title)
    claims = (whole.only(idea.mechanism), whole.only(idea.connection, idea.mechanism))
    return Dream(
        vector=idea_vectors(MINILM, [idea])[0] if vector is None else vector,
        whole=whole,
        proposal=proposal if proposal.words else whole,
        headline=title if title.words else proposal,
        claim=next((each for each in claims if each.detail >= LEAST_CLAIM_DETAIL), whole),
    )


@lru_cache(maxsize=PAPERS_REMEMBERED)
def _read_article(known: _Known[Article]) -> Paper:
    article = known.text
    # The abstract first, so that its sentences keep their order if one is also the title.
    whole = _read(article.abstract, article.title)
    vector = MINILM.embed([article.text])[0] if known.vector is None else known.vector
    return Paper(vector, whole, whole.only(article.title), whole.only(article.abstract))


def idea_vectors(embedder: Embedder, ideas: Sequence[Idea]) -> Vectors:
    """For each idea, the mean of its passages' vectors by length, so that nothing is cut off."""
    parts = [passages(idea.text) or [""] for idea in ideas]
    vectors = embedder.embed([part for each in parts for part in each])
    if not ideas:
        return vectors
    lengths = np.array([len(part) + 1 for each in parts for part in each])
    starts = np.cumsum([0, *map(len, parts[:-1])])
    return unit(np.add.reduceat(vectors * lengths[:, None], starts))


def _read(*texts: str) -> Reading:
    """Reads each sentence by itself, so that its neighbours cannot blur its words."""
    pieces = _pieces(texts)
    sentence_vectors, words, word_vectors = [], [], []
    for number, piece in enumerate(pieces):
        spans, tokens = MINILM.tokens(piece)
        starts, ends = np.array(spans).T
        sentence_vectors.append(tokens.mean(axis=0))
        for stem, place in content_words(piece):
            inside = (starts < place.end()) & (ends > place.start())
            if inside.any():
                words.append(Word(place.group().lower(), stem, number, place.start()))
                word_vectors.append(tokens[inside].sum(axis=0))
    return Reading(pieces, _rows(sentence_vectors), words, _rows(word_vectors))


def _pieces(texts: Sequence[str]) -> list[str]:
    """The distinct sentences, with any that is too long for the model cut into parts."""
    found = (piece for text in texts for each in sentences(text) for piece in passages(each))
    return list(dict.fromkeys(found))


def _rows(vectors: list[Vectors]) -> Vectors:
    return unit(np.stack(vectors)) if vectors else MINILM.embed([])
