"""An account's webhooks: add one, test it, resume it, and send a failed delivery again."""

import base64
import re
import secrets
from contextlib import suppress
from datetime import timedelta

import httpx
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from accounts.limits import spend
from accounts.models import User
from common.errors import Refusal
from common.locks import lock_transaction
from common.networks import is_public_address
from common.posting import PRIVATE
from notifications.models import Delivery, Subscription
from notifications.rules import delivery_id
from notifications.topics import Topic

MOST_WEBHOOKS = 10
LONGEST_URL = 2000
SENDS_BY_HAND_AN_HOUR = 30
_HOST = re.compile(r"[\w.:-]{1,253}")


def clean_url(text: str) -> str:
    """Only what shows without looking a name up. The real check is made at each call."""
    text = text.strip()
    try:
        url = httpx.URL(text)
        host = url.raw_host.decode().rstrip(".") if url.host else ""
    except (httpx.InvalidURL, UnicodeError):
        raise Refusal(422, "that is not a web address", "url") from None
    has_port = url.port is None or 0 < url.port < 2**16
    if url.scheme not in ("http", "https") or not _HOST.fullmatch(host) or not has_port:
        raise Refusal(422, "give an address such as https://example.org/hook", "url")
    if len(text) > LONGEST_URL or not text.isprintable() or " " in text:
        raise Refusal(422, f"an address is at most {LONGEST_URL:,} characters, unspaced", "url")
    if url.userinfo:
        raise Refusal(422, "leave out the user and password, and check the signature", "url")
    private = host.rpartition(".")[2] == "localhost"
    with suppress(ValueError):
        private = not is_public_address(host)
    if private and not settings.WEBHOOKS_ALLOW_PRIVATE:
        raise Refusal(422, PRIVATE, "url")
    return text


@transaction.atomic
def add_webhook(user: User, url: str, topic: Topic, level: str) -> Subscription:
    url = clean_url(url)
    lock_transaction("notices")
    if user.webhooks.count() >= MOST_WEBHOOKS:
        raise Refusal(409, f"You have {MOST_WEBHOOKS} webhooks. Delete one first.")
    if user.webhooks.filter(url=url, scope=topic.scope, subject=topic.subject).exists():
        raise Refusal(409, "you have a webhook for this address and these hits already", "url")
    return user.webhooks.create(
        url=url,
        secret=f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}",
        scope=topic.scope,
        subject=topic.subject,
        level=level,
        since=timezone.now(),
    )


def find_webhook(user: User, public_id: str) -> Subscription:
    if public_id.isprintable() and (found := user.webhooks.filter(public_id=public_id).first()):
        return found
    raise Refusal(404, "You have no such webhook.")


def _send_by_hand(webhook: Subscription) -> None:
    name = f"limit of {SENDS_BY_HAND_AN_HOUR} tests and resends an hour"
    spend(f"webhook calls {webhook.user_id}", 1, SENDS_BY_HAND_AN_HOUR, timedelta(hours=1), name)
    Subscription.objects.filter(pk=webhook.pk).update(paused_at=None)


@transaction.atomic
def send_test(webhook: Subscription) -> Delivery:
    """It also resumes a paused webhook. The next run sends it."""
    _send_by_hand(webhook)
    return webhook.deliveries.create(
        public_id=delivery_id(webhook.public_id, [secrets.token_hex()]),
        kind=Delivery.Kind.TEST,
        due_at=timezone.now(),
    )


@transaction.atomic
def send_again(webhook: Subscription, public_id: str) -> Delivery:
    """Under the same id. Not one that a later notice has corrected."""
    lock_transaction("notices")
    found = webhook.deliveries.filter(public_id=public_id if public_id.isprintable() else "")
    if (delivery := found.first()) is None:
        raise Refusal(404, "This webhook has no such delivery.")
    if delivery.delivered_at:
        raise Refusal(409, "It has been delivered.")
    for notice in delivery.notices.all():
        later = webhook.notices.filter(hit=notice.hit_id, turn__gt=notice.turn)
        if later.exclude(delivery=None).exists():
            raise Refusal(409, "A later delivery corrects this one.")
    _send_by_hand(webhook)
    delivery.due_at = timezone.now()
    delivery.save(update_fields=["due_at"])
    return delivery
