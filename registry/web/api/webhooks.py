"""Routes for an account's webhooks."""

from datetime import datetime
from typing import Literal, Self

from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from dream_client.content import ShortText, Strict
from notifications import endpoints
from notifications.models import Delivery, Subscription
from notifications.subscribing import end
from notifications.topics import topic_from
from notifications.webhooks import event_type
from registry.web.api.auth import SignedRequest, with_token
from registry.web.paging import Paging, next_url, page_of

router = Router(tags=["webhooks"], auth=with_token)


class WebhookIn(Strict):
    """Name at most one of dream, registrant, field and search. With none, it gets all hits."""

    url: str = Field(max_length=endpoints.LONGEST_URL)
    level: Literal["all", "settled", "reviewed"] = Field(
        "settled", description="`settled` is hits that are no longer provisional."
    )
    dream: ShortText | None = None
    registrant: ShortText | None = Field(None, description="A handle or an opaque id.")
    field: ShortText | None = Field(None, description="An arXiv category or archive.")
    search: ShortText | None = Field(None, description="A query string of `GET dreams`.")


class WebhookOut(BaseModel):
    id: str
    url: str
    scope: str
    subject: str
    level: str
    secret: str = Field(description="Verifies the Standard Webhooks signature.")
    paused: bool = Field(description="The receiver answered 410. A test resumes it.")

    @classmethod
    def of(cls, webhook: Subscription) -> Self:
        same = ("url", "scope", "subject", "level", "secret")
        values = {name: getattr(webhook, name) for name in same}
        return cls(id=webhook.public_id, paused=webhook.paused_at is not None, **values)


class WebhookPage(BaseModel):
    items: list[WebhookOut]
    next: str | None


class Attempt(BaseModel):
    at: datetime
    status: int | None
    problem: str


class DeliveryOut(BaseModel):
    id: str = Field(description="Its `webhook-id`.")
    type: str
    state: str = Field(description="`waiting`, `delivered` or `failed`.")
    made_at: datetime
    next_attempt_at: datetime | None
    hits: list[dict[str, str]] = Field(description="The dream and paper of each notice in it.")
    attempts: list[Attempt]

    @classmethod
    def of(cls, delivery: Delivery) -> Self:
        notices = list(delivery.notices.all())
        return cls(
            id=delivery.public_id,
            type=event_type(delivery, notices),
            state=delivery.state,
            made_at=delivery.made_at,
            next_attempt_at=delivery.due_at,
            hits=[{name: each.facts[name] for name in ("dream", "paper")} for each in notices],
            attempts=delivery.attempts,
        )


class DeliveryPage(BaseModel):
    items: list[DeliveryOut]
    next: str | None


@router.post("/webhooks", response={201: WebhookOut})
def add_webhook(request: SignedRequest, webhook: WebhookIn) -> Status[WebhookOut]:
    topic = topic_from(webhook.model_dump())
    added = endpoints.add_webhook(request.auth.user, webhook.url, topic, webhook.level)
    return Status(201, WebhookOut.of(added))


@router.get("/webhooks", response=WebhookPage)
def list_webhooks(request: SignedRequest, paging: Query[Paging]) -> WebhookPage:
    found, cursor = page_of(request.auth.user.webhooks.all(), paging)
    return WebhookPage(items=[*map(WebhookOut.of, found)], next=next_url(request, cursor))


@router.delete("/webhooks/{id}", response={204: None})
def delete_webhook(request: SignedRequest, id: str) -> Status[None]:
    end(Subscription.objects.filter(pk=endpoints.find_webhook(request.auth.user, id).pk))
    return Status(204, None)


@router.post("/webhooks/{id}/test", response={202: DeliveryOut})
def test_webhook(request: SignedRequest, id: str) -> Status[DeliveryOut]:
    """It is sent within seconds, once. The delivery log has the answer."""
    webhook = endpoints.find_webhook(request.auth.user, id)
    return Status(202, DeliveryOut.of(endpoints.send_test(webhook)))


@router.get("/webhooks/{id}/deliveries", response=DeliveryPage)
def list_deliveries(request: SignedRequest, id: str, paging: Query[Paging]) -> DeliveryPage:
    webhook = endpoints.find_webhook(request.auth.user, id)
    found, cursor = page_of(webhook.deliveries.prefetch_related("notices"), paging)
    return DeliveryPage(items=[*map(DeliveryOut.of, found)], next=next_url(request, cursor))


@router.post("/webhooks/{id}/deliveries/{delivery}/retry", response={202: DeliveryOut})
def retry_delivery(request: SignedRequest, id: str, delivery: str) -> Status[DeliveryOut]:
    """Send one that has not been delivered again, under the same id."""
    webhook = endpoints.find_webhook(request.auth.user, id)
    return Status(202, DeliveryOut.of(endpoints.send_again(webhook, delivery)))
