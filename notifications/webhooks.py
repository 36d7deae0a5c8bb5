"""Send one delivery as a Standard Webhook."""

import json
from typing import Any

from django.utils import timezone
from standardwebhooks.webhooks import Webhook

from common.http import Unreachable
from common.posting import Unanswered, post
from dream_client.record import format_time
from notifications import wording
from notifications.models import Delivery, Notice
from notifications.results import Result, Send

ANSWER_SECONDS = 10.0


def _described(notice: Notice) -> dict[str, Any]:
    pair = notice.hit.pair
    return {
        **notice.facts,
        "turn": notice.turn,
        "url": wording.link(notice.facts),
        "explanation": wording.meaning(notice.facts),
        "dream_title": pair.dream.heading,
        "paper_title": pair.work.title,
    }


def event_type(delivery: Delivery, notices: list[Notice]) -> str:
    if delivery.kind == Delivery.Kind.NOTICE:
        return f"hit.{notices[0].kind}"
    return "webhook.test" if delivery.kind == Delivery.Kind.TEST else "hits.summary"


def payload(delivery: Delivery) -> dict[str, Any]:
    notices, data = delivery.notices_in_order(), {}
    if delivery.kind == Delivery.Kind.NOTICE:
        data = _described(notices[0])
    elif notices:
        data = {"items": [{"type": f"hit.{each.kind}", **_described(each)} for each in notices]}
    return {
        "type": event_type(delivery, notices),
        "timestamp": format_time(delivery.made_at),
        "subscription": delivery.subscription.public_id,
        "example": bool(wording.marks()),
        "data": data,
    }


def prepare(delivery: Delivery) -> Send:
    subscription, body = delivery.subscription, json.dumps(payload(delivery))

    def send() -> Result:
        now = timezone.now()
        headers = {
            "Content-Type": "application/json",
            "webhook-id": delivery.public_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(subscription.secret).sign(delivery.public_id, now, body),
        }
        try:
            reply = post(subscription.url, headers, body.encode(), seconds=ANSWER_SECONDS)
        except Unreachable as error:
            return Result(str(error), uncertain=isinstance(error, Unanswered))
        return _result(reply.status, reply.headers.get("Retry-After", ""))

    return send


def _result(status: int, retry_after: str) -> Result:
    if 200 <= status < 300:
        return Result(status=status)
    redirect = ", and redirects are not followed" if 300 <= status < 400 else ""
    return Result(
        f"the receiver answered {status}{redirect}",
        status,
        # A receiver may act on an event and then fail, or a gateway may tire of waiting for it.
        uncertain=status >= 500 and status != 503,
        retry_after=int(retry_after[:9]) if retry_after.isdecimal() else 0,
        gone=status == 410,
    )
