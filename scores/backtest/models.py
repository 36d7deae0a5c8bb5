from django.db import models
from django.utils import timezone


class Assessed(models.Model):
    """What the local matcher made of two texts. A cache: emptying it costs only time."""

    key = models.CharField(max_length=64, primary_key=True, help_text="Of matcher and texts.")
    score = models.FloatField()
    grade = models.TextField()
    evidence = models.JSONField()


class Published(models.Model):
    """A report that the operator shows under /backtests/. It is data, and never markup."""

    slug = models.SlugField(max_length=80, unique=True)
    title = models.TextField()
    published_at = models.DateTimeField(default=timezone.now)
    # Text, since jsonb would reorder the keys.
    report = models.TextField(help_text="JSON, as `backtest` writes it.")
