"""One page of what a search finds. A deep page costs no more than the first."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from django.contrib.postgres.search import SearchRank
from django.db.models import F, QuerySet

from dreams.models import Dream
from matching.catalogue import folding, meanings, words
from matching.catalogue.models import Words
from matching.catalogue.search import DreamSearch
from matching.engine.embedding import Vectors

Order = Literal["newest", "words", "meaning"]
# Ranking all that hold a common word would cost more with each dream. So the newest so many are
# ranked, then the next so many.
RANKED_TOGETHER = 300
_LARGEST_BATCH = 2000
# PostgreSQL's flag: divide a rank by the logarithm of the text's length.
_BY_LENGTH = 1

# A dream's sequence number, its number of near-duplicates, and the cursor that follows it.
_Place = tuple[int, int, int]


@dataclass(frozen=True)
class Found:
    order: Order
    seqs: list[int] = field(default_factory=list)
    near_duplicates: dict[int, int] = field(default_factory=dict)
    cursor: int | None = None

    def dreams(self) -> list[Dream]:
        held = Dream.objects.select_related("registrant").in_bulk(self.seqs)
        return [held[seq] for seq in self.seqs]


def find(
    search: DreamSearch,
    limit: int,
    cursor: int | None = None,
    *,
    fold: bool = False,
    newest_first: bool = False,
) -> Found:
    """A search by meaning falls back on words where it must; `order` then says so."""
    if (vector := search.meaning()) is not None:
        return find_closest(search, vector, limit, cursor, fold=fold, newest_first=newest_first)
    dreams = search.with_words()
    if not search.q or newest_first or words.ids_in(search.q):
        return _page("newest", _newest(search, dreams, cursor, fold, 2 * limit), limit)
    return _page("words", _ranked(search, dreams, cursor, fold), limit)


def newest(search: DreamSearch, limit: int) -> list[int]:
    return find(search, limit, newest_first=True).seqs


def find_closest(
    search: DreamSearch,
    vector: Vectors,
    limit: int,
    cursor: int | None = None,
    *,
    fold: bool = False,
    newest_first: bool = False,
) -> Found:
    dreams = search.filtered()
    # An original that SQL lets through may yet lack the outcome that its copy has.
    among = folding.without_copies(dreams) if fold and not search.outcome else dreams
    close = list(meanings.nearest(vector, among))
    kept = search.by_outcome(close)
    shown = folding.fold(kept, kept.intersection) if fold else dict.fromkeys(kept, 0)
    ordered = sorted(close, reverse=True) if newest_first else close
    places = ((seq, shown[seq], at + 1) for at, seq in enumerate(ordered) if seq in shown)
    return _page("meaning", (place for place in places if place[2] > (cursor or 0)), limit)


def _page(order: Order, places: Iterator[_Place], limit: int) -> Found:
    taken = list(islice(places, limit + 1))
    counts = {seq: count for seq, count, _ in taken[:limit]}
    return Found(order, list(counts), counts, taken[-2][2] if len(taken) > limit else None)


def _shown(
    search: DreamSearch, dreams: QuerySet[Dream], seqs: list[int], fold: bool
) -> dict[int, int]:
    def found_among(others: set[int]) -> set[int]:
        if dreams.query.has_filters():
            others = set(dreams.filter(pk__in=others).values_list("pk", flat=True))
        return search.by_outcome(others)

    kept = search.by_outcome(seqs)
    return folding.fold(kept, found_among) if fold else dict.fromkeys(kept, 0)


def _older(dreams: QuerySet[Dream], before: int | None) -> QuerySet[Dream]:
    return (dreams if before is None else dreams.filter(pk__lt=before)).order_by("-pk")


def _newest(
    search: DreamSearch, dreams: QuerySet[Dream], before: int | None, fold: bool, size: int
) -> Iterator[_Place]:
    """The cursor is a sequence number."""
    while seqs := list(_older(dreams, before).values_list("pk", flat=True)[:size]):
        shown = _shown(search, dreams, seqs, fold)
        yield from ((seq, shown[seq], seq) for seq in seqs if seq in shown)
        if len(seqs) < size:
            return
        before, size = seqs[-1], min(4 * size, _LARGEST_BATCH)


def _ranked(
    search: DreamSearch, dreams: QuerySet[Dream], cursor: int | None, fold: bool
) -> Iterator[_Place]:
    """The cursor names a block and a place in it, so that new dreams shift no later page."""
    before, skipped = divmod(cursor, RANKED_TOGETHER + 1) if cursor else (None, 0)
    rank = SearchRank(F("stems"), words.stems_of(search.q or ""), normalization=_BY_LENGTH)
    while True:
        block = Words.objects.filter(pk__in=_older(dreams, before).values("pk")[:RANKED_TOGETHER])
        if not (seqs := list(block.order_by(rank.desc(), "-pk").values_list("pk", flat=True))):
            return
        shown = _shown(search, dreams, seqs[skipped:], fold)
        start = (max(seqs) + 1) * (RANKED_TOGETHER + 1)
        yield from ((seq, shown[seq], start + at) for at, seq in enumerate(seqs, 1) if seq in shown)
        if len(seqs) < RANKED_TOGETHER:
            return
        before, skipped = min(seqs), 0
