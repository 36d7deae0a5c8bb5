"""Look for dreams' ids in papers: in abstracts and comments, and in the full text of close ones."""

from collections.abc import Iterable
from datetime import timedelta
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from common.heartbeats import record_failure, record_success
from common.http import Unreachable, is_loopback, may_call
from dreams.models import Dream
from matching.mentions import REGISTRY, find_mentions
from matching.models import FullTextSearch, Mention, Pair
from matching.readable import readable_dreams
from papers.fulltext import NoFullText, fetch_full_text, seconds_until_full_text
from papers.models import Paper

_RETRY_UNREACHABLE = timedelta(minutes=30)
_RETRY_MISSING = timedelta(days=7)


def note_mentions(paper: Paper, place: str, text: str, links: Iterable[str] = ()) -> None:
    address = urlsplit(settings.REGISTRY_URL)
    # A bare loopback host is in many papers, and is nobody's registry.
    named = address.port or not is_loopback(settings.REGISTRY_URL)
    if found := find_mentions(text, links, address.netloc if named else ""):
        Mention.objects.bulk_create(
            (
                Mention(paper=paper, dream_id=dream_id, place=place, sentence=sentence)
                for dream_id, sentence in found.items()
            ),
            ignore_conflicts=True,
        )


@transaction.atomic
def pair_mentions() -> None:
    """A mention of a sealed dream waits here until the dream is revealed."""
    dreams = readable_dreams()
    ready = Q(dream_id=REGISTRY) | Q(dream_id__in=dreams.values("public_id"))
    mentions = list(Mention.objects.filter(ready, paired=False))
    for mention in mentions:
        if dream := dreams.filter(public_id=mention.dream_id).first():
            Pair.objects.get_or_create(dream=dream, paper_id=mention.paper_id)
    # All of the paper's pairs: one more name can turn a citation into a list.
    papers = {mention.paper_id for mention in mentions}
    Pair.objects.filter(paper_id__in=papers).update(settle_at=timezone.now())
    Mention.objects.filter(pk__in=[mention.pk for mention in mentions]).update(paired=True)


def dreams_named_by(paper: Paper) -> int:
    return Dream.objects.filter(public_id__in=paper.mentions.values("dream_id")).count()


def _next_paper() -> Paper | None:
    """Papers with a verdict or a dispute first, then by the matcher's score."""
    unsearched = Q(paper__full_text=None) | Q(
        paper__full_text__version__lt=F("paper__version"),
        paper__full_text__retry_at__lte=timezone.now(),
    )
    pairs: QuerySet[Pair] = Pair.objects.filter(unsearched, paper__isnull=False)
    # A paper that has stood unchanged since before the dream cannot name it.
    later = pairs.filter(Q(paper__submitted_at__gt=F("dream__received")) | Q(paper__version__gt=1))
    for queue in (
        later.filter(verdict__entry__isnull=False),
        pairs.filter(disputes__isnull=False),
        later.exclude(grade="unrelated"),
    ):
        if pair := queue.select_related("paper").order_by("-score").first():
            return pair.paper
    return None


def search_full_texts() -> int:
    """As many as arXiv's pace allows without waiting; the schedule comes back for the rest."""
    searched = 0
    while may_call(settings.ARXIV_TEXT_URL) and seconds_until_full_text() <= 0:
        if (paper := _next_paper()) is None:
            break
        try:
            text = fetch_full_text(paper.arxiv_id, paper.version)
        except NoFullText:
            _put_off(paper, _RETRY_MISSING)
            continue
        except Unreachable as error:
            _put_off(paper, _RETRY_UNREACHABLE)
            record_failure("full texts", str(error))
            break
        with transaction.atomic():
            note_mentions(paper, f"full text ({text.source.upper()})", text.text, text.links)
            FullTextSearch.objects.update_or_create(
                paper=paper, defaults={"version": paper.version, "source": text.source}
            )
        record_success("full texts")
        searched += 1
    return searched


def _put_off(paper: Paper, delay: timedelta) -> None:
    FullTextSearch.objects.update_or_create(
        paper=paper, defaults={"retry_at": timezone.now() + delay}
    )
