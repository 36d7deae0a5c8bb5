"""Decoys: ideas that nobody had, put together from the parts of neighbouring dreams.

All chance comes from SHA-256, so a seed gives the same decoys on any Python.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matching.engine.duplicates import is_near_duplicate
from matching.engine.texts import Idea

# Raise it with any change of code that can change a decoy.
VERSION = 1
# Parts drawn from all over an area make an idea that is further from every paper than a real one.
NEIGHBOURS = 8
# Dreams further apart than this are not of one research area.
AREA_COSINE = 0.4
# A daemon that repeats itself nightly must not make each decoy cost more than the last.
MOST_COMPARED = 200
# A title names its connection, so the two stay together.
PARTS = (("title", "connection"), ("mechanism",), ("testable_implication",))


@dataclass(frozen=True, eq=False)
class Source:
    """A real idea. `vector` is its unit row from `LocalMatcher.idea_vectors`."""

    id: str
    idea: Idea
    vector: NDArray[np.float32]
    # Donors come from the dream's own area. Left empty, nearness alone makes the area.
    area: str = ""
    # Shared by ideas known to be near-duplicates. Texts are compared as well.
    cluster: str = ""


@dataclass(frozen=True)
class Decoy:
    stands_for: str
    # Its number among the decoys of that dream, from 0.
    number: int
    # Whose connection, mechanism and testable implication it has; "" for a part that it lacks.
    donors: tuple[str, ...]
    idea: Idea


def describe() -> dict[str, Any]:
    return {
        "version": VERSION,
        "neighbours": NEIGHBOURS,
        "area_cosine": AREA_COSINE,
        "most_compared": MOST_COMPARED,
        "parts": [list(part) for part in PARTS],
    }


def lot(seed: str, *names: object) -> float:
    """A number from 0 up to 1 that nobody can tell before the seed is known."""
    digest = hashlib.sha256("\n".join(map(str, (seed, *names))).encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48


def has_parts(idea: Idea) -> bool:
    """A connection by itself cannot be recombined: a copy of another's is a real idea."""
    return bool(idea.mechanism.strip() or idea.testable_implication.strip())


def make_decoys(
    dreams: Sequence[Source], seed: str, *, each: int = 1, donors: Sequence[Source] | None = None
) -> list[Decoy]:
    """Up to `each` different decoys for each dream, from `donors` or else the other dreams.

    A dream gets none if it has only a connection, or too few neighbours with the parts that it has.
    """
    pool = sorted(dreams if donors is None else donors, key=lambda source: source.id)
    if not pool:
        return []
    vectors = np.stack([source.vector for source in pool])
    areas = np.array([source.area for source in pool])
    made = []
    for dream in dreams:
        cosines = np.where(areas == dream.area, vectors @ dream.vector, -1)
        nearest = [pool[row] for row in nearest_rows(cosines)]
        made += decoys_for(dream, nearest, seed, each)
    return made


def nearest_rows(cosines: NDArray[Any]) -> list[int]:
    """The rows that are worth comparing, nearest first. The earlier row wins a tie."""
    rows = np.flatnonzero(cosines >= AREA_COSINE)
    # Rounded, so that the order of a sum cannot change the order of the rows.
    order = np.argsort(-np.round(cosines[rows].astype(np.float64), 4), kind="stable")
    return [int(row) for row in rows[order[:MOST_COMPARED]]]


def decoys_for(dream: Source, nearest: Sequence[Source], seed: str, each: int = 1) -> list[Decoy]:
    """`nearest` are its possible donors, in the order that `nearest_rows` gives."""
    if not has_parts(dream.idea):
        return []
    neighbours = _neighbours(dream, nearest)
    wanted = _shape(dream.idea)
    if len(neighbours) < sum(wanted):
        return []
    made: dict[tuple[str, ...], Decoy] = {}
    for number in range(each):
        drawn = _draw(neighbours, seed, dream.id, number)
        donors = [next(drawn) if has else None for has in wanted]
        ids = tuple(donor.id if donor else "" for donor in donors)
        idea = recombine([donor.idea if donor else None for donor in donors], like=dream.idea)
        made.setdefault(ids, Decoy(dream.id, len(made), ids, idea))
    return list(made.values())


def recombine(donors: Sequence[Idea | None], *, like: Idea) -> Idea:
    """Each donor gives its part, without a title unless the dream `like` has one."""
    texts = {
        name: getattr(donor, name)
        for donor, part in zip(donors, PARTS, strict=True)
        for name in part
        if donor and (name == "connection" or getattr(like, name).strip())
    }
    return Idea(**texts)


def _shape(idea: Idea) -> list[bool]:
    return [any(getattr(idea, name).strip() for name in part) for part in PARTS]


def _neighbours(dream: Source, nearest: Sequence[Source]) -> list[Source]:
    """The nearest that have the dream's parts, and are neither it nor each other over again."""
    wanted = _shape(dream.idea)
    kept: list[Source] = []
    for source in nearest:
        fits = all(
            has or not needed for has, needed in zip(_shape(source.idea), wanted, strict=True)
        )
        if fits and not any(_same(source, other) for other in (dream, *kept)):
            kept.append(source)
            if len(kept) == NEIGHBOURS:
                break
    return kept


def _same(a: Source, b: Source) -> bool:
    if a.id == b.id or (a.cluster and a.cluster == b.cluster):
        return True
    return is_near_duplicate(a.idea, b.idea, float(a.vector @ b.vector))


def _draw(neighbours: Sequence[Source], seed: str, dream: str, number: int) -> Iterator[Source]:
    # A lot for each, so that a neighbour more or less seldom changes who is drawn.
    return iter(sorted(neighbours, key=lambda source: lot(seed, dream, number, source.id)))
