"""How much of a claim an abstract retells, word for word or in other words.

An abstract on the same topic has many of a dream's words, scattered. One that restates the dream
has words of like meaning close together and largely in the same order. So this is a local sequence
alignment, as for proteins, with the likeness of two words in context as its substitution score.
"""

import numpy as np

from .embedding import Vectors
from .reading import Reading

# Cosines between two words in context: at the first they count for nothing, at the second in full.
UNLIKE, ALIKE = 0.2, 0.7
# In units of word weight: the cost of passing over one word of the abstract, and of going on
# somewhere else in it, as a retelling in another order must.
SKIP_COST = 0.8
JUMP_COST = 12.0


def likeness(claim: Reading, abstract: Reading) -> Vectors:
    """From 0 to 1, for each word of the claim (rows) and each word of the abstract."""
    cosines = claim.word_vectors @ abstract.word_vectors.T
    return np.clip((cosines - UNLIKE) / (ALIKE - UNLIKE), 0, 1)


def retold(claim: Reading, abstract: Reading) -> float:
    """The weight of the claim's words that the best alignment finds, less its costs."""
    gains = likeness(claim, abstract) * claim.weights[:, None]
    ramp = SKIP_COST * np.arange(len(abstract.words) + 1)
    # ending[j]: the best alignment so far that stops just before the abstract's word j.
    ending = np.zeros_like(ramp)
    for gain in gains:
        ending[1:] = np.maximum(ending[1:], ending[:-1] + gain)
        ending = np.maximum.accumulate(ending + ramp) - ramp
        ending = np.maximum(ending, ending.max() - JUMP_COST)
    return float(ending.max())
