"""Say "I am working on this" and later "I published this", and review the second."""

import re
from datetime import timedelta
from urllib.parse import unquote

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.limits import spend
from accounts.models import User
from common.errors import Refusal
from dreams.models import Dream
from matching.readable import still_readable
from matching.review.disputes import open_dispute
from notifications.models import Level, Project, Publication, Subscription
from notifications.subscribing import end, subscribe, subscriptions_of
from notifications.topics import Topic
from papers.records import parse_arxiv_id

_DOI = re.compile(
    r"(?:doi:\s*|(?:https?://)?(?:dx\.)?doi\.org/)?(10\.[0-9]{4,9}(?:\.[0-9]+)*/[!-~]{1,200})"
)
_ARXIV_DOI = "10.48550/arxiv."
_DOIS_A_DAY = 10
_REASON = "The reporter says that they are an author of this paper, and built it on this dream."
_NOT_PUBLIC = "This dream's text is not public, so nothing can be built on it."


@transaction.atomic
def start_working(user: User, dream: Dream) -> None:
    """At every level: somebody who builds on a dream wants even a provisional rival paper."""
    if not still_readable([dream.pk]):
        raise Refusal(409, _NOT_PUBLIC)
    project, new = Project.objects.get_or_create(user=user, dream=dream)
    followed = subscriptions_of(user.email).filter(scope="dream", subject=dream.public_id)
    if new and user.email and not followed.exists():
        topic = Topic("dream", dream.public_id)
        project.subscription = subscribe(user.email, topic, Level.ALL, weekly=False)
        project.save()


@transaction.atomic
def stop_working(user: User, dream: Dream) -> None:
    """A subscription that was there before stays."""
    projects = user.projects.filter(dream=dream)
    end(Subscription.objects.filter(pk__in=list(projects.values_list("subscription", flat=True))))
    projects.delete()


def parse_reference(text: str) -> tuple[str, str]:
    """An arXiv id or else a DOI, of which the other is empty."""
    found = _DOI.fullmatch(unquote(text.strip()).lower())
    doi = found[1] if found else ""
    if doi and not doi.startswith(_ARXIV_DOI):
        return "", doi
    try:
        return parse_arxiv_id(doi.removeprefix(_ARXIV_DOI) or text), ""
    except ValueError:
        expected = "give an arXiv id such as 1706.03762, or a DOI such as 10.1000/xyz123"
        raise Refusal(422, expected, "reference") from None


@transaction.atomic
def report_publication(user: User, dream: Dream, reference: str) -> Publication:
    """The report itself makes no hit. An arXiv paper goes the way of any reported paper."""
    arxiv_id, doi = parse_reference(reference)
    # Its lock also keeps two requests from making the same report.
    if not still_readable([dream.pk]):
        raise Refusal(409, _NOT_PUBLIC)
    dispute = open_dispute(user, dream, _REASON, paper=arxiv_id) if arxiv_id else None
    report, new = user.publications.get_or_create(dream=dream, dispute=dispute, doi=doi)
    if new and doi:
        name = f"limit of {_DOIS_A_DAY} DOIs a day"
        spend(f"publications {user.registrant_id}", 1, _DOIS_A_DAY, timedelta(days=1), name)
    return report


def reports_for(reviewer: User) -> QuerySet[Publication]:
    """The DOIs that wait. Nobody reviews their own report, or one about their own dream."""
    waiting = Publication.objects.filter(dispute=None, accepted=None).exclude(dream__connection="")
    return waiting.exclude(user=reviewer).exclude(dream__registrant=reviewer).order_by("pk")


def review_publication(reviewer: User, key: int, accepted: bool) -> None:
    answered = reports_for(reviewer).filter(pk=key)
    if not answered.update(accepted=accepted, reviewer=reviewer, reviewed_at=timezone.now()):
        raise Refusal(409, "That report is answered already, or is not for you to answer.")
