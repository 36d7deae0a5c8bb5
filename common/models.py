from django.db import models


class Heartbeat(models.Model):
    """When a job, or an outside host that it calls, last worked and last failed."""

    name = models.TextField(primary_key=True)
    succeeded_at = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)
    error = models.TextField(default="")

    @property
    def failing(self) -> bool:
        return self.failed_at is not None and (
            self.succeeded_at is None or self.failed_at > self.succeeded_at
        )


class Backup(models.Model):
    """A backup that was written whole. Whether its file still exists is not known here."""

    taken_at = models.DateTimeField(db_index=True)
    entries = models.BigIntegerField(help_text="How many entries of the log it holds.")
