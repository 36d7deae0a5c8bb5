"""Embed the papers and dreams that are new or changed."""

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from common.progress import progress_bar
from dreams.models import Dream
from matching import adoption, twins
from matching.engine.texts import Article
from matching.engine.words import rare_terms
from matching.matcher import Matcher
from matching.models import DreamEmbedding, Pair, PaperEmbedding
from matching.readable import readable_dreams, still_readable
from matching.retrieval import pack_terms
from matching.works import idea_of
from papers.models import Paper

_PAPERS_A_STEP = 128
_DREAMS_A_STEP = 256


def indexed_through(matcher: Matcher) -> int:
    embeddings = PaperEmbedding.objects.filter(model=matcher.model)
    return embeddings.aggregate(last=Max("change"))["last"] or 0


def index_papers(matcher: Matcher, *, show: bool) -> int:
    """In the order of change, so that the highest number stored is the cursor."""
    cursor, count = indexed_through(matcher), 0
    in_order = Paper.objects.order_by("change").prefetch_related("other_versions")
    total = Paper.objects.filter(change__gt=cursor).count()
    with progress_bar("Embedding papers", total, " papers", show=show) as bar:
        while papers := list(in_order.filter(change__gt=cursor)[:_PAPERS_A_STEP]):
            _index_papers(matcher, papers)
            cursor, count = papers[-1].change, count + len(papers)
            bar.update(len(papers))
    return count


def _index_papers(matcher: Matcher, papers: list[Paper]) -> None:
    articles = [Article(paper.title, paper.abstract) for paper in papers]
    rows = [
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
    with transaction.atomic():
        PaperEmbedding.objects.bulk_create(
            rows,
            update_conflicts=True,
            unique_fields=["paper", "model"],
            update_fields=["change", "vector", "terms"],
        )
        Pair.objects.filter(paper__in=papers).update(protocol=None, judge_at=timezone.now())
        for paper in papers:
            adoption.note_listed_mentions(paper, paper)
            for version in paper.other_versions.all():
                adoption.note_listed_mentions(paper, version)


def index_dreams(matcher: Matcher, *, show: bool) -> int:
    waiting = readable_dreams().exclude(embeddings__model=matcher.model).order_by("pk")
    owed = list(waiting.values_list("pk", flat=True))
    with progress_bar("Embedding dreams", len(owed), " dreams", show=show) as bar:
        for start in range(0, len(owed), _DREAMS_A_STEP):
            step = readable_dreams().filter(pk__in=owed[start : start + _DREAMS_A_STEP])
            if dreams := list(step.order_by("pk")):
                _index_dreams(matcher, dreams)
            bar.update(len(dreams))
    return len(owed)


def _index_dreams(matcher: Matcher, dreams: list[Dream]) -> None:
    ideas = [idea_of(dream) for dream in dreams]
    vectors = matcher.local.idea_vectors(ideas)
    with transaction.atomic():
        readable = still_readable(dream.pk for dream in dreams)
        DreamEmbedding.objects.bulk_create(
            DreamEmbedding(
                dream=dream,
                model=matcher.model,
                vector=vector,
                terms=pack_terms(rare_terms(idea.text)),
            )
            for dream, idea, vector in zip(dreams, ideas, vectors, strict=True)
            if dream.pk in readable
        )
        twins.link(matcher, dreams, vectors)
