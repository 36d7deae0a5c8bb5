"""A pair's score: a logistic blend of a few signals, fitted by benchmarks/fit_ranker.py."""

import json
import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .alignment import retelling
from .reading import Dream, Paper, Reading

WEIGHTS = Path(__file__).with_name("ranker.json")


class Signals(NamedTuple):
    coverage: float  # Of the dream's proposal by the paper.
    headline: float  # The same, of its title.
    surplus: float  # How much better the dream covers the paper, when it is the fuller text.
    retelling: float
    log_detail: float  # A slight dream is covered by chance more easily.


def signals(dream: Dream, paper: Paper) -> Signals:
    coverage = _coverage(dream.proposal, paper.whole)
    return Signals(
        coverage=coverage,
        headline=_coverage(dream.headline, paper.whole),
        surplus=max(0.0, _coverage(paper.whole, dream.whole) - coverage),
        retelling=retelling(dream, paper),
        log_detail=math.log1p(dream.proposal.detail),
    )


def score(pair: Signals) -> float:
    """From 0 to 1: roughly the chance of the same idea, among a dream's nearest real papers."""
    fitted = weights()
    total = fitted["intercept"] + sum(fitted[name] * x for name, x in pair._asdict().items())
    return 1 / (1 + math.exp(-total))


@cache
def weights() -> dict[str, float]:
    return dict(json.loads(WEIGHTS.read_bytes()))


def _coverage(text: Reading, by: Reading) -> float:
    """The mean, by rarity, of each word's cosine to its closest word in the other text."""
    if not (text.words and by.words):
        return 0.0
    closest = (text.word_vectors @ by.word_vectors.T).max(axis=1)
    return float(closest @ text.rarities / text.rarities.sum())
