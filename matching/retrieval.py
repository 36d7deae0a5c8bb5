"""Exact search for each idea's nearest papers, by meaning and by rare words.

Papers before and after an idea's date compete apart, so a date filter costs no recall.
It takes plain vectors and dates, and papers in any order and any number of batches.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

# The deep lane is for very close papers, so that a crowded topic cannot push out a restatement.
DEPTHS = {"meaning": 6, "words": 3, "close": 30}
CLOSE_COSINE = 0.8
LEAST_WORD_COSINE = 0.1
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
        starts = np.cumsum([0, *(len(terms) // _TERM.itemsize for terms in self.terms)])
        parts = flat["weight"].copy(), flat["bucket"].copy(), starts
        return csr_matrix(parts, shape=(len(self.terms), _BUCKETS))


def offer(ideas: Batch, shortlists: Sequence[Shortlist], papers: Batch, floor: float) -> None:
    """Let these papers into the ideas' shortlists, where they beat the papers already there."""
    cosines = ideas.vectors @ papers.vectors.T
    rows, columns = np.nonzero(cosines >= floor)
    if not len(rows):
        return
    overlaps = np.asarray((ideas.words() @ papers.words().T).toarray()[rows, columns])
    later = papers.times[columns] > ideas.times[rows]
    measures = {
        "meaning": (cosines[rows, columns], floor),
        "words": (overlaps, LEAST_WORD_COSINE),
        "close": (cosines[rows, columns], CLOSE_COSINE),
    }
    for measure, (scores, least) in measures.items():
        for side, on_side in (("before", ~later), ("after", later)):
            chosen = np.flatnonzero(on_side & (scores >= least))
            chosen = chosen[np.lexsort((-scores[chosen], rows[chosen]))]
            place = np.arange(len(chosen)) - np.searchsorted(rows[chosen], rows[chosen])
            for at in chosen[place < DEPTHS[measure]]:
                lane = shortlists[rows[at]].setdefault(f"{measure} {side}", [])
                _insert(lane, float(scores[at]), int(papers.ids[columns[at]]), DEPTHS[measure])


def _insert(lane: list[list[float]], score: float, paper: int, depth: int) -> None:
    # A revised paper comes again, and must not take two places.
    others = [held for held in lane if held[1] != paper]
    lane[:] = sorted([*others, [round(score, 5), paper]], reverse=True)[:depth]


def nearest(shortlist: Shortlist) -> list[int]:
    """By meaning, best first. Later papers stand in only where there is no earlier one."""
    lane = shortlist.get("meaning before") or shortlist.get("meaning after", [])
    return [int(paper) for _, paper in lane]


def papers_in(shortlist: Shortlist) -> set[int]:
    return {int(paper) for lane in shortlist.values() for _, paper in lane}
