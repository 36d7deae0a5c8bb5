"""Search the papers for each decoy as they were searched for its dream: stop by stop."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from common.progress import progress_bar
from matching import retrieval
from matching.controls.models import Decoy, DecoyPair, Round
from matching.matcher import Matcher
from matching.retrieval import Batch, Shortlist
from matching.vectors import batches, changed_paper_batches, paper_batches

_DECOYS_A_BLOCK = 2000


@dataclass
class _Search:
    seq: int
    through: int
    # Where its dream's search is.
    goal: int
    since: datetime
    shortlist: Shortlist


def search_decoys(matcher: Matcher, *, show: bool) -> None:
    decoys = Decoy.objects.filter(closed=False, model=matcher.model)
    if not decoys.exists():
        return
    outdated = decoys.exclude(protocol=matcher.protocol)
    # Like a dream, one that has been searched keeps its pairs and meets all papers at once.
    outdated.filter(through__gt=0).update(since=timezone.now(), through=0, shortlist={})
    outdated.update(protocol=matcher.protocol)
    behind = decoys.filter(
        dream__search__protocol=matcher.protocol, through__lt=F("dream__search__through")
    )
    owed = list(behind.order_by("through", "pk").values_list("pk", flat=True))
    with progress_bar("Searching for decoys", len(owed), " decoys", show=show) as bar:
        for start in range(0, len(owed), _DECOYS_A_BLOCK):
            seqs = owed[start : start + _DECOYS_A_BLOCK]
            columns = "pk", "through", "dream__search__through", "since", "shortlist"
            block = behind.filter(pk__in=seqs)
            searches = {row[0]: _Search(*row) for row in block.values_list(*columns)}
            stored = decoys.filter(pk__in=searches)
            for ideas in batches(
                stored, id="dream_id", time="dream__received", order="pk", size=_DECOYS_A_BLOCK
            ):
                _replay(matcher, ideas, [searches[seq] for seq in ideas.ids.tolist()])
            bar.update(len(seqs))


def _replay(matcher: Matcher, ideas: Batch, searches: list[_Search]) -> None:
    start, end = min(one.through for one in searches), max(one.goal for one in searches)
    rounds = Round.objects.filter(
        pk__gt=start, pk__lt=end, until__gte=min(s.since for s in searches)
    )
    lasted = dict(rounds.values_list("pk", "until"))
    stops = {*lasted, *(one.goal for one in searches), *(one.through for one in searches)}
    for stop in sorted(stops - {start}):
        rows = [row for row, one in enumerate(searches) if one.through < stop <= one.goal]
        moving = [searches[row] for row in rows]
        if moving:
            some, shortlists = ideas.take(np.array(rows)), [one.shortlist for one in moving]
            for papers in _papers(matcher.model, start, stop):
                retrieval.offer(some, shortlists, papers, matcher.local.RETRIEVAL_FLOOR)
        until = lasted.get(stop)
        _stop([one for one in moving if one.goal == stop or (until and until >= one.since)], stop)
        start = stop


def _papers(model: str, start: int, stop: int) -> Iterable[Batch]:
    return changed_paper_batches(model, start, stop) if start else paper_batches(model, stop)


def _stop(searches: list[_Search], through: int) -> None:
    """Turn their shortlists into pairs."""
    if not searches:
        return
    with transaction.atomic():
        still_open = Decoy.objects.filter(pk__in=[one.seq for one in searches], closed=False)
        held = {
            seq: (start, shortlist)
            for seq, start, shortlist in still_open.order_by("pk")
            .select_for_update(no_key=True)
            .values_list("pk", "through", "shortlist")
        }
        for start in {start for start, _ in held.values()}:
            revised = DecoyPair.objects.filter(
                decoy__in=held, decoy__through=start, paper__change__range=(start + 1, through)
            )
            revised.update(protocol=None, judge_at=timezone.now())
        changed = [one for one in searches if one.seq in held and one.shortlist != held[one.seq][1]]
        DecoyPair.objects.bulk_create(
            (
                DecoyPair(decoy_id=one.seq, dream_id=one.seq, paper_id=paper)
                for one in changed
                for paper in sorted(
                    retrieval.papers_in(one.shortlist) - retrieval.papers_in(held[one.seq][1])
                )
            ),
            5000,
            ignore_conflicts=True,
        )
        rows = [Decoy(dream_id=one.seq, shortlist=one.shortlist) for one in changed]
        Decoy.objects.bulk_update(rows, ["shortlist"], batch_size=200)
        still_open.update(through=through)
