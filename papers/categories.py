"""How OAI-PMH sets (`cs`, `cs:cs:CL`, `physics:hep-th`) relate to categories (`cs.CL`)."""

from collections.abc import Iterable

ALL = "all"
# Every other archive belongs to the group `physics`.
_OWN_GROUP = {"cs", "econ", "eess", "math", "q-bio", "q-fin", "stat"}


def set_of(category: str) -> str:
    archive, _, subject = category.partition(".")
    group = archive if archive in _OWN_GROUP else "physics"
    return ":".join(filter(None, (group, archive, subject)))


def includes(outer: str, inner: str) -> bool:
    """Whether every paper of the set `inner` is in the set `outer`."""
    return outer == ALL or f"{inner}:".startswith(f"{outer}:")


def in_sets(categories: str, sets: Iterable[str]) -> bool:
    """Whether any of the space-separated categories lies in any of the sets."""
    own = [set_of(category) for category in categories.split()]
    return any(includes(outer, inner) for outer in sets for inner in own)
