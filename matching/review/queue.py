"""Which pair a reviewer sees next."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.models import User
from matching.judge.candidates import open_candidates
from matching.judge.guards import addresses_the_judge
from matching.models import CLAIMED, INDEPENDENT_PEOPLE, OPEN_GRADES, PEOPLE, Dispute, Pair, Verdict
from matching.works import idea_of

# One review in so many is of a pair below the threshold, to measure what the matcher misses.
SAMPLE_ONE_IN = 5
# The paper's first version arrived after the review.
_FIRST_VERSION_UNSEEN = Q(
    verdict__same_idea=True, verdict__version_checked=False, paper__other_versions__version=1
) & ~Q(verdict__content__has_key="earlier_versions")


@dataclass(frozen=True)
class Reviewer:
    """`user` is None for an outsider with a link."""

    user: User | None
    is_machine: bool = False
    invited: bool = False

    def role_for(self, pair: Pair) -> Verdict.By:
        if self.is_machine:
            return Verdict.By.OUTSIDE_JUDGE
        if self.user and self.user.pk == pair.dream.registrant_id:
            return Verdict.By.OWNER
        return Verdict.By.GUEST if self.invited else Verdict.By.REVIEWER


def _reviews() -> QuerySet[Verdict]:
    """Amendments repeat a review's answers, and carry no grade."""
    return Verdict.objects.filter(by__in=PEOPLE).exclude(matcher_grade="")


def reviews_left() -> int:
    week = _reviews().filter(made_at__gt=timezone.now() - timedelta(days=7))
    return max(0, int(settings.REVIEW_WEEKLY_CAP) - week.count())


def open_to(reviewer: Reviewer) -> QuerySet[Pair]:
    """The pairs whose verdict this reviewer may replace: nobody overrules a stronger basis."""
    if reviewer.is_machine:
        return open_candidates()
    pairs = Pair.objects.exclude(dream__connection="")
    if reviewer.user:
        independent = Verdict.objects.filter(pair=OuterRef("pk"), by__in=INDEPENDENT_PEOPLE)
        return pairs.exclude(Exists(independent), dream__registrant=reviewer.user)
    return pairs


def next_pair(reviewer: Reviewer, skipped: Collection[UUID] = ()) -> Pair | None:
    pairs = open_to(reviewer).exclude(key__in=skipped).order_by("-score", "pk")
    pairs = pairs.select_related("dream", "paper", "verdict")
    if reviewer.is_machine:
        return next(filter(_is_fit_for_a_model, pairs.iterator(20)), None)
    return next(filter(None, (queue.first() for queue in _queues(pairs, reviewer))), None)


def _is_fit_for_a_model(pair: Pair) -> bool:
    texts = idea_of(pair.dream).text, pair.work.article.text
    return not any(map(addresses_the_judge, texts))


def _queues(pairs: QuerySet[Pair], reviewer: Reviewer) -> list[QuerySet[Pair]]:
    disputes = Dispute.objects.filter(pair=OuterRef("pk"), closed_at=None)
    # An owner's answer closes no other user's dispute, so it must not come round again.
    unheard = disputes.exclude(
        pair__verdict__by=Verdict.By.OWNER,
        pair__verdict__reviewer=reviewer.user,
        pair__verdict__made_at__gte=F("opened_at") - timedelta(seconds=1),
    )
    disputed = pairs.filter(Exists(unheard))
    if not reviews_left():
        return [disputed]
    done = Q(verdict__by__in=INDEPENDENT_PEOPLE) | Q(
        verdict__by=Verdict.By.OWNER, verdict__reviewer=reviewer.user
    )
    waiting = pairs.exclude(done)
    later = Q(paper__submitted_at__gt=F("dream__received"))
    unjudged = waiting.filter(verdict=None, grade="candidate", paper__isnull=False)
    reopened = waiting.filter(verdict__isnull=False, verdict__same_idea=None).exclude(CLAIMED)
    claims = Pair.objects.filter(CLAIMED, verdict__paper_date__gt=F("dream__received"))
    # Read first: as a subquery it makes PostgreSQL walk all pairs in the order of their score.
    possible_hits = dict(claims.values_list("pk", "dream_id"))
    # Prior work that would undo a hit matters as much as the hit, whoever else has dismissed it.
    against_a_hit = waiting.filter(~later, dream__in=set(possible_hits.values()))
    queues = [
        disputed,
        waiting.filter(pk__in=list(possible_hits)),
        pairs.filter(done, _FIRST_VERSION_UNSEEN),
        against_a_hit.filter(grade__in=OPEN_GRADES, paper__isnull=False),
        waiting.filter(verdict__isnull=False, verdict__cites=None),
        reopened,
        unjudged.filter(later),
        waiting.filter(CLAIMED),
        unjudged,
    ]
    if _is_turn_for_a_sample():
        # Keys are random, so the lowest is a fair draw. A judge's "no" is sampled too.
        passed_over = Q(grade__in=("same_topic", "unrelated"), verdict=None) | Q(
            verdict__same_idea=False
        )
        queues.insert(1, waiting.filter(passed_over, protocol__isnull=False).order_by("key"))
    return queues


def _is_turn_for_a_sample() -> bool:
    """One in each run of reviews, at a place that a reviewer cannot predict."""
    run, place = divmod(_reviews().count(), SAMPLE_ONE_IN)
    drawn = hashlib.sha256(f"{settings.SECRET_KEY} {run}".encode()).digest()[0]
    # Never the very first review: a new registry's first hit should not wait behind a sample.
    return place == (drawn % SAMPLE_ONE_IN if run else SAMPLE_ONE_IN - 1)
