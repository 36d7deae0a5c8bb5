"""Write a try into the delivery log, and settle whether and when there is another."""

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from common.heartbeats import record_failure, record_success
from common.locks import lock_transaction
from dream_client.record import format_time
from notifications.models import Delivery, Hit, Notice, Subscription
from notifications.results import Result
from notifications.rules import is_hopeless, retry_delay

_ATTEMPTS_KEPT = 20


@transaction.atomic
def record_result(delivery: Delivery, result: Result) -> None:
    """`delivery` is as it was before the try."""
    lock_transaction("notices")
    now, row = timezone.now(), Delivery.objects.filter(pk=delivery.pk)
    attempt = {"at": format_time(now), "status": result.status, "problem": result.problem}
    row.update(attempts=[*delivery.attempts, attempt][-_ATTEMPTS_KEPT:])
    if delivery.subscription.user_id is None:
        if result.problem:
            record_failure("mail", f"a notice was not sent: {result.problem}")
        else:
            record_success("mail")
    if not result.problem:
        row.update(delivered_at=now, due_at=None, may_have_arrived=True)
        return
    failures = delivery.failures + 1
    # Somebody is watching a test, and a mistyped address will not start to exist.
    last = (
        delivery.kind == Delivery.Kind.TEST
        or (result.gone and not delivery.subscription.user_id)
        or (not (result.ours or result.gone) and is_hopeless(failures, now - delivery.made_at))
    )
    again = now + retry_delay(failures, result.retry_after)
    row.update(failures=failures, due_at=None if last else again)
    if not (delivery.may_have_arrived or result.uncertain):
        _take_back(delivery)
    if result.gone and delivery.subscription.user_id:
        Subscription.objects.filter(pk=delivery.subscription_id).update(paused_at=now)


def _take_back(delivery: Delivery) -> None:
    """It was plainly refused, so a correction that was made during the try corrects nothing."""
    Delivery.objects.filter(pk=delivery.pk).update(may_have_arrived=False)
    hits = delivery.notices.values("hit")
    later = Notice.objects.filter(
        subscription=delivery.subscription_id, hit__in=hits, delivery=None
    )
    later.delete()
    stale = delivery.notices.exclude(facts=F("hit__facts")).values("hit")
    Hit.objects.filter(pk__in=stale).update(owed=True)
