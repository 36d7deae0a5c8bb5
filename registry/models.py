from django.db import models


class Turn(models.Model):
    """When a job with a long interval is next due. It outlives restarts, as a timer would not."""

    job = models.TextField(primary_key=True)
    due_at = models.DateTimeField()
