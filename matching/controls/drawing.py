"""Which dreams of a log get controls, and from which donors. It needs nothing but the log."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matching.controls import recipe
from matching.controls.recipe import Decoy, Source

# The first so many dreams all get controls, and the nth after them with a chance of this over n.
ALL_UP_TO = 1000


@dataclass(frozen=True)
class Ticket:
    """A dream, and the first checkpoint that covers its text.

    Its root depends on the dream's id, which the registry drew, so the owner cannot choose it.
    """

    seq: int
    id: str
    # Among all the log's dreams, from 1.
    number: int
    size: int
    root: bytes

    @property
    def seed(self) -> str:
        return self.root.hex()

    @property
    def sampled(self) -> bool:
        return recipe.lot(self.seed, "sample", self.id) * self.number < ALL_UP_TO


@dataclass(frozen=True)
class Donors:
    """Public dreams that are not controls, in the log's order."""

    seqs: NDArray[np.int64]
    # Of the entry that made each public: its own, or its reveal.
    places: NDArray[np.int64]
    vectors: NDArray[np.float32]


def describe(model: str) -> dict[str, Any]:
    return {
        "recipe": recipe.describe(),
        "model": model,
        "all_up_to": ALL_UP_TO,
        "seed": "the root, in hex, of the first checkpoint that covers the dream or its reveal",
        "donors": "dreams that are public at that checkpoint, and are not controls",
    }


def draw_decoys(
    tickets: Sequence[Ticket],
    donors: Iterable[Donors],
    read: Callable[[list[int]], Mapping[int, Source]],
) -> dict[int, Decoy]:
    """By the sequence number of the dream. `read` gives those dreams that are still readable."""
    dreams = read([ticket.seq for ticket in tickets if ticket.sampled])
    tickets = [t for t in tickets if t.seq in dreams and recipe.has_parts(dreams[t.seq].idea)]
    if not tickets:
        return {}
    vectors = np.stack([dreams[ticket.seq].vector for ticket in tickets])
    made = {}
    for ticket, seqs in zip(tickets, _nearest(tickets, vectors, donors), strict=True):
        found = read(seqs)
        nearest = [found[seq] for seq in seqs if seq in found]
        for decoy in recipe.decoys_for(dreams[ticket.seq], nearest, ticket.seed):
            made[ticket.seq] = decoy
    return made


def _nearest(
    tickets: Sequence[Ticket], vectors: NDArray[np.float32], donors: Iterable[Donors]
) -> list[list[int]]:
    best = [(np.zeros(0, np.int64), np.zeros(0, np.float32)) for _ in tickets]
    for batch in donors:
        for row, cosines in enumerate(vectors @ batch.vectors.T):
            public = batch.places < tickets[row].size
            seqs = np.concatenate([best[row][0], batch.seqs[public]])
            scores = np.concatenate([best[row][1], cosines[public]])
            kept = recipe.nearest_rows(scores)
            best[row] = seqs[kept], scores[kept]
    return [seqs.tolist() for seqs, _ in best]
