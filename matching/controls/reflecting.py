"""Take the mirror of each dream in the sample, once enough papers after it have been matched.

What it retrieves becomes ordinary pairs. So the dream's decoy is mirrored too, to get as many.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from common.progress import progress_bar
from matching.controls import mirror
from matching.controls.following import Matched, ProvenTimes
from matching.controls.models import Decoy, DecoyPair, MirrorPaper, Reflection
from matching.matcher import Matcher
from matching.models import DreamEmbedding, Pair, PaperEmbedding, Search
from matching.readable import still_readable
from matching.retrieval import Batch
from matching.vectors import batches
from papers.intervals import midnight

# It is taken over the first of these days after the dream, and again over the next.
HORIZONS = (90, 365)
LEAST_PAPERS = 20
_DAY = timedelta(days=1)
_ROWS_A_BLOCK = 5000


@dataclass(frozen=True)
class _Frame:
    """The dreams of one day share a window, and the papers of that day are on neither side."""

    reach: datetime
    before: datetime
    after: datetime
    days: int

    @property
    def ends(self) -> datetime:
        return self.after + self.days * _DAY

    @property
    def days_back(self) -> float:
        return max(0.0, (self.before - self.reach) / _DAY)


def reflect_dreams(matcher: Matcher, *, show: bool) -> int:
    """Returns the number of dreams whose mirror was taken."""
    due = _due(matcher)
    total = sum(map(len, due.values()))
    with progress_bar("Taking mirrors", total, " dreams", show=show) as bar:
        for frame, seqs in due.items():
            _reflect(matcher, frame, seqs)
            bar.update(len(seqs))
    return total


def _due(matcher: Matcher) -> dict[_Frame, list[int]]:
    sampled = Search.objects.filter(dream__draw__sampled=True, dream__redacted_at=None)
    if not sampled.exists():
        return {}
    current = sampled.filter(protocol=matcher.protocol)
    rows = list(current.values_list("pk", "dream__received", "through"))
    held = Reflection.objects.filter(protocol=matcher.protocol).in_bulk()
    proven, matched = ProvenTimes(), Matched(through for _, _, through in rows)
    due = defaultdict(list)
    for seq, received, through in rows:
        if (stretch := matched.at(through).around(received)) is None:
            continue
        after = midnight(max(received, proven.of(seq) or received).date()) + _DAY
        if reached := [days for days in HORIZONS if after + days * _DAY <= stretch.end]:
            frame = _Frame(stretch.start, midnight(received.date()), after, reached[-1])
            if _is_outdated(held.get(seq), frame):
                due[frame].append(seq)
    return due


def _is_outdated(held: Reflection | None, frame: _Frame) -> bool:
    if held is None or held.days < frame.days or held.ends - held.days * _DAY != frame.after:
        return True
    # A backfill adds earlier papers by the minute, so it must have come a good way.
    return held.short_at is not None and frame.days_back > 2 * held.short_at + 7


def _reflect(matcher: Matcher, frame: _Frame, seqs: list[int]) -> None:
    papers = PaperEmbedding.objects.filter(model=matcher.model)
    dated = papers.order_by("-paper__submitted_at", "-paper_id").values_list(
        "paper_id", "paper__submitted_at"
    )
    later = list(
        dated.filter(paper__submitted_at__gt=frame.after, paper__submitted_at__lte=frame.ends)
    )
    earlier = list(
        dated.filter(paper__submitted_at__range=(frame.reach, frame.before))[: len(later)]
    )
    found: dict[tuple[int, bool], tuple[list[int], list[int]]] = {}
    if enough := len(earlier) >= LEAST_PAPERS:
        ids, dates = zip(*earlier, *later, strict=True)
        times = np.array([date.timestamp() for date in dates])
        sides = mirror.window(
            np.array(ids), times, frame.before.timestamp(), after=frame.after.timestamp()
        )
        inside = papers.filter(paper__submitted_at__range=(earlier[-1][1], later[-len(earlier)][1]))
        found = _retrieve(matcher, seqs, inside, sides)
    taken = {
        "protocol": matcher.protocol,
        "days": frame.days,
        "ends": frame.ends,
        "papers": len(earlier) if enough else 0,
        "short_at": frame.days_back if len(earlier) < len(later) else None,
    }
    with transaction.atomic():
        readable = still_readable(seqs)
        _store({key: sides for key, sides in found.items() if key[0] in readable}, readable)
        Reflection.objects.filter(pk__in=readable).delete()
        Reflection.objects.bulk_create(Reflection(dream_id=seq, **taken) for seq in readable)


def _retrieve(
    matcher: Matcher, seqs: list[int], papers: QuerySet[PaperEmbedding], sides: mirror.Window
) -> dict[tuple[int, bool], tuple[list[int], list[int]]]:
    """By dream, and by whether it is for its decoy."""
    tables: list[QuerySet[Any]] = [DreamEmbedding.objects.all(), Decoy.objects.filter(closed=False)]
    parts = [
        (batch, table.model is Decoy)
        for table in tables
        for batch in batches(
            table.filter(model=matcher.model, dream__in=seqs),
            id="dream_id",
            time="dream__received",
            order="pk",
            size=_ROWS_A_BLOCK,
        )
    ]
    if not parts:
        return {}
    keys = [(seq, of_decoy) for batch, of_decoy in parts for seq in batch.ids.tolist()]
    vectors = np.concatenate([batch.vectors for batch, _ in parts])
    terms = [terms for batch, _ in parts for terms in batch.terms]
    ideas = Batch(np.arange(len(keys)), np.zeros(len(keys)), vectors, terms)
    blocks = batches(
        papers, id="paper_id", time="paper__submitted_at", order="change", size=_ROWS_A_BLOCK
    )
    return dict(
        zip(keys, mirror.reflect(ideas, blocks, sides, matcher.local.RETRIEVAL_FLOOR), strict=True)
    )


def _store(found: dict[tuple[int, bool], tuple[list[int], list[int]]], seqs: set[int]) -> None:
    rows = [
        MirrorPaper(dream_id=seq, paper_id=paper, of_decoy=of_decoy, later=bool(later))
        for (seq, of_decoy), sides in found.items()
        for later, papers in enumerate(sides)
        for paper in papers
    ]
    MirrorPaper.objects.filter(dream__in=seqs).delete()
    MirrorPaper.objects.bulk_create(rows, 5000)
    real = (Pair(dream_id=row.dream_id, paper_id=row.paper_id) for row in rows if not row.of_decoy)
    Pair.objects.bulk_create(real, 5000, ignore_conflicts=True)
    decoys = (
        DecoyPair(decoy_id=row.dream_id, dream_id=row.dream_id, paper_id=row.paper_id)
        for row in rows
        if row.of_decoy
    )
    DecoyPair.objects.bulk_create(decoys, 5000, ignore_conflicts=True)
