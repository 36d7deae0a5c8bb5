from django.db import models


class Snapshot(models.Model):
    """The one row of figures as last computed. It is derived, and can always be deleted."""

    id = models.BooleanField(primary_key=True, default=True)
    as_of = models.DateTimeField()
    seconds = models.FloatField(help_text="How long it took to compute.")
    recipe = models.TextField(help_text="A hash of the code and settings that made it.")
    headline = models.JSONField()
    figures = models.JSONField(help_text="The counts and the report, as the API gives them.")
    html = models.TextField()
    tables = models.JSONField(help_text="The CSV of each table, by name.")


class Change(models.Model):
    """A transaction that changed an input since the snapshot. Triggers write it: see changes.py."""

    transaction = models.BigIntegerField(primary_key=True)
