"""Search the full text of close and reported papers for citations, at arXiv's pace."""

import logging
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from common.heartbeats import record_failure, record_success
from common.http import Unreachable, may_call
from matching.adoption import note_mentions
from matching.dating import versions_matter
from matching.faults import NOT_THE_PAIRS_FAULT
from matching.models import Dispute, FullTextSearch, Pair
from matching.pieces import lock_pairs
from papers.fulltext import NoFullText, fetch_full_text, seconds_until_full_text
from papers.models import Paper

logger = logging.getLogger(__name__)

_RETRY_UNREACHABLE = timedelta(minutes=30)
_RETRY_MISSING = timedelta(days=7)


def request_full_texts(pairs: QuerySet[Pair]) -> None:
    """Queue their papers: those with a verdict first, then reported ones, then by score."""
    unsearched = Q(paper__full_text=None) | Q(paper__full_text__version__lt=F("paper__version"))
    found = pairs.filter(unsearched).select_related("dream", "paper", "verdict")
    for pair in found.annotate(reported=Exists(Dispute.objects.filter(pair=OuterRef("pk")))):
        if (paper := pair.paper) is None:
            continue
        # A paper that has stood unchanged since before the dream cannot name it.
        received = pair.dream.received
        later = paper.submitted_at > received or versions_matter(paper, received)
        decided = pair.grade == "same_idea" or bool(pair.verdict and pair.verdict.entry_id)
        if not (pair.reported or (later and (decided or pair.grade != "unrelated"))):
            continue
        # Column by column, since another worker may be searching it or asking for it.
        FullTextSearch.objects.bulk_create([FullTextSearch(paper=paper)], ignore_conflicts=True)
        search = FullTextSearch.objects.filter(paper=paper)
        search.filter(wanted__lt=paper.version).update(wanted=paper.version, due_at=timezone.now())
        priority = pair.score + pair.reported + 2 * (later and decided)
        search.filter(priority__lt=priority).update(priority=priority)


def retry_now(papers: QuerySet[Paper]) -> None:
    """Bring forward those of their searches that were put off."""
    now = timezone.now()
    FullTextSearch.objects.filter(paper__in=papers, due_at__gt=now).update(due_at=now)


def search_full_texts() -> int:
    """As many as arXiv's pace allows without waiting; the schedule comes back for the rest."""
    searched = 0
    while may_call(settings.ARXIV_TEXT_URL) and seconds_until_full_text() <= 0:
        due = FullTextSearch.objects.filter(due_at__lte=timezone.now()).select_related("paper")
        if (search := due.order_by("-priority").first()) is None:
            break
        try:
            _search(search)
            searched += 1
        except NoFullText:
            _put_off(search, _RETRY_MISSING)
        except Unreachable as error:
            _put_off(search, _RETRY_UNREACHABLE)
            record_failure("full texts", str(error))
            break
        except NOT_THE_PAIRS_FAULT:
            raise
        except Exception:
            logger.exception("The full text of %s could not be searched", search.paper.arxiv_id)
            _put_off(search, _RETRY_MISSING)
    return searched


def _search(search: FullTextSearch) -> None:
    paper = search.paper
    text = fetch_full_text(paper.arxiv_id, paper.version, paper.title)
    with transaction.atomic():
        lock_pairs()
        note_mentions(paper, f"full text ({text.source.upper()})", text.text, text.links)
        row = FullTextSearch.objects.filter(pk=search.pk)
        row.update(version=paper.version, source=text.source)
        row.filter(wanted__lte=paper.version).update(due_at=None)
    record_success("full texts")


def _put_off(search: FullTextSearch, delay: timedelta) -> None:
    FullTextSearch.objects.filter(pk=search.pk).update(due_at=timezone.now() + delay)
