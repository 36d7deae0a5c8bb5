"""Embed the dreams that are new or newly revealed, and open a search for each."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from common.locks import lock_transaction
from common.progress import progress_bar
from dreams.models import Dream
from matching import twins
from matching.engine.words import rare_terms
from matching.matcher import Matcher
from matching.models import DreamEmbedding, Search, Setup
from matching.pieces import Until, work_through
from matching.readable import readable_dreams, still_readable
from matching.retrieval import pack_terms
from matching.works import idea_of
from timestamps.log import log_size
from timestamps.models import Entry

_DREAMS_A_PIECE = 64
_MOST_LISTED = 4096


def _unembedded(matcher: Matcher) -> QuerySet[Dream]:
    embedded = DreamEmbedding.objects.filter(dream=OuterRef("pk"), model=matcher.model)
    return readable_dreams().filter(~Exists(embedded))


def _since(matcher: Matcher, start: int, most: int | None) -> list[int]:
    """Newest first, so that a restore or a large push does not keep today's dream waiting."""
    owed = _unembedded(matcher).order_by("-pk").values_list("pk", flat=True)
    reveals = Entry.objects.filter(kind="reveal", seq__gte=start).values("refers_to")
    return [*owed.filter(pk__gte=start)[:most], *owed.filter(pk__lt=start, public_id__in=reveals)]


def unembedded_dreams(matcher: Matcher, most: int | None = None) -> list[int]:
    setup = Setup.objects.filter(digest=matcher.digest).first()
    return _since(matcher, setup.dreams_before if setup else 0, most)


def index_dreams(matcher: Matcher, *, show: bool, until: Until = None) -> int:
    def embed(seqs: list[int]) -> int:
        if dreams := list(_unembedded(matcher).filter(pk__in=seqs).order_by("pk")):
            _embed(matcher, dreams)
        bar.update(len(dreams))
        return len(dreams)

    setup, size = Setup.objects.filter(digest=matcher.digest), log_size()
    if until is None:
        # A run to the end trusts no cursor.
        setup.update(dreams_before=0)
    elif setup.filter(dreams_before=size).exists():
        return 0
    total = len(unembedded_dreams(matcher)) if show else 0
    with progress_bar("Embedding dreams", total, " dreams", show=show) as bar:
        count = work_through(
            "embedding dreams",
            lambda: unembedded_dreams(matcher, _MOST_LISTED),
            embed,
            size=_DREAMS_A_PIECE,
            until=until,
        )
    if not unembedded_dreams(matcher, 1):
        setup.update(dreams_before=size)
    return count


def _embed(matcher: Matcher, dreams: list[Dream]) -> None:
    ideas = [idea_of(dream) for dream in dreams]
    vectors = matcher.local.idea_vectors(ideas)
    rows = [
        DreamEmbedding(
            dream=dream, model=matcher.model, vector=vector, terms=pack_terms(rare_terms(idea.text))
        )
        for dream, idea, vector in zip(dreams, ideas, vectors, strict=True)
    ]
    with transaction.atomic():
        # One at a time: of two twins, the second to be stored must see the first.
        lock_transaction("twins")
        readable = sorted(still_readable(dream.pk for dream in dreams))
        kept = [place for place, dream in enumerate(dreams) if dream.pk in readable]
        DreamEmbedding.objects.bulk_create(rows[place] for place in kept)
        Search.objects.bulk_create(map(Search, readable), ignore_conflicts=True)
        twins.link(matcher, [dreams[place] for place in kept], vectors[kept])
