"""The mirror in time: as many papers before an idea's date as after it, searched in one way.

An idea that matches the past as well as the future foresaw nothing.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matching import retrieval
from matching.retrieval import Batch, Shortlist


@dataclass(frozen=True)
class Window:
    """The papers nearest in time to a date: as many on one side as on the other."""

    before: NDArray[np.int64]
    after: NDArray[np.int64]

    @property
    def papers(self) -> int:
        """On each side."""
        return len(self.before)


def window(
    ids: NDArray[np.int64],
    times: NDArray[Any],
    date: float,
    *,
    after: float | None = None,
    most: int | None = None,
) -> Window:
    """The last papers up to `date` and the first past it, as many as the thinner side has.

    With `after`, the later side starts there instead, and the papers between are on neither.
    """
    order = np.lexsort((ids, times))
    end, start = np.searchsorted(times[order], [date, date if after is None else after], "right")
    count = min(int(end), len(ids) - int(start), len(ids) if most is None else most)
    return Window(ids[order[end - count : end]], ids[order[start : start + count]])


def reflect(
    ideas: Batch, papers: Iterable[Batch], sides: Window, floor: float
) -> list[tuple[list[int], list[int]]]:
    """For each of these ideas, which share a window: the papers to assess, before and after.

    `papers` must hold the window's papers, and may hold others. The ideas' own times are not used.
    """
    shortlists: list[Shortlist] = [{} for _ in ideas.ids]
    dateless = replace(ideas, times=np.zeros(len(ideas.ids)))
    for batch in papers:
        later = np.isin(batch.ids, sides.after)
        rows = np.flatnonzero(later | np.isin(batch.ids, sides.before))
        if len(rows):
            inside = replace(batch.take(rows), times=np.where(later[rows], 1.0, -1.0))
            retrieval.offer(dateless, shortlists, inside, floor)
    return [(_on("before", shortlist), _on("after", shortlist)) for shortlist in shortlists]


def _on(side: str, shortlist: Shortlist) -> list[int]:
    lanes = {name: lane for name, lane in shortlist.items() if name.endswith(side)}
    return sorted(retrieval.papers_in(lanes))
