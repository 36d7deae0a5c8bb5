"""Decide when waiting notices leave, and whether singly, as a summary or as a digest."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from common.locks import lock_transaction
from matching.models import Pair, Search
from matching.outcomes import Outcome
from notifications.facts import Facts
from notifications.models import Delivery, Notice, Subscription, Watch
from notifications.rules import MOST_SINGLY, delivery_id, last_digest_time
from papers.models import ImportedFile, Listing

# A hit on a paper older than this was not found by the daily harvest.
_OLD_PAPER = timedelta(days=30)
# Longer than the pauses between the steps of one backfill.
QUIET = timedelta(minutes=15)
LONGEST_HOLD_OF_NEWS = timedelta(minutes=30)
LONGEST_HOLD_OF_A_BACKFILL = timedelta(days=2)


@dataclass(frozen=True)
class _Activity:
    busy: bool
    # Whether a backfill that is silent just now may go on.
    may_go_on: bool


def _activity(now: datetime, scheduled: bool) -> _Activity:
    watch = Watch.objects.get()
    # An import that was abandoned stays unfinished, but changes no more papers.
    lately = watch.papers_changed_at is not None and now - watch.papers_changed_at < QUIET
    unfinished = Listing.objects.exists() or ImportedFile.objects.filter(finished=False).exists()
    # Only the work that papers caused: a steady flow of new dreams must hold nothing back.
    older = Q(dream__received__lte=watch.papers_changed_at or now) & ~Q(dream__connection="")
    behind = Search.objects.filter(older, through__lt=watch.paper_change)
    pairs = Pair.objects.filter(older, Q(protocol=None) | Q(settle_at__lte=now), aside_until=None)
    unmatched = behind.exists() or pairs.exists()
    # Without a schedule, nothing says that the matcher is at work, or that another run will come.
    return _Activity((lately and unfinished) or (scheduled and unmatched), scheduled or unmatched)


def bundle_due(*, scheduled: bool, early: bool) -> bool:
    """Whether any were. `early` waits for no backfill's end. The caller holds the lock `notify`."""
    now, bundled = timezone.now(), False
    # A correction waits for the notice that it corrects.
    unsent = Notice.objects.filter(
        subscription=OuterRef("subscription"), hit=OuterRef("hit"), delivery__due_at__isnull=False
    )
    ready = Notice.objects.filter(
        Q(subscription__weekly=False) | Q(made_at__lt=last_digest_time(now)),
        ~Exists(unsent),
        delivery=None,
        subscription__paused_at=None,
    )
    waiting: dict[Subscription, list[Notice]] = defaultdict(list)
    for notice in ready.select_related("subscription").order_by("pk"):
        waiting[notice.subscription].append(notice)
    if not waiting:
        return False
    activity = None if early else _activity(now, scheduled)
    for subscription, notices in waiting.items():
        with transaction.atomic():
            lock_transaction("notices")
            # The subscriber may have left in the meantime.
            if Subscription.objects.filter(pk=subscription.pk).exists():
                for kind, bundle in _bundles(subscription, notices, activity, now):
                    make_delivery(subscription, kind, bundle)
                    bundled = True
    return bundled


def _bundles(
    subscription: Subscription, notices: list[Notice], activity: _Activity | None, now: datetime
) -> list[tuple[Delivery.Kind, list[Notice]]]:
    if subscription.weekly:
        return [(Delivery.Kind.DIGEST, notices)]
    old = [notice for notice in notices if _is_from_backfill(notice)]
    news = [notice for notice in notices if not _is_from_backfill(notice)]
    if activity:
        busy = activity.busy
        growing = activity.may_go_on and any(
            n.kind == Notice.Kind.FOUND and now - n.made_at < QUIET for n in old
        )
        if old and (busy or growing) and now - old[0].made_at < LONGEST_HOLD_OF_A_BACKFILL:
            old = []
        if news and busy and now - news[0].made_at < LONGEST_HOLD_OF_NEWS:
            news = []
    if len(old) > 1 or len(old + news) > MOST_SINGLY:
        return [(Delivery.Kind.SUMMARY, old + news)]
    return [(Delivery.Kind.NOTICE, [notice]) for notice in old + news]


def _is_from_backfill(notice: Notice) -> bool:
    facts: Facts = notice.facts
    if notice.kind != Notice.Kind.FOUND:
        # The daily harvest brings no prior work.
        return facts["outcome"] == Outcome.ALREADY_KNOWN
    age = notice.made_at - datetime.fromisoformat(facts["paper_date"])
    return age > _OLD_PAPER and facts["basis"] != "reviewed"


def make_delivery(subscription: Subscription, kind: Delivery.Kind, notices: list[Notice]) -> None:
    about = [f"{n.facts['dream']} {n.facts['paper']} {n.kind} {n.turn}" for n in notices]
    delivery = subscription.deliveries.create(
        public_id=delivery_id(subscription.public_id, about), kind=kind, due_at=timezone.now()
    )
    Notice.objects.filter(pk__in=[notice.pk for notice in notices]).update(delivery=delivery)
