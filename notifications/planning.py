"""Turn each changed hit into the notices that its subscribers are owed."""

import logging
from collections import defaultdict
from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from common.errors import Refusal
from common.locks import lock_transaction
from dreams.models import Dream
from matching.models import Search
from notifications.facts import hit_outcome
from notifications.models import Delivery, Hit, Level, Notice, Subscription
from notifications.rules import levels_met, next_notice
from notifications.subscribing import enrol_owner
from notifications.topics import Topic

logger = logging.getLogger(__name__)


def make_notices() -> int:
    """Returns how many were made. The caller holds the lock `notify`."""
    owed = list(Hit.objects.filter(owed=True).select_related("pair__dream__registrant"))
    if not owed:
        return 0
    searches, undecided = _searches_finding({hit.pair.dream_id for hit in owed if hit.stands})
    made = 0
    for hit in owed:
        dream = hit.pair.dream
        enrol_owner(dream.registrant)
        with transaction.atomic():
            # Keeps a sender from taking a notice that is about to be withdrawn.
            lock_transaction("notices")
            made += _bring_up_to_date(hit, _followers(dream, searches[dream.pk]))
            # Everybody else is told now, and planning it again repeats nothing.
            if dream.pk not in undecided:
                Hit.objects.filter(pk=hit.pk).update(owed=False)
    return made


def _searches_finding(seqs: set[int]) -> tuple[dict[int, list[str]], set[int]]:
    """Also the dreams of which some saved search or field cannot tell yet."""
    found: dict[int, list[str]] = defaultdict(list)
    undecided: set[int] = set()
    saved = Subscription.objects.filter(scope__in=("search", "field"), since__isnull=False)
    for scope, subject in saved.values_list("scope", "subject").distinct() if seqs else []:
        topic = Topic(scope, subject)
        try:
            unknown = topic.undecided(seqs)
            undecided |= unknown
            for seq in topic.covers(seqs - unknown) if scope == "search" else []:
                found[seq].append(subject)
        except Refusal as refusal:
            logger.warning("A saved search can no longer be read, and finds nothing: %s", refusal)
    return found, undecided


def _followers(dream: Dream, searches: list[str]) -> QuerySet[Subscription]:
    # A field is drawn from the text, so it goes with the text.
    placed = Search.objects.filter(pk=dream.pk, dream__redacted_at=None)
    field = placed.values_list("field", flat=True).first() or ""
    return Subscription.objects.filter(
        Q(scope="all")
        | Q(scope="dream", subject=dream.public_id)
        | Q(scope="registrant", subject=dream.registrant.registrant_id)
        | Q(scope="field", subject__in=[field, field.partition(".")[0]])
        | Q(scope="search", subject__in=searches),
        since__isnull=False,
    )


def _bring_up_to_date(hit: Hit, followers: QuerySet[Subscription]) -> int:
    told: dict[int, Notice] = {}
    untold: dict[int, Notice] = {}
    for notice in hit.notices.select_related("delivery").order_by("turn"):
        has_left = notice.delivery and notice.delivery.may_have_arrived
        (told if has_left else untold)[notice.subscription_id] = notice
    met = levels_met(provisional=hit.facts["provisional"], basis=hit.facts["basis"])
    following = followers.in_bulk()
    about = {"hit": hit, "facts": hit.facts, "made_at": timezone.now()}
    new, kept, dropped = [], [], []
    for key, subscription in (Subscription.objects.in_bulk([*told, *untold]) | following).items():
        last, waiting = told.get(key), untold.get(key)
        is_owed = bool(last or waiting) or _is_news(hit, subscription)
        kind = next_notice(
            believed=hit_outcome(last.facts) if last else None,
            outcome=hit_outcome(hit.facts),
            told=last is not None,
            wanted=is_owed and subscription.level in met,
        )
        if waiting and waiting.kind == kind:
            kept.append(waiting.pk)
            continue
        if waiting:
            dropped.append(waiting)
        if kind:
            turn = last.turn + 1 if last else 1
            new.append(Notice(subscription_id=key, kind=kind, turn=turn, **about))
    Notice.objects.filter(pk__in=kept).update(facts=hit.facts)
    _withdraw(dropped)
    return len(Notice.objects.bulk_create(new, 500))


def _is_news(hit: Hit, subscription: Subscription) -> bool:
    """Whoever wants every hit is told all that the choosier are."""
    levels = hit.reached if subscription.level == Level.ALL else [subscription.level]
    times = [datetime.fromisoformat(hit.reached[level]) for level in levels if level in hit.reached]
    return bool(times and subscription.since and max(times) > subscription.since)


def _withdraw(notices: list[Notice]) -> None:
    """Nobody has seen them, so they need no correction."""
    Notice.objects.filter(pk__in=[notice.pk for notice in notices]).delete()
    bundles = [notice.delivery_id for notice in notices if notice.delivery_id]
    Delivery.objects.filter(pk__in=bundles, notices=None).delete()
