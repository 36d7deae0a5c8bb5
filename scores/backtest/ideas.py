"""Read a set of ideas, and find which of them are one idea."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import chain, count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from common.errors import RegistryError
from dream_client.importers import CannotImport, Draft, read_path
from matching.controls.recipe import lot
from matching.engine.duplicates import DUPLICATE_FLOOR, is_near_duplicate
from matching.engine.texts import Idea
from scores.trials import Kind

MARGIN_DAYS = 180
SEED = "1"
# As in the registry: a set that repeats itself must not cost the square of its size.
_MOST_COMPARED = 20


@dataclass
class Entrant:
    """An idea that is put to the papers: one of the set's own, or a decoy."""

    id: str
    idea: Idea
    kind: Kind = "dream"
    # What the file calls it. It need not be unique.
    source_id: str = ""
    cluster: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    distance: float | None = None
    useful: bool | None = None
    # Marked in its file as not to be shown.
    sealed: bool = False
    stands_for: str = ""
    donors: tuple[str, ...] = ()


@dataclass(frozen=True)
class Dates:
    frozen: datetime
    margin_days: int = MARGIN_DAYS

    @property
    def start(self) -> datetime:
        """Of the clock: the end of the margin."""
        return self.frozen + timedelta(days=self.margin_days)


@dataclass(frozen=True)
class IdeaSet:
    name: str
    dates: Dates
    entrants: list[Entrant]
    # How many the file holds. More than the entrants if those are a sample.
    held: int
    # For the person at the terminal. They name local files, so no report holds them.
    remarks: list[str] = field(default_factory=list)


def names_of(paths: Sequence[Path]) -> list[str]:
    """A different one for each set, and fit to name a folder."""
    names: list[str] = []
    for path in paths:
        stem = re.sub(r"[^\w-]+", "-", path.resolve().stem).strip("-")[:40] or "ideas"
        choices = chain([stem], (f"{stem}-{number}" for number in count(2)))
        names.append(next(name for name in choices if name not in names))
    return names


def read_set(path: Path, name: str, dates: Dates, seed: str, sample: int | None = None) -> IdeaSet:
    try:
        export = read_path(path)
    except CannotImport as error:
        raise RegistryError(str(error)) from None
    drafts = [draft for night in export.nights for draft in night.dreams]
    entrants = entrants_of(drafts)
    # By text, so that the order of the file cannot change who is drawn.
    drawn = sorted(entrants, key=lambda each: lot(seed, "sample", each.idea.text))[:sample]
    if not any(each.kind == "dream" for each in drawn):
        found = "only controls" if drawn else "no ideas"
        raise RegistryError(" ".join([f"{path}: there are {found} to score.", *export.notes[:3]]))
    drawn.sort(key=lambda each: int(each.id))
    return IdeaSet(name, dates, drawn, len(drafts), export.notes)


def entrants_of(drafts: Sequence[Draft]) -> list[Entrant]:
    return [_entrant(number, draft) for number, draft in enumerate(drafts, 1)]


def _entrant(number: int, draft: Draft) -> Entrant:
    content = draft.content
    title, connection, mechanism, implication = draft.texts
    labels = {"generator": content.generator, "arm": content.arm, "band": content.band}
    return Entrant(
        id=str(number),
        idea=Idea(connection, title, mechanism, implication),
        kind="control" if content.control else "dream",
        source_id=content.source_id or "",
        labels={name: value for name, value in labels.items() if value},
        distance=content.distance,
        useful=draft.keep,
        sealed=draft.seal,
    )


def clusters(entrants: Sequence[Entrant], vectors: NDArray[np.float32]) -> list[str]:
    """For each, the id of the first in its family of near-duplicates. Controls keep apart."""
    first = list(range(len(entrants)))

    def root(row: int) -> int:
        while first[row] != row:
            row = first[row]
        return row

    for row, one in enumerate(entrants):
        cosines = vectors[:row] @ vectors[row]
        close = np.flatnonzero(cosines >= DUPLICATE_FLOOR)
        for earlier in close[np.argsort(cosines[close], kind="stable")][-_MOST_COMPARED:].tolist():
            other = entrants[earlier]
            if other.kind == one.kind and is_near_duplicate(one.idea, other.idea, cosines[earlier]):
                low, high = sorted((root(row), root(earlier)))
                first[high] = low
    return [entrants[root(row)].id for row in range(len(entrants))]
