"""Deliver what is due. Each step finds its work in the database, and may be killed."""

from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime

from django.db.models import Max, Min
from django.utils import timezone

from common.errors import RegistryError
from common.heartbeats import heartbeat
from common.locks import Busy, job_lock
from matching.models import Verdict
from notifications.bundling import bundle_due
from notifications.models import Delivery, Notice, Watch
from notifications.planning import make_notices
from notifications.sending import due_deliveries, send_due
from notifications.subscribing import forget_unconfirmed
from notifications.watching import look
from timestamps.models import Identity


@dataclass
class Notified:
    changed: int
    notices: int
    mails: int
    webhooks: int
    failed_mails: int
    failed_webhooks: int
    # Deliveries that will be tried again, and notices kept for a digest or a summary.
    waiting: int
    held: int


def notify(*, scheduled: bool = False, early: bool = False) -> Notified:
    """`early` waits neither for a retry's time nor for a backfill's end."""
    done = Counter(changed=0, notices=0)

    def plan() -> bool:
        """Whether it made something due."""
        with heartbeat("notify"):
            # A database from a backup does not know yet what has been announced since.
            if hold := Identity.objects.values_list("hold", flat=True).first():
                raise RegistryError(f"nothing is delivered while the log is on hold: {hold}")
            with suppress(Busy), job_lock("notify", wait=not scheduled):
                forget_unconfirmed()
                done.update(changed=look(), notices=make_notices())
                return bundle_due(scheduled=scheduled, early=early)
        return False

    plan()
    if early:
        Delivery.objects.filter(due_at__gt=timezone.now()).update(due_at=timezone.now())
    done.update(asdict(send_due(plan if scheduled else None)))
    # A correction waited for the notice that it corrects, and by hand there may be no next run.
    if not scheduled and (done["mails"] or done["webhooks"]) and plan():
        done.update(asdict(send_due()))
    return Notified(
        **done,
        waiting=Delivery.objects.filter(due_at__isnull=False).count(),
        held=Notice.objects.filter(delivery=None).count(),
    )


def last_delivery() -> datetime | None:
    """Of a notice: the time of a confirmation could show that an address was just entered."""
    delivered = Delivery.objects.exclude(kind=Delivery.Kind.CONFIRMATION)
    latest: datetime | None = delivered.aggregate(at=Max("delivered_at"))["at"]
    return latest


def waiting_since() -> datetime | None:
    """The oldest verdict not looked at, or delivery due and not tried. A dead receiver is tried."""
    seen = Watch.objects.values_list("last_verdict", flat=True).first() or 0
    unread = Verdict.objects.filter(pk__gt=seen).order_by("pk").values_list("made_at", flat=True)
    times = [unread.first(), due_deliveries().aggregate(at=Min("due_at"))["at"]]
    return min(filter(None, times), default=None)
