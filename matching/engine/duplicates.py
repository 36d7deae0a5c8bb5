"""Whether two dreams are one idea, lightly reworded or corrected."""

from .texts import Idea
from .words import terms

# The cosine between two dreams' vectors below which they are never near-duplicates.
# Different ideas that a generator poured into one template reach about 0.85.
DUPLICATE_FLOOR = 0.87
# Cosine alone cannot tell a rewording from another idea on a narrow topic, so the distinctive words
# must be shared too: this much at the floor, and less the closer the vectors are.
LEAST_OVERLAP = 0.6
OVERLAP_PER_COSINE = 2.0


def is_near_duplicate(a: Idea, b: Idea, cosine: float) -> bool:
    """`cosine` is between the two dreams' vectors from `LocalMatcher.idea_vectors`."""
    margin = float(cosine) - DUPLICATE_FLOOR
    return margin >= 0 and _overlap(a.text, b.text) >= LEAST_OVERLAP - OVERLAP_PER_COSINE * margin


def _overlap(a: str, b: str) -> float:
    """Dice's coefficient of the two texts' stems, weighted by rarity."""
    first, second = terms(a), terms(b)
    total = sum(first.values()) + sum(second.values())
    if not total:
        return float(a.split() == b.split())
    return 2 * sum(value for term, value in first.items() if term in second) / total
