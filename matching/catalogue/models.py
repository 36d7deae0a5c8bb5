"""What search reads. A trigger on dreams adds and removes these rows: see the first migration."""

from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models import Q
from pgvector.django import HalfVectorField, HnswIndex

from dreams.models import Dream

WIDTH = 384


class Words(models.Model):
    """The stems of a dream that is neither sealed nor redacted."""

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
