"""A dream names no field, so it takes that of the papers nearest to it."""

from collections import Counter
from collections.abc import Iterable


def field_of(categories: Iterable[str]) -> str:
    """The commonest primary category, such as cs.CL. The nearest paper comes first, and wins ties.

    Empty where no paper is near.
    """
    primaries = Counter(listed.split()[0] for listed in categories if listed.strip())
    return primaries.most_common(1)[0][0] if primaries else ""
