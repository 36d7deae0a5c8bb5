"""Search the papers that each dream has not met yet, and assess the pairs that come close."""

import copy

from django.db import transaction
from django.utils import timezone

from common.progress import progress_bar
from matching import retrieval
from matching.faults import NOT_THE_PAIRS_FAULT, setting_aside
from matching.fields import field_of
from matching.fulltexts import request_full_texts
from matching.indexing import indexed_through
from matching.matcher import Matcher
from matching.models import DreamEmbedding, Pair, PaperEmbedding, Search
from matching.readable import still_readable
from matching.vectors import batches
from matching.works import idea_of
from papers.models import Paper

_DREAMS_A_BLOCK = 2000
_PAPERS_A_BLOCK = 5000
_PAIRS_A_STEP = 64


def search(matcher: Matcher, *, show: bool) -> None:
    """Exact: every dream meets every paper once, whichever of the two came first."""
    through = indexed_through(matcher)
    dreams = DreamEmbedding.objects.filter(model=matcher.model)
    if not through or not dreams.exists():
        return
    unsearched = dreams.filter(dream__search=None).values_list("dream_id", flat=True)
    Search.objects.bulk_create((Search(dream_id=seq) for seq in unsearched), batch_size=5000)
    Search.objects.exclude(protocol=matcher.protocol).update(
        protocol=matcher.protocol, through=0, papers=0, shortlist={}
    )
    behind = Search.objects.filter(through__lt=through)
    if not (total := behind.count()):
        return
    held = PaperEmbedding.objects.filter(model=matcher.model).count()
    with progress_bar("Searching", total, " dreams", show=show) as bar:
        for start in list(behind.values_list("through", flat=True).distinct()):
            group = dreams.filter(dream__search__through=start)
            for block in batches(
                group, id="dream_id", time="dream__received", order="pk", size=_DREAMS_A_BLOCK
            ):
                _search_block(matcher, block, start, through, held)
                bar.update(len(block.ids))


def _search_block(
    matcher: Matcher, dreams: retrieval.Batch, start: int, through: int, held: int
) -> None:
    rows = Search.objects.filter(pk__in=dreams.ids.tolist())
    found = rows.in_bulk()
    searches = [found.get(seq) or Search(dream_id=seq) for seq in dreams.ids.tolist()]
    shortlists = [copy.deepcopy(row.shortlist) for row in searches]
    papers = PaperEmbedding.objects.filter(model=matcher.model, change__gt=start)
    for block in batches(
        papers, id="paper_id", time="paper__submitted_at", order="change", size=_PAPERS_A_BLOCK
    ):
        retrieval.offer(dreams, shortlists, block, matcher.local.RETRIEVAL_FLOOR)
    changed, pairs = [], []
    for row, shortlist in zip(searches, shortlists, strict=True):
        if shortlist != row.shortlist:
            new = retrieval.papers_in(shortlist) - retrieval.papers_in(row.shortlist)
            pairs += [Pair(dream_id=row.pk, paper_id=paper) for paper in sorted(new)]
            row.shortlist = shortlist
            changed.append(row)
    _name_fields(changed)
    with transaction.atomic():
        readable = still_readable(row.pk for row in changed)
        Pair.objects.bulk_create(
            (pair for pair in pairs if pair.dream_id in readable), 5000, ignore_conflicts=True
        )
        Search.objects.bulk_update(changed, ["shortlist", "field"], batch_size=200)
        rows.update(through=through, papers=held)


def _name_fields(searches: list[Search]) -> None:
    nearest = [retrieval.nearest(row.shortlist) for row in searches]
    papers = Paper.objects.filter(pk__in={paper for some in nearest for paper in some})
    categories = dict(papers.values_list("pk", "categories"))
    for row, some in zip(searches, nearest, strict=True):
        row.field = field_of(categories[paper] for paper in some)


def assess(matcher: Matcher, *, show: bool) -> int:
    """Pairs that are new, whose paper changed, or that an earlier protocol assessed."""
    pairs = Pair.objects.filter(aside_until=None).exclude(dream__connection="")
    if not Pair.objects.exists():
        return 0
    # Two ranges, since an index cannot find "not equal".
    current = matcher.protocol.pk
    stale = pairs.filter(protocol__lt=current) | pairs.filter(protocol__gt=current)
    owed = list((stale | pairs.filter(protocol=None)).order_by("pk").values_list("pk", flat=True))
    with progress_bar("Assessing", len(owed), " pairs", show=show) as bar:
        for start in range(0, len(owed), _PAIRS_A_STEP):
            step = pairs.filter(pk__in=owed[start : start + _PAIRS_A_STEP]).order_by("pk")
            batch = list(step.select_related("dream", "paper"))
            try:
                _assess(matcher, batch)
            except NOT_THE_PAIRS_FAULT:
                raise
            except Exception:
                for pair in batch:
                    with setting_aside(pair.pk):
                        _assess(matcher, [pair])
            bar.update(len(batch))
    return len(owed)


def _assess(matcher: Matcher, pairs: list[Pair]) -> None:
    assessments = matcher.local.assess([(idea_of(pair.dream), pair.work.article) for pair in pairs])
    for pair, assessment in zip(pairs, assessments, strict=True):
        pair.protocol, pair.score, pair.grade = matcher.protocol, assessment.score, assessment.grade
        pair.evidence = assessment.evidence
    with transaction.atomic():
        readable = still_readable(pair.dream_id for pair in pairs)
        kept = [pair for pair in pairs if pair.dream_id in readable]
        Pair.objects.bulk_update(kept, ["protocol", "score", "grade", "evidence"])
        to_settle = [pair.pk for pair in kept if pair.grade == "same_idea" or pair.verdict_id]
        Pair.objects.filter(pk__in=to_settle).update(settle_at=timezone.now())
        request_full_texts(Pair.objects.filter(pk__in=[pair.pk for pair in kept]))
