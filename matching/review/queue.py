"""Which pair a reviewer sees next."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.models import User
from matching.controls.models import DecoyVerdict, MirrorPaper
from matching.controls.standins import as_pair, first_of, loaded, readable_pairs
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


def _reviews(**having: Any) -> int:
    """Amendments repeat a review's answers, and carry no grade."""
    tables: list[QuerySet[Any]] = [Verdict.objects.all(), DecoyVerdict.objects.all()]
    return sum(
        rows.filter(by__in=PEOPLE, **having).exclude(matcher_grade="").count() for rows in tables
    )


def reviews_left() -> int:
    week = _reviews(made_at__gt=timezone.now() - timedelta(days=7))
    return max(0, int(settings.REVIEW_WEEKLY_CAP) - week)


def open_to(reviewer: Reviewer) -> list[QuerySet[Any]]:
    """The pairs whose verdict this reviewer may replace: nobody overrules a stronger basis.

    Those of dreams, then those of decoys. A decoy has the registrant of the dream it stands for.
    """
    if reviewer.is_machine:
        return open_candidates()
    if reviewer.user is None:
        return readable_pairs()
    histories: list[QuerySet[Any]] = [Verdict.objects.all(), DecoyVerdict.objects.all()]
    return [
        pairs.exclude(
            Exists(history.filter(pair=OuterRef("pk"), by__in=INDEPENDENT_PEOPLE)),
            dream__registrant=reviewer.user,
        )
        for pairs, history in zip(readable_pairs(), histories, strict=True)
    ]


def next_pair(reviewer: Reviewer, skipped: Collection[UUID] = ()) -> Pair | None:
    """At each step the pairs of dreams and of decoys compete by score alone."""
    tables = [
        pairs.exclude(key__in=skipped).order_by("-score", "pk") for pairs in open_to(reviewer)
    ]
    if reviewer.is_machine:
        offered = (map(as_pair, loaded(pairs).iterator(20)) for pairs in tables)
        return _best(next(filter(_is_fit_for_a_model, pairs), None) for pairs in offered)
    if disputed := _first(_disputed(tables[0], reviewer)):
        return disputed
    if not reviews_left():
        return None
    if _is_turn_for_a_sample() and (sampled := _sample(tables, reviewer)):
        return sampled
    steps = zip(*(_steps(pairs, reviewer) for pairs in tables), strict=True)
    return next(filter(None, (_best(map(_first, step)) for step in steps)), None)


def _first(pairs: QuerySet[Any]) -> Pair | None:
    # The key alone: joining all that a case shows would slow the search for it.
    key = pairs.values_list("pk", flat=True).first()
    return None if key is None else first_of([pairs.model.objects.all()], pk=key)


def _best(pairs: Iterable[Pair | None]) -> Pair | None:
    return max(filter(None, pairs), key=lambda pair: (pair.score, pair.key), default=None)


def _is_fit_for_a_model(pair: Pair) -> bool:
    texts = idea_of(pair.dream).text, pair.work.article.text
    return not any(map(addresses_the_judge, texts))


def _disputed(pairs: QuerySet[Pair], reviewer: Reviewer) -> QuerySet[Pair]:
    disputes = Dispute.objects.filter(pair=OuterRef("pk"), closed_at=None)
    # An owner's answer closes no other user's dispute, so it must not come round again.
    unheard = disputes.exclude(
        pair__verdict__by=Verdict.By.OWNER,
        pair__verdict__reviewer=reviewer.user,
        pair__verdict__made_at__gte=F("opened_at") - timedelta(seconds=1),
    )
    return pairs.filter(Exists(unheard))


def _done(reviewer: Reviewer) -> Q:
    own = Q(verdict__by=Verdict.By.OWNER, verdict__reviewer=reviewer.user)
    return Q(verdict__by__in=INDEPENDENT_PEOPLE) | own


def _steps(pairs: QuerySet[Any], reviewer: Reviewer) -> list[QuerySet[Any]]:
    waiting = pairs.exclude(_done(reviewer))
    later = Q(paper__submitted_at__gt=F("dream__received"))
    unjudged = waiting.filter(verdict=None, grade="candidate", paper__isnull=False)
    reopened = waiting.filter(verdict__isnull=False, verdict__same_idea=None).exclude(CLAIMED)
    claims = pairs.model.objects.filter(CLAIMED, verdict__paper_date__gt=F("dream__received"))
    # Read first: as a subquery it makes PostgreSQL walk all pairs in the order of their score.
    possible_hits = dict(claims.values_list("pk", "dream_id"))
    # Prior work that would undo a hit matters as much as the hit, whoever else has dismissed it.
    against_a_hit = waiting.filter(~later, dream__in=set(possible_hits.values()))
    # Its two sides go together, or the later one would be judged more and so match more.
    mirrored = Exists(
        MirrorPaper.objects.filter(
            dream=OuterRef("dream"), paper=OuterRef("paper"), of_decoy=pairs.model is not Pair
        )
    )
    mirrored_claims = pairs.model.objects.filter(CLAIMED, mirrored).values_list("pk", flat=True)
    return [
        waiting.filter(pk__in={*possible_hits, *mirrored_claims}),
        pairs.filter(_done(reviewer), _FIRST_VERSION_UNSEEN),
        against_a_hit.filter(grade__in=OPEN_GRADES, paper__isnull=False),
        waiting.filter(verdict__isnull=False, verdict__cites=None),
        reopened,
        unjudged.filter(mirrored),
        unjudged.filter(later),
        waiting.filter(CLAIMED),
        unjudged,
    ]


def _sample(tables: list[QuerySet[Any]], reviewer: Reviewer) -> Pair | None:
    """Keys are random, so the lowest is a fair draw. A judge's "no" is sampled too."""
    passed_over = Q(grade__in=("same_topic", "unrelated"), verdict=None) | Q(
        verdict__same_idea=False
    )
    waiting = (pairs.exclude(_done(reviewer)).order_by("key") for pairs in tables)
    drawn = (_first(pairs.filter(passed_over, protocol__isnull=False)) for pairs in waiting)
    return min(filter(None, drawn), key=lambda pair: pair.key, default=None)


def _is_turn_for_a_sample() -> bool:
    """One in each run of reviews, at a place that a reviewer cannot predict."""
    run, place = divmod(_reviews(), SAMPLE_ONE_IN)
    drawn = hashlib.sha256(f"{settings.SECRET_KEY} {run}".encode()).digest()[0]
    # Never the very first review: a new registry's first hit should not wait behind a sample.
    return place == (drawn % SAMPLE_ONE_IN if run else SAMPLE_ONE_IN - 1)
