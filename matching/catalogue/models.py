"""What search, the bulk download and the page cache read. All of it can be made again."""

from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models import Q
from django.utils import timezone
from pgvector.django import HalfVectorField, HnswIndex

from dreams.models import Dream

WIDTH = 384


class Words(models.Model):
    """The stems of a readable dream. A trigger adds and removes this row, and its Meaning."""

    dream = models.OneToOneField(Dream, models.CASCADE, primary_key=True, related_name="words")
    stems = SearchVectorField()

    class Meta:
        # Without a pending list, which every search would have to read through.
        indexes = [GinIndex(fields=["stems"], name="dream_stems", fastupdate=False)]


class Meaning(models.Model):
    """Such a dream's vector under the default model, whichever model matches papers."""

    dream = models.OneToOneField(Dream, models.CASCADE, primary_key=True, related_name="meaning")
    vector = HalfVectorField(dimensions=WIDTH, null=True, help_text="Empty while it is owed.")

    class Meta:
        indexes = [
            HnswIndex(fields=["vector"], name="dream_meanings", opclasses=["halfvec_ip_ops"]),
            models.Index(fields=["dream"], condition=Q(vector=None), name="meanings_owed"),
        ]


class Lookup(models.Model):
    """A paper that a reader named and the registry lacks. It never joins those that are matched."""

    arxiv_id = models.TextField(primary_key=True)
    asked_at = models.DateTimeField(default=timezone.now)
    title = models.TextField(default="")
    abstract = models.TextField(default="")
    problem = models.TextField(default="")
    answered = models.BooleanField(default=False)


class Edition(models.Model):
    """One day's bulk download."""

    size = models.BigIntegerField(help_text="It holds the dreams below this sequence number.")
    dreams = models.BigIntegerField()
    begun_at = models.DateTimeField(default=timezone.now)
    finished = models.BooleanField(default=False)


class Part(models.Model):
    """A stretch of an edition, as gzip members. A trigger deletes it when a dream is redacted."""

    edition = models.ForeignKey(Edition, models.CASCADE, related_name="parts", db_index=False)
    start = models.BigIntegerField()
    end = models.BigIntegerField()
    jsonl = models.BinaryField()
    csv = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["edition", "start"], name="one_part")]


class Change(models.Model):
    """See changes.py."""

    id = models.UUIDField(primary_key=True)
