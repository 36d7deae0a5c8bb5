"""Begin, change and end subscriptions by e-mail."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.addresses import clean_address, fingerprint, mailbox
from accounts.limits import spend
from accounts.mailfiles import remove_mail_to
from accounts.models import User
from common.errors import Refusal
from common.locks import lock_transaction
from notifications.models import Delivery, Enrolment, Hit, Level, Subscription
from notifications.rules import delivery_id
from notifications.topics import Topic

UNCONFIRMED_LIFE = timedelta(days=2)
TO_AN_ADDRESS_AN_HOUR = 3
TO_AN_ADDRESS_A_DAY = 6
FOR_A_CLIENT_AN_HOUR = 20
IN_ALL_AN_HOUR = 500
MOST_FOR_AN_ADDRESS = 200
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)


def topic_of(subscription: Subscription) -> Topic:
    return Topic(subscription.scope, subscription.subject)


def subscriptions_of(address: str | None) -> QuerySet[Subscription]:
    return Subscription.objects.filter(email=address or "", user=None, since__isnull=False)


def find_by_key(key: str) -> Subscription | None:
    found = Subscription.objects.filter(key=key, user=None)
    return found.exclude(since=None, asked_at__lt=timezone.now() - UNCONFIRMED_LIFE).first()


@transaction.atomic
def ask_to_subscribe(text: str, topic: Topic, level: str, weekly: bool, client: str) -> None:
    """Does the same whether or not the address subscribes already."""
    address = clean_address(text)
    for key, limit, scope in (
        (f"by {fingerprint(client)}", FOR_A_CLIENT_AN_HOUR, "from one network"),
        ("in all", IN_ALL_AN_HOUR, "for the whole registry"),
    ):
        spend(f"confirmations {key}", 1, limit, _HOUR, f"limit of {limit} requests an hour {scope}")
    if _may_write_to(address):
        asked = Subscription.objects.create(
            email=address, scope=topic.scope, subject=topic.subject, level=level, weekly=weekly
        )
        asked.deliveries.create(
            public_id=delivery_id(asked.public_id, ["confirmation"]),
            kind=Delivery.Kind.CONFIRMATION,
            due_at=timezone.now(),
        )


def _may_write_to(address: str) -> bool:
    """Silent, since a refusal would show that somebody has entered this address lately."""
    to = fingerprint(mailbox(address))
    try:
        with transaction.atomic():
            spend(f"confirmations hourly to {to}", 1, TO_AN_ADDRESS_AN_HOUR, _HOUR, "limit")
            spend(f"confirmations daily to {to}", 1, TO_AN_ADDRESS_A_DAY, _DAY, "limit")
    except Refusal:
        return False
    return True


@transaction.atomic
def subscribe(address: str, topic: Topic, level: str, weekly: bool) -> Subscription:
    """For an address that is known to be the asker's. A repeat changes the choices."""
    asked = Subscription.objects.create(
        email=address, scope=topic.scope, subject=topic.subject, level=level, weekly=weekly
    )
    return confirm(asked)


@transaction.atomic
def confirm(asked: Subscription) -> Subscription:
    """Returns the subscription in force, which may be an earlier one to the same topic."""
    lock_transaction("notices")
    held = subscriptions_of(asked.email)
    if same := held.filter(scope=asked.scope, subject=asked.subject).first():
        if same != asked:
            change(same, asked.level, asked.weekly)
            asked.delete()
        return same
    if held.count() >= MOST_FOR_AN_ADDRESS:
        raise Refusal(409, f"This address has {MOST_FOR_AN_ADDRESS} subscriptions. End one first.")
    asked.since = timezone.now()
    Subscription.objects.filter(pk=asked.pk).update(since=asked.since)
    return asked


@transaction.atomic
def change(subscription: Subscription, level: str, weekly: bool) -> None:
    lock_transaction("notices")
    if level != subscription.level:
        # Hits that reached the new level long ago are no news.
        subscription.since = timezone.now()
        # What waits, as for a digest, may not meet it.
        unsent = subscription.notices.exclude(delivery__may_have_arrived=True)
        Hit.objects.filter(pk__in=unsent.values("hit")).update(owed=True)
    subscription.level, subscription.weekly = level, weekly
    rows = Subscription.objects.filter(pk=subscription.pk)
    rows.update(level=level, weekly=weekly, since=subscription.since)


@transaction.atomic
def end(subscriptions: QuerySet[Subscription]) -> None:
    """With their addresses, their logs and all that waits for them."""
    lock_transaction("notices")
    # An owner who subscribed by hand and leaves must not be subscribed by us afterwards.
    for own in subscriptions.filter(scope="registrant", user=None, since__isnull=False):
        for owner in User.objects.filter(registrant_id=own.subject, email=own.email):
            Enrolment.objects.get_or_create(user=owner)
    subscriptions.delete()


def awaits_enrolment(user: User) -> bool:
    return bool(user.email) and not Enrolment.objects.filter(user=user).exists()


def enrol_owner(user: User) -> None:
    """Subscribe an owner to their own dreams, once, as from the day they joined."""
    if not awaits_enrolment(user):
        return
    with transaction.atomic():
        lock_transaction("notices")
        # The account may have been deleted in the meantime.
        still_there = User.objects.filter(pk=user.pk, email=user.email).exists()
        if still_there and Enrolment.objects.get_or_create(user=user)[1]:
            subscriptions_of(user.email).get_or_create(
                email=user.email,
                scope="registrant",
                subject=user.registrant_id,
                defaults={"since": user.joined_at, "level": Level.SETTLED},
            )


def forget_unconfirmed() -> None:
    """Anyone can type anyone's address, so one that is never confirmed is not kept."""
    old = Subscription.objects.filter(since=None, asked_at__lt=timezone.now() - UNCONFIRMED_LIFE)
    if addresses := set(old.values_list("email", flat=True)):
        end(old)
        for model in (Subscription, User):
            addresses -= set(
                model.objects.filter(email__in=addresses).values_list("email", flat=True)
            )
        for address in addresses:
            remove_mail_to(address)
