"""Embed the papers that are new or changed."""

import time
from typing import Any

from django.db import transaction
from django.db.models import F, Max, QuerySet
from django.utils import timezone

from common.locks import claiming
from common.progress import progress_bar
from matching import adoption
from matching.engine.texts import Article
from matching.engine.words import rare_terms
from matching.matcher import Matcher
from matching.models import Pair, PaperEmbedding
from matching.pieces import Until, lock_pairs, work_through
from matching.retrieval import pack_terms
from papers.models import Paper

_JOB = "embedding papers"
# A piece is the papers of so many change numbers.
_CHANGES_A_PIECE = 128
_PIECES_LISTED = 64
_WAIT_SECONDS = 0.05


def indexed_through(matcher: Matcher) -> int:
    """Every paper up to this change number is embedded."""
    embeddings = PaperEmbedding.objects.filter(model=matcher.model)
    return embeddings.aggregate(last=Max("change"))["last"] or 0


def index_papers(matcher: Matcher, *, show: bool, until: Until = None) -> int:
    """Workers embed pieces side by side, and store them in order: the last is then the cursor."""

    def owed() -> list[int]:
        pieces = _waiting(matcher).values_list("piece", flat=True)
        return sorted(set(pieces[: _PIECES_LISTED * _CHANGES_A_PIECE]))

    def embed(claimed: list[int]) -> int:
        rows = _embed(matcher, claimed[0])
        count = _finish_before(matcher, claimed[0]) + _store(matcher, rows)
        bar.update(count)
        return count

    total = _waiting(matcher).count() if show else 0
    with progress_bar("Embedding papers", total, " papers", show=show) as bar:
        return work_through(_JOB, owed, embed, size=1, until=until)


def _waiting(matcher: Matcher) -> QuerySet[Any]:
    papers = Paper.objects.filter(change__gt=indexed_through(matcher)).order_by("change")
    return papers.annotate(piece=F("change") / _CHANGES_A_PIECE)


def _finish_before(matcher: Matcher, piece: int) -> int:
    """Wait for the earlier pieces, and take over any whose worker has died."""
    count = 0
    while first := _waiting(matcher).filter(change__lt=piece * _CHANGES_A_PIECE).first():
        with claiming(_JOB, [first.change // _CHANGES_A_PIECE], 1) as claimed:
            if claimed:
                count += _store(matcher, _embed(matcher, claimed[0]))
        if not claimed:
            time.sleep(_WAIT_SECONDS)
    return count


def _embed(matcher: Matcher, piece: int) -> list[PaperEmbedding]:
    start = piece * _CHANGES_A_PIECE
    waiting = _waiting(matcher).filter(change__gte=start, change__lt=start + _CHANGES_A_PIECE)
    papers = list(waiting.prefetch_related("other_versions"))
    articles = [Article(paper.title, paper.abstract) for paper in papers]
    return [
        PaperEmbedding(
            paper=paper,
            model=matcher.model,
            change=paper.change,
            vector=vector,
            terms=pack_terms(rare_terms(article.text)),
        )
        for paper, article, vector in zip(
            papers, articles, matcher.local.article_vectors(articles), strict=True
        )
    ]


@transaction.atomic
def _store(matcher: Matcher, rows: list[PaperEmbedding]) -> int:
    lock_pairs()
    # If all papers of a piece were revised meanwhile, later pieces did not wait for it.
    cursor = indexed_through(matcher)
    rows = [row for row in rows if row.change > cursor]
    PaperEmbedding.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["paper", "model"],
        update_fields=["change", "vector", "terms"],
    )
    papers = [row.paper for row in rows]
    Pair.objects.filter(paper__in=papers).update(protocol=None, judge_at=timezone.now())
    for paper in papers:
        adoption.note_listed_mentions(paper, paper)
        for version in paper.other_versions.all():
            adoption.note_listed_mentions(paper, version)
    return len(rows)
