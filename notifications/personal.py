"""What is held here of one account: to export it, and to erase it."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet

from accounts.models import User
from notifications.models import Subscription
from notifications.subscribing import end

_SUBSCRIPTION = ("scope", "subject", "level", "asked_at", "since")


def _held(user: User) -> QuerySet[Subscription]:
    by_address = Q(email=user.email, user=None) if user.email else Q()
    return Subscription.objects.filter(Q(user=user) | by_address).order_by("pk")


def erase_subscriptions(user: User) -> None:
    """A report of a publication stays, as disputes do, under the opaque id."""
    end(_held(user))
    user.projects.all().delete()


def export_subscriptions(user: User) -> dict[str, Iterable[object]]:
    """Without the keys of links and the secrets of webhooks."""
    projects = user.projects.values_list("dream__public_id", "started_at").order_by("pk")
    reports = user.publications.select_related("dream", "dispute").order_by("pk")
    return {
        "subscriptions": map(_subscription, _held(user)),
        "working_on": ({"dream": dream, "started_at": at} for dream, at in projects),
        "publications": (
            {
                "dream": report.dream.public_id,
                "arxiv_id": report.dispute.arxiv_id if report.dispute else None,
                "doi": report.doi or None,
                "reported_at": report.reported_at,
                "accepted": report.accepted,
            }
            for report in reports
        ),
    }


def _subscription(subscription: Subscription) -> dict[str, Any]:
    channel = ("url", "paused_at") if subscription.user_id else ("email", "weekly")
    deliveries = subscription.deliveries.prefetch_related("notices").order_by("pk")
    return {
        "id": subscription.public_id,
        **{name: getattr(subscription, name) for name in (*channel, *_SUBSCRIPTION)},
        "deliveries": [
            {
                "id": delivery.public_id,
                "kind": delivery.kind,
                "state": delivery.state,
                "attempts": delivery.attempts,
                "notices": [{"kind": each.kind, **each.facts} for each in delivery.notices.all()],
            }
            for delivery in deliveries
        ],
    }
