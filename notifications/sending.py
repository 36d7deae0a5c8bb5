"""Send what is due, to many receivers at once and to each one message at a time.

A worker holds a lock for each receiver that it is calling, and none for the job. While it waits for
a slow one it goes on finding and sending new work.
"""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass

from django.db import Error, transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from common.locks import Busy, job_lock, lock_transaction
from notifications import mailing, webhooks
from notifications.models import Delivery
from notifications.recording import record_result
from notifications.results import Result, Send

logger = logging.getLogger(__name__)

# All mail goes through the operator's one server, which allows only so many connections.
_MAILS_AT_ONCE = 8
_WEBHOOKS_AT_ONCE = 100
LOOK_AGAIN_SECONDS = 3.0
_OUR_FAULT = Result("the registry failed to write or send it; its operator's log says why")


@dataclass
class Sent:
    mails: int = 0
    webhooks: int = 0
    failed_mails: int = 0
    failed_webhooks: int = 0

    def count(self, by_mail: bool, result: Result) -> None:
        name = f"{'failed_' if result.problem else ''}{'mails' if by_mail else 'webhooks'}"
        setattr(self, name, getattr(self, name) + 1)


@dataclass(frozen=True)
class _Try:
    delivery: Delivery
    lock: ExitStack


def due_deliveries() -> QuerySet[Delivery]:
    return Delivery.objects.filter(due_at__lte=timezone.now(), subscription__paused_at=None)


def _queues(busy: set[int]) -> dict[bool, deque[int]]:
    """The receivers with something due, by whether they take mail. Failing ones go last."""
    receivers = (
        due_deliveries()
        .values_list("subscription_id", "subscription__user_id")
        .annotate(worst=Max("failures"))
        .order_by("worst", "subscription_id")
    )
    queues: dict[bool, deque[int]] = {True: deque(), False: deque()}
    for key, user, _ in receivers:
        if key not in busy:
            queues[user is None].append(key)
    return queues


def send_due(meanwhile: Callable[[], object] | None = None) -> Sent:
    """`meanwhile` is called every few seconds for as long as this lasts, and may make more due."""
    sent, queues, looked = Sent(), _queues(set()), time.monotonic()
    room = {True: _MAILS_AT_ONCE, False: _WEBHOOKS_AT_ONCE}
    trying: dict[Future[Result], _Try] = {}
    with ExitStack() as stack, ThreadPoolExecutor(sum(room.values())) as pool:
        stack.callback(_release, trying.values())
        while True:
            for by_mail, queue in queues.items():
                while queue and room[by_mail]:
                    with ExitStack() as lock:
                        if taken := _take(queue.popleft(), lock):
                            delivery, send = taken
                            trying[pool.submit(send)] = _Try(delivery, lock.pop_all())
                            room[by_mail] -= 1
            if not trying:
                return sent
            for future in wait(trying, LOOK_AGAIN_SECONDS, FIRST_COMPLETED).done:
                done, result = trying.pop(future), _result_of(future)
                with done.lock:
                    record_result(done.delivery, result)
                by_mail = done.delivery.subscription.user_id is None
                room[by_mail] += 1
                sent.count(by_mail, result)
                if not result.problem:
                    queues[by_mail].append(done.delivery.subscription_id)
            if meanwhile and time.monotonic() - looked >= LOOK_AGAIN_SECONDS:
                meanwhile()
                busy = {each.delivery.subscription_id for each in trying.values()}
                queues, looked = _queues(busy), time.monotonic()


def _release(tries: Iterable[_Try]) -> None:
    for unfinished in tries:
        unfinished.lock.close()


def _take(subscription: int, lock: ExitStack) -> tuple[Delivery, Send] | None:
    """The delivery's `may_have_arrived` is what it was before this try."""
    try:
        lock.enter_context(job_lock(f"receiver {subscription}", wait=False))
    except Busy:
        return None
    with transaction.atomic():
        lock_transaction("notices")
        due = due_deliveries().filter(subscription=subscription).select_related("subscription")
        if delivery := due.order_by("due_at", "pk").first():
            Delivery.objects.filter(pk=delivery.pk).update(may_have_arrived=True)
            return delivery, _prepare(delivery)
    return None


def _prepare(delivery: Delivery) -> Send:
    try:
        prepare = webhooks.prepare if delivery.subscription.user_id else mailing.prepare
        return prepare(delivery)
    except Error:
        raise
    except Exception:
        logger.exception("%s could not be written", delivery.public_id)
        return lambda: _OUR_FAULT


def _result_of(future: Future[Result]) -> Result:
    if error := future.exception():
        logger.error("A delivery failed", exc_info=error)
        return Result(_OUR_FAULT.problem, uncertain=True)
    return future.result()
