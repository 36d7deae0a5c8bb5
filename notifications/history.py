"""Take the past as announced, where a restored database cannot know what was sent."""

from collections import defaultdict
from datetime import UTC, datetime

from django.utils import timezone

from common.locks import lock_transaction
from dream_client.record import format_time
from matching.coverage import matched_spans, stretch_before
from matching.outcomes import PRIOR_WORK_WINDOW
from notifications.bundling import make_delivery
from notifications.models import Delivery, Hit, Level, Notice, Subscription
from notifications.rules import last_digest_time

_LONG_AGO = datetime.fromtimestamp(0, UTC).isoformat()
_NOT_SENT = "not sent: the registry was restored, and had probably sent it before"


def write_off_notices(backed_up_at: datetime | None) -> None:
    """They count as told, so that later corrections reach their subscribers."""
    lock_transaction("notices")
    now, held = timezone.now(), Notice.objects.filter(delivery=None)
    if backed_up_at and backed_up_at > last_digest_time(now):
        held = held.exclude(subscription__weekly=True)
    bundles: dict[Subscription, list[Notice]] = defaultdict(list)
    for notice in held.select_related("subscription"):
        bundles[notice.subscription].append(notice)
    for subscription, notices in bundles.items():
        make_delivery(subscription, Delivery.Kind.SUMMARY, notices)
    owed = Delivery.objects.filter(due_at__isnull=False).exclude(kind=Delivery.Kind.CONFIRMATION)
    attempt = {"at": format_time(now), "status": None, "problem": _NOT_SENT}
    owed.update(due_at=None, may_have_arrived=True, attempts=[attempt])


def age_hits() -> None:
    """A restored hit is provisional until its paper is read anew, and the end of that is no news.

    Unless the log itself shows too short a search for prior work: then it never was settled.
    """
    spans = matched_spans()
    for hit in Hit.objects.select_related("pair__dream"):
        received, levels = hit.pair.dream.received, set(hit.reached)
        searched = stretch_before(spans, received)
        if hit.stands and searched and received - searched[0] >= PRIOR_WORK_WINDOW:
            levels.add(Level.SETTLED.value)
        hit.reached = dict.fromkeys(levels, _LONG_AGO)
        hit.save(update_fields=["reached"])
