"""Read stored vectors in batches. A process keeps a bounded number, to read each only once."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.db.models import BinaryField, Func, QuerySet
from numpy.typing import NDArray

from matching.models import DreamEmbedding, PaperEmbedding
from matching.retrieval import Batch

_ROWS_A_BLOCK = 5000


@dataclass(frozen=True)
class _Block:
    batch: Batch
    # Each row's value in the column that orders them.
    places: NDArray[np.int64]

    def only(self, chosen: NDArray[np.bool_]) -> "_Block":
        if chosen.all():
            return self
        return _Block(self.batch.take(np.flatnonzero(chosen)), self.places[chosen])

    def __add__(self, other: "_Block") -> "_Block":
        return _Block(self.batch + other.batch, np.concatenate([self.places, other.places]))


def batches(rows: QuerySet[Any], *, id: str, time: str, order: str, size: int) -> Iterator[Batch]:
    """`order` must name a column that is unique among the rows."""
    return (block.batch for block in _blocks(rows, id, time, order, size))


def _blocks(rows: QuerySet[Any], id: str, time: str, order: str, size: int) -> Iterator[_Block]:
    # pgvector's binary form: four bytes of header, then big-endian floats. Text is far slower.
    packed = Func("vector", function="vector_send", output_field=BinaryField())
    rows = rows.annotate(packed=packed).order_by(order)
    page = rows
    while found := list(page.values_list(id, time, "packed", "terms", order)[:size]):
        ids, times, vectors, terms, places = zip(*found, strict=True)
        matrix = np.frombuffer(b"".join(vectors), ">f4").reshape(len(ids), -1)[:, 1:]
        seconds = np.array([moment.timestamp() for moment in times])
        batch = Batch(np.array(ids), seconds, matrix.astype(np.float32), terms)
        yield _Block(batch, np.array(places))
        if len(found) < size:
            break
        page = rows.filter(**{f"{order}__gt": places[-1]})


@dataclass
class _Kept:
    """The first rows of a table whose new and changed rows always come at the end of `order`."""

    id: str
    time: str
    order: str
    most_bytes: int
    blocks: list[_Block] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def read(self, rows: QuerySet[Any]) -> Iterator[_Block]:
        with self.lock:
            if not self._ends_as_stored(rows):
                self.blocks = []
            rest = self._after(rows, int(self.blocks[-1].places[-1]) if self.blocks else 0)
            while self._has_room() and (block := next(rest, None)):
                self._add(block)
            kept = self.blocks
        yield from kept
        yield from rest

    def _after(self, rows: QuerySet[Any], place: int, size: int = 0) -> Iterator[_Block]:
        later = rows.filter(**{f"{self.order}__gt": place})
        return _blocks(later, self.id, self.time, self.order, size or _ROWS_A_BLOCK)

    def _ends_as_stored(self, rows: QuerySet[Any]) -> bool:
        """Not so under another model, or after the database was restored."""
        if not self.blocks:
            return True
        last = self.blocks[-1]
        stored = next(self._after(rows, int(last.places[-1]) - 1, size=1), None)
        return (
            stored is not None
            and (stored.places[0], stored.batch.ids[0]) == (last.places[-1], last.batch.ids[-1])
            and np.array_equal(stored.batch.vectors[0], last.batch.vectors[-1])
        )

    def _has_room(self) -> bool:
        return sum(block.batch.vectors.nbytes for block in self.blocks) < self.most_bytes

    def _add(self, new: _Block) -> None:
        # A new list each time: another thread may still be going through the old one.
        current = (old.only(~np.isin(old.batch.ids, new.batch.ids)) for old in self.blocks)
        blocks = [block for block in current if len(block.places)]
        if blocks and len(blocks[-1].places) + len(new.places) <= _ROWS_A_BLOCK:
            new = blocks.pop() + new
        self.blocks = [*blocks, new]


# 400,000 papers and 200,000 dreams under the default model.
_papers = _Kept("paper_id", "paper__submitted_at", "change", most_bytes=600 * 2**20)
_dreams = _Kept("dream_id", "dream__received", "pk", most_bytes=300 * 2**20)


def paper_batches(model: str, through: int) -> Iterator[Batch]:
    """All papers up to a change number."""
    for block in _papers.read(PaperEmbedding.objects.filter(model=model)):
        if block.places[0] > through:
            break
        yield block.only(block.places <= through).batch


def changed_paper_batches(model: str, after: int, through: int) -> Iterator[Batch]:
    """Read from the database, so that the cost follows their number alone."""
    rows = PaperEmbedding.objects.filter(model=model, change__gt=after, change__lte=through)
    return batches(rows, id=_papers.id, time=_papers.time, order="change", size=_ROWS_A_BLOCK)


def dream_batches(model: str) -> Iterator[Batch]:
    """It may still give a dream that has been redacted."""
    return (block.batch for block in _dreams.read(DreamEmbedding.objects.filter(model=model)))
