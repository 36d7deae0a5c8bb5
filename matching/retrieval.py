"""Exact search for each idea's nearest papers, by meaning and by rare words.

Papers before and after an idea's date compete apart, so a date filter costs no recall.
It takes plain vectors and dates, and papers in any order and any number of batches.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

# The deep lane is for very close papers, so that a crowded topic cannot push out a restatement.
DEPTHS = {"meaning": 6, "words": 3, "close": 30}
CLOSE_COSINE = 0.8
LEAST_WORD_COSINE = 0.1
_DIGITS = 5
_BUCKETS = 2**20
_TERM = np.dtype([("bucket", "<i4"), ("weight", "<f4")])

# By lane, such as "meaning before": [score, paper] pairs, best first.
Shortlist = dict[str, list[list[float]]]


def pack_terms(weights: Mapping[str, float]) -> bytes:
    """A unit sparse vector, as it is stored."""
    terms = np.array(
        [(zlib.crc32(term.encode()) % _BUCKETS, weight) for term, weight in weights.items()], _TERM
    )
    terms["weight"] /= np.linalg.norm(terms["weight"]) or 1
    return terms.tobytes()


@dataclass(frozen=True)
class Batch:
    """Ideas or papers, a row each. Times are in seconds."""

    ids: NDArray[np.int64]
    times: NDArray[np.float64]
    vectors: NDArray[np.float32]
    terms: Sequence[bytes]

    def words(self) -> csr_matrix:
        flat = np.frombuffer(b"".join(self.terms), _TERM)
        starts = np.cumsum([0, *map(len, self.terms)]) // _TERM.itemsize
        parts = flat["weight"].copy(), flat["bucket"].copy(), starts
        return csr_matrix(parts, shape=(len(self.terms), _BUCKETS))

    @cached_property
    def by_word(self) -> csr_matrix:
        return self.words().T.tocsr()

    def take(self, rows: NDArray[np.intp]) -> "Batch":
        terms = [self.terms[row] for row in rows.tolist()]
        return Batch(self.ids[rows], self.times[rows], self.vectors[rows], terms)

    def __add__(self, other: "Batch") -> "Batch":
        return Batch(
            np.concatenate([self.ids, other.ids]),
            np.concatenate([self.times, other.times]),
            np.concatenate([self.vectors, other.vectors]),
            [*self.terms, *other.terms],
        )


def offer(ideas: Batch, shortlists: Sequence[Shortlist], papers: Batch, floor: float) -> None:
    """Let these papers into the ideas' shortlists, where they beat the papers already there."""
    if not len(ideas.ids) or not len(papers.ids):
        return
    cosines = ideas.vectors @ papers.vectors.T
    overlaps = papers.words() @ ideas.by_word
    places = np.flatnonzero(overlaps.data >= LEAST_WORD_COSINE)
    rows, columns = overlaps.indices[places], np.searchsorted(overlaps.indptr, places, "right") - 1
    near = cosines[rows, columns] >= floor
    by_words = rows[near], columns[near], overlaps.data[places[near]]
    least = {"meaning": floor, "words": LEAST_WORD_COSINE, "close": max(floor, CLOSE_COSINE)}
    later = papers.times[None, :] > ideas.times[:, None]
    for side, on_side in (("before", ~later), ("after", later)):
        if not on_side.any():
            continue
        # Few papers reach a filled lane's bar, and only those are sorted and inserted.
        bars = {measure: _bars(shortlists, measure, side, least[measure]) for measure in DEPTHS}
        reached = on_side & (cosines >= np.minimum(bars["meaning"], bars["close"])[:, None])
        rows, columns = np.divmod(np.flatnonzero(reached), len(papers.ids))
        by_meaning = rows, columns, cosines[rows, columns]
        for measure, depth in DEPTHS.items():
            rows, columns, scores = by_words if measure == "words" else by_meaning
            chosen = np.flatnonzero(on_side[rows, columns] & (scores >= bars[measure][rows]))
            chosen = chosen[np.lexsort((-scores[chosen], rows[chosen]))]
            place = np.arange(len(chosen)) - np.searchsorted(rows[chosen], rows[chosen])
            for at in chosen[place < depth]:
                lane = shortlists[rows[at]].setdefault(f"{measure} {side}", [])
                _insert(lane, float(scores[at]), int(papers.ids[columns[at]]), depth)


def _bars(
    shortlists: Sequence[Shortlist], measure: str, side: str, least: float
) -> NDArray[np.float32]:
    """What a paper needs to enter each idea's lane, less the rounding of the scores held."""
    name, depth = f"{measure} {side}", DEPTHS[measure]
    lanes = (shortlist.get(name, []) for shortlist in shortlists)
    bars = [lane[-1][0] - 10**-_DIGITS if len(lane) >= depth else least for lane in lanes]
    return np.maximum(bars, least).astype(np.float32)


def _insert(lane: list[list[float]], score: float, paper: int, depth: int) -> None:
    # A revised paper comes again, and must not take two places.
    others = [held for held in lane if held[1] != paper]
    lane[:] = sorted([*others, [round(score, _DIGITS), paper]], reverse=True)[:depth]


def nearest(shortlist: Shortlist) -> list[int]:
    """By meaning, best first. Later papers stand in only where there is no earlier one."""
    lane = shortlist.get("meaning before") or shortlist.get("meaning after", [])
    return [int(paper) for _, paper in lane]


def papers_in(shortlist: Shortlist) -> set[int]:
    return {int(paper) for lane in shortlist.values() for _, paper in lane}
