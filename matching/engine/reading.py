"""A text as the default model reads it: a vector for each sentence and for each word in context."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .embedding import MINILM, Vectors, unit
from .texts import passages
from .words import content_words, weight


@dataclass(frozen=True)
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
    def weights(self) -> Vectors:
        """Each word's rarity, shared out among its repeats so that repeating it adds nothing."""
        repeats = Counter(word.stem for word in self.words)
        shares = [weight(word.stem) / repeats[word.stem] for word in self.words]
        return np.array(shares, dtype=np.float32)

    @property
    def detail(self) -> float:
        """How much the text says: the summed rarity of its distinct words."""
        return float(self.weights.sum())

    def only(self, wanted: Iterable[str]) -> "Reading":
        """The part of this reading that lies in the `wanted` sentences."""
        chosen = set(wanted)
        kept = [n for n, sentence in enumerate(self.sentences) if sentence in chosen]
        number = {old: new for new, old in enumerate(kept)}
        rows = [row for row, word in enumerate(self.words) if word.sentence in number]
        words = (self.words[row] for row in rows)
        return Reading(
            [self.sentences[n] for n in kept],
            self.sentence_vectors[kept],
            [Word(word.text, word.stem, number[word.sentence], word.start) for word in words],
            self.word_vectors[rows],
        )


def read(sentences: Iterable[str]) -> Reading:
    """Reads each distinct sentence by itself, so that its neighbours cannot blur its words."""
    pieces = list(dict.fromkeys(piece for sentence in sentences for piece in passages(sentence)))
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


def _rows(vectors: list[Vectors]) -> Vectors:
    return unit(np.stack(vectors)) if vectors else MINILM.embed([])
