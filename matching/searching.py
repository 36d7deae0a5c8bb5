"""Search the papers that each dream has not met yet. Exact: each meets every paper once.

All dreams move from stop to stop together. A stop is a paper change number.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from django.db import transaction
from django.db.models import Exists, F, Max, Min, OuterRef, QuerySet

from common.progress import progress_bar
from matching import retrieval
from matching.controls import rounds
from matching.engine.cores import on_each_core, usable_cores
from matching.fields import field_of
from matching.indexing import indexed_through
from matching.matcher import Matcher
from matching.models import DreamEmbedding, Pair, PaperEmbedding, Search
from matching.pieces import Until, work_through
from matching.readable import still_readable
from matching.retrieval import Batch, Shortlist
from matching.vectors import batches, changed_paper_batches, paper_batches
from papers.models import Paper
from papers.store import count_papers, last_change

# A piece is the dreams among so many entries of the log.
_ENTRIES_A_PIECE = 2000
# While papers wait to be embedded, stops lie this far apart: each reads every dream's vector.
_LEAST_STRIDE, _MOST_STRIDE = 2000, 20_000


def behind(matcher: Matcher, stop: int) -> QuerySet[Search]:
    embedded = DreamEmbedding.objects.filter(dream=OuterRef("dream"), model=matcher.model)
    owed = Search.objects.filter(through__lt=stop) | Search.objects.filter(matcher.outdated)
    return owed.filter(Exists(embedded))


def next_stop(matcher: Matcher) -> int:
    """0 while there is nothing to search."""
    if not (indexed := indexed_through(matcher)) or not Search.objects.exists():
        return 0
    current = Search.objects.filter(protocol=matcher.protocol)
    stop: int = current.aggregate(last=Max("through"))["last"] or 0
    stride = min(max(stop, _LEAST_STRIDE), _MOST_STRIDE)
    if indexed <= stop or (indexed < stop + stride and indexed < last_change()):
        return stop
    on_the_way = behind(matcher, stop).filter(protocol=matcher.protocol, through__gt=0)
    return stop if on_the_way.exists() else indexed


def search(matcher: Matcher, *, show: bool, until: Until = None) -> int:
    """Returns how many dreams were moved on."""
    current = _Round(matcher, 0)

    def owed() -> list[int]:
        nonlocal current
        if (stop := next_stop(matcher)) != current.stop:
            current = _Round(matcher, stop)
        return current.pieces() if stop else []

    def move(claimed: list[int]) -> int:
        count = current.move(claimed[0])
        bar.update(count)
        return count

    total = behind(matcher, stop).count() if show and (stop := next_stop(matcher)) else 0
    with progress_bar("Searching", total, " dreams", show=show) as bar:
        return work_through("searching", owed, move, size=1, until=until)


@dataclass
class _Round:
    matcher: Matcher
    stop: int
    _held: int | None = None
    _recent: dict[int, list[Batch]] = field(default_factory=dict)

    def pieces(self) -> list[int]:
        """First searches come first, and of those the newest."""
        rows = behind(self.matcher, self.stop).annotate(piece=F("dream") / _ENTRIES_A_PIECE)
        ordered = rows.values("piece").annotate(least=Min("through")).order_by("least", "-piece")
        return [row["piece"] for row in ordered]

    def move(self, piece: int) -> int:
        first = piece * _ENTRIES_A_PIECE
        by_start: dict[int, dict[int, Shortlist]] = {}
        rows = behind(self.matcher, self.stop).filter(
            pk__gte=first, pk__lt=first + _ENTRIES_A_PIECE
        )
        for seq, protocol, start, held in rows.values_list(
            "pk", "protocol", "through", "shortlist"
        ):
            if protocol != self.matcher.protocol.pk:
                start, held = 0, {}
            by_start.setdefault(start, {})[seq] = held
        for start in sorted(by_start):
            self._search(by_start[start], start)
        return sum(map(len, by_start.values()))

    def _papers(self, start: int) -> Iterable[Batch]:
        if not start:
            return paper_batches(self.matcher.model, self.stop)
        changed = changed_paper_batches(self.matcher.model, start, self.stop)
        if self.stop - start > 2 * _MOST_STRIDE:
            return changed
        if start not in self._recent:
            self._recent = {start: list(changed)}
        return self._recent[start]

    def _search(self, before: dict[int, Shortlist], start: int) -> None:
        after = {seq: {name: [*lane] for name, lane in old.items()} for seq, old in before.items()}
        stored = DreamEmbedding.objects.filter(model=self.matcher.model, dream__in=list(before))
        for dreams in batches(
            stored,
            id="dream_id",
            time="dream__received",
            order="dream_id",
            size=_ENTRIES_A_PIECE + 1,
        ):
            rows = np.array_split(np.arange(len(dreams.ids)), usable_cores())
            shares = [dreams.take(some) for some in rows if len(some)]
            for papers in self._papers(start):
                on_each_core(partial(self._offer, after, papers), shares)
        changed = {seq: new for seq, new in after.items() if new != before[seq] or not start}
        self._store(before, changed)

    def _offer(self, shortlists: dict[int, Shortlist], papers: Batch, dreams: Batch) -> None:
        theirs = [shortlists[seq] for seq in dreams.ids.tolist()]
        retrieval.offer(dreams, theirs, papers, self.matcher.local.RETRIEVAL_FLOOR)

    def _store(self, before: dict[int, Shortlist], changed: dict[int, Shortlist]) -> None:
        rows = [Search(dream_id=seq, shortlist=shortlist) for seq, shortlist in changed.items()]
        _name_fields(rows)
        held = self._papers_held()
        with transaction.atomic():
            pairs = (
                Pair(dream_id=seq, paper_id=paper)
                for seq in sorted(still_readable(changed))
                for paper in sorted(
                    retrieval.papers_in(changed[seq]) - retrieval.papers_in(before[seq])
                )
            )
            Pair.objects.bulk_create(pairs, 5000, ignore_conflicts=True)
            # As an upsert, since Django's bulk_update is many times slower.
            Search.objects.bulk_create(
                rows,
                update_conflicts=True,
                unique_fields=["dream"],
                update_fields=["shortlist", "field"],
            )
            moved = Search.objects.filter(pk__in=list(before))
            moved.update(protocol=self.matcher.protocol, through=self.stop, papers=held)
            rounds.note(self.stop)

    def _papers_held(self) -> int:
        if self._held is None:
            count = count_papers()
            met = PaperEmbedding.objects.filter(model=self.matcher.model, change__lte=self.stop)
            self._held = count if last_change() == self.stop else met.count()
        return self._held


def _name_fields(searches: list[Search]) -> None:
    nearest = [retrieval.nearest(row.shortlist) for row in searches]
    papers = Paper.objects.filter(pk__in={paper for some in nearest for paper in some})
    categories = dict(papers.values_list("pk", "categories"))
    for row, some in zip(searches, nearest, strict=True):
        row.field = field_of(categories[paper] for paper in some)
