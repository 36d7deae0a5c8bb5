"""How much of a dream's claim an abstract retells, word for word or in other words.

An abstract on the same topic has many of a dream's words, scattered. One that restates the dream
has words of like meaning close together and largely in the same order. So this is a local sequence
alignment, as for proteins, with the likeness of two words in context as its substitution score.
"""

import numpy as np

from .embedding import Vectors, unit
from .reading import Dream, Paper

# Cosines between two words: at the first they count for nothing, at the second in full. The second
# is low so that a synonym earns as much as a copy.
UNLIKE, ALIKE = 0.1, 0.4
# Flattens the words' weights, so that a few shared technical terms cannot carry an alignment.
RARITY_POWER = 0.6
# In units of those weights: the cost of passing over one word of the abstract, and of going on
# somewhere else in it, as a retelling in another order must.
SKIP_COST, JUMP_COST = 0.45, 7.0
# A long claim need not be retold as fully as a short one, since chance finds less of it.
LENGTH_POWER = 0.8
# Puts the border between chance and restatement near 1.
SCALE = 1.12

SETTINGS = {
    "unlike": UNLIKE,
    "alike": ALIKE,
    "rarity_power": RARITY_POWER,
    "skip_cost": SKIP_COST,
    "jump_cost": JUMP_COST,
    "length_power": LENGTH_POWER,
    "scale": SCALE,
}


def retelling(dream: Dream, paper: Paper) -> float:
    """About 0.6 for a near paper with another idea, over 1 for a paraphrase, 2 for a copy."""
    if not (dream.claim.words and paper.abstract.words):
        return 0.0
    # Words on one topic all lean its way. What is left without that is what each word adds.
    topic = unit(dream.vector + paper.vector)
    claim, abstract = (_without(topic, text.word_vectors) for text in (dream.claim, paper.abstract))
    likeness = np.clip((claim @ abstract.T - UNLIKE) / (ALIKE - UNLIKE), 0, 1)
    weights = dream.claim.shares**RARITY_POWER
    found = best_alignment(likeness * weights[:, None])
    return float(SCALE * found / weights.sum() ** LENGTH_POWER)


def best_alignment(gains: Vectors) -> float:
    """The most to be had, less costs, by pairing rows with columns. A row is used at most once."""
    ramp = SKIP_COST * np.arange(gains.shape[1] + 1)
    # ending[j]: the best alignment of the rows so far that stops just before column j.
    ending = np.zeros_like(ramp)
    for gain in gains:
        ending[1:] = np.maximum(ending[1:], ending[:-1] + gain)
        ending = np.maximum.accumulate(ending + ramp) - ramp
        ending = np.maximum(ending, ending.max() - JUMP_COST)
    return float(ending.max())


def _without(direction: Vectors, vectors: Vectors) -> Vectors:
    return unit(vectors - np.outer(vectors @ direction, direction))
