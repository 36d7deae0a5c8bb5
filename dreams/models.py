"""Dreams and runs as the log describes them, in a shape fit for queries. See projection.py."""

from datetime import datetime

from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.utils import timezone
from django.utils.text import Truncator

from accounts.models import User
from timestamps.models import Entry


class Run(models.Model):
    """One night of a daemon. It may hold no dream."""

    entry = models.OneToOneField(Entry, models.PROTECT, primary_key=True)
    public_id = models.CharField(max_length=16, unique=True)
    registrant = models.ForeignKey(User, models.PROTECT, related_name="runs")
    received = models.DateTimeField()
    details = models.JSONField(help_text="Counts, cost, generator and the date claimed.")
    dream_ids = models.JSONField(help_text="In the order sent, repeats of earlier dreams too.")
    idempotency_key = models.TextField(null=True)
    request_key = models.TextField(default="", help_text="Tells a retry from another request.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["registrant", "idempotency_key"], name="one_run_a_key")
        ]


class Dream(models.Model):
    entry = models.OneToOneField(Entry, models.PROTECT, primary_key=True)
    public_id = models.CharField(max_length=16, unique=True)
    registrant = models.ForeignKey(User, models.PROTECT, related_name="dreams")
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="dreams")
    received = models.DateTimeField()
    generator = models.TextField(default="", db_index=True)
    arm = models.TextField(default="", db_index=True)
    control = models.BooleanField(default=False)

    # Empty while sealed, and after a redaction.
    title = models.TextField(default="")
    connection = models.TextField(default="")
    mechanism = models.TextField(default="")
    testable_implication = models.TextField(default="")
    details = models.JSONField(default=dict, help_text="The body's other fields.")
    parents = models.ManyToManyField("self", symmetrical=False, related_name="children")
    corrects = models.ForeignKey("self", models.PROTECT, null=True, related_name="corrections")

    was_sealed = models.BooleanField(default=False)
    revealed_at = models.DateTimeField(null=True)
    withdrawn_at = models.DateTimeField(null=True)
    withdrawal_reason = models.TextField(default="")
    redacted_at = models.DateTimeField(null=True)

    # Private keys by which a repeat is known: ours of the texts, and the client's for a seal.
    text_key = models.CharField(max_length=64, default="", db_index=True)
    seal_key = models.CharField(max_length=64, default="", db_index=True)
    # The client's key is not in the log, so after a restore a seal is known by its hash.
    sealed_sha256 = models.CharField(max_length=64, default="", db_index=True)

    class Meta:
        indexes = [GinIndex(fields=["details"], opclasses=["jsonb_path_ops"], name="dream_details")]

    def get_absolute_url(self) -> str:
        return f"/dreams/{self.public_id}/"

    @property
    def seq(self) -> int:
        return self.entry_id

    @property
    def is_sealed(self) -> bool:
        return self.was_sealed and self.revealed_at is None

    @property
    def public_since(self) -> datetime | None:
        return self.revealed_at if self.was_sealed else self.received

    @property
    def heading(self) -> str:
        if self.redacted_at:
            return "Removed dream"
        if self.is_sealed:
            return "Sealed dream"
        return self.title or Truncator(" ".join(self.connection.split())).chars(110)


class Rating(models.Model):
    """What the owner thought of a dream, and when. The latest one stands; none is logged."""

    dream = models.ForeignKey(Dream, models.CASCADE, related_name="ratings")
    useful = models.BooleanField()
    known = models.BooleanField(null=True, help_text="Whether the owner knew the idea already.")
    reason = models.TextField(default="")
    rated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
