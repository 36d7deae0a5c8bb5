"""Whether two dreams are one idea, lightly reworded or corrected."""

from .texts import Idea
from .words import terms

# The cosine between two dreams' vectors below which they are never near-duplicates.
DUPLICATE_FLOOR = 0.8
# Cosine alone cannot tell a rewording from another idea on a narrow topic, so most of the
# distinctive words must be shared too. Fewer are needed the closer the vectors are.
LEAST_OVERLAP = 0.5
LEAST_SUM = 1.5


def is_near_duplicate(a: Idea, b: Idea, cosine: float) -> bool:
    """`cosine` is between the two dreams' vectors from `LocalMatcher.idea_vectors`."""
    if cosine < DUPLICATE_FLOOR:
        return False
    overlap = _overlap(a.text, b.text)
    return overlap >= LEAST_OVERLAP and cosine + overlap >= LEAST_SUM


def _overlap(a: str, b: str) -> float:
    """Dice's coefficient of the two texts' stems, weighted by rarity."""
    first, second = terms(a), terms(b)
    total = sum(first.values()) + sum(second.values())
    if not total:
        return float(a.split() == b.split())
    return 2 * sum(value for term, value in first.items() if term in second) / total
