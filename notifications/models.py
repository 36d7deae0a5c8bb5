"""No row here holds a dream's or a paper's text: a message is written as it is sent."""

import secrets
from urllib.parse import quote

from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.models import User
from dreams.models import Dream
from matching.models import Dispute, Pair


def new_id() -> str:
    return f"sub_{secrets.token_hex(8)}"


def new_key() -> str:
    return secrets.token_hex(16)


class Level(models.TextChoices):
    ALL = "all", "Every hit, provisional ones too"
    SETTLED = "settled", "Hits that are no longer provisional"
    REVIEWED = "reviewed", "Only hits that a reviewer has confirmed"


class Subscription(models.Model):
    """Either an e-mail address, which needs no account, or an account's webhook."""

    public_id = models.TextField(unique=True, default=new_id)
    key = models.TextField(unique=True, default=new_key, help_text="The secret in mailed links.")
    scope = models.TextField(help_text="With `subject`, a Topic; see topics.py.")
    subject = models.TextField(default="")
    level = models.TextField(choices=Level, default=Level.SETTLED)
    asked_at = models.DateTimeField(default=timezone.now)
    since = models.DateTimeField(null=True, help_text="Empty until confirmed. Older hits are old.")

    email = models.EmailField(default="", db_index=True)
    weekly = models.BooleanField(default=False)

    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="webhooks")
    url = models.TextField(default="")
    secret = models.TextField(default="")
    paused_at = models.DateTimeField(null=True, help_text="When the receiver answered 410.")

    class Meta:
        indexes = [models.Index(fields=["scope", "subject"])]
        constraints = [
            models.UniqueConstraint(
                fields=["email", "scope", "subject"],
                condition=Q(user=None, since__isnull=False),
                name="one_subscription_a_topic",
            )
        ]


class Enrolment(models.Model):
    """This owner was subscribed to their own dreams once, so one who has left stays left."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True)


class Watch(models.Model):
    """One row: how things stood at the last look. See watching.py."""

    id = models.BooleanField(primary_key=True, default=True)
    fingerprint = models.TextField(default="")
    looked_at = models.DateTimeField(null=True)
    last_verdict = models.BigIntegerField(default=0)
    paper_change = models.BigIntegerField(default=0)
    papers_changed_at = models.DateTimeField(null=True)


class Hit(models.Model):
    """A pair that is a hit or once was, as it was last seen."""

    pair = models.OneToOneField(Pair, models.CASCADE, primary_key=True, related_name="+")
    stands = models.BooleanField()
    facts = models.JSONField(help_text="See facts.py.")
    reached = models.JSONField(default=dict, help_text="When it first met each level.")
    changed_at = models.DateTimeField(null=True)
    owed = models.BooleanField(default=True, db_index=True, help_text="Notices are to be made.")


class Delivery(models.Model):
    """One mail or one webhook call, however often it is tried."""

    class Kind(models.TextChoices):
        NOTICE = "notice"
        SUMMARY = "summary"
        DIGEST = "digest"
        CONFIRMATION = "confirmation"
        TEST = "test"

    public_id = models.TextField(unique=True, help_text="In Message-ID and webhook-id.")
    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="deliveries")
    kind = models.TextField(choices=Kind)
    made_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, help_text="Empty once delivered or given up.")
    delivered_at = models.DateTimeField(null=True, db_index=True)
    # Set before each try, and cleared only by a plain refusal: a crash leaves it set.
    may_have_arrived = models.BooleanField(default=False)
    failures = models.PositiveIntegerField(default=0)
    attempts = models.JSONField(default=list, help_text="The latest tries: at, status, problem.")

    class Meta:
        indexes = [models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="due")]

    @property
    def state(self) -> str:
        return "delivered" if self.delivered_at else "waiting" if self.due_at else "failed"

    def notices_in_order(self) -> list["Notice"]:
        related = ("hit__pair__dream", "hit__pair__paper")
        return list(self.notices.select_related(*related).order_by("pk"))


class Notice(models.Model):
    """One thing to tell one subscriber about one dream and paper."""

    class Kind(models.TextChoices):
        FOUND = "found"
        REVERSED = "reversed"
        RESTORED = "restored"
        CHANGED = "changed"

    subscription = models.ForeignKey(
        Subscription, models.CASCADE, related_name="notices", db_index=False
    )
    hit = models.ForeignKey(Hit, models.CASCADE, related_name="notices")
    kind = models.TextField(choices=Kind)
    turn = models.PositiveIntegerField(help_text="1 for the hit, then each correction in order.")
    facts = models.JSONField()
    made_at = models.DateTimeField(default=timezone.now)
    delivery = models.ForeignKey(Delivery, models.CASCADE, null=True, related_name="notices")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["subscription", "hit", "turn"], name="one_notice"),
            models.UniqueConstraint(
                fields=["subscription", "hit"], condition=Q(kind="found"), name="found_once"
            ),
        ]


class Project(models.Model):
    """A user is working on a dream. Nobody else sees it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="projects", db_index=False)
    dream = models.ForeignKey(Dream, models.CASCADE, related_name="+")
    started_at = models.DateTimeField(default=timezone.now)
    subscription = models.ForeignKey(Subscription, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "dream"], name="one_project")]


class Publication(models.Model):
    """A user says that they published a dream: on arXiv, which opens a dispute, or under a DOI."""

    user = models.ForeignKey(User, models.PROTECT, related_name="publications")
    dream = models.ForeignKey(Dream, models.CASCADE, related_name="publications")
    reported_at = models.DateTimeField(default=timezone.now)
    dispute = models.OneToOneField(Dispute, models.CASCADE, null=True, related_name="+")
    doi = models.TextField(default="")
    accepted = models.BooleanField(null=True, help_text="A reviewer's answer about a DOI.")
    reviewer = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    reviewed_at = models.DateTimeField(null=True)

    @property
    def doi_url(self) -> str:
        return f"https://doi.org/{quote(self.doi)}"
