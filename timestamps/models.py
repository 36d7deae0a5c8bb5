import pgtrigger
from django.db import models

from dream_client.notes import VerifierKey
from dream_client.record import Record


def _append_only() -> list[pgtrigger.Trigger]:
    return [pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete)]


class Identity(models.Model):
    """The one row that says which log this is. The private key is never here."""

    id = models.BooleanField(primary_key=True, default=True)
    key = models.TextField()
    empty_checkpoint = models.TextField(help_text="Served until there is a first entry.")
    secret = models.BinaryField(help_text="For private keys by which repeats are known.")
    hold = models.TextField(default="", help_text="Why nothing may be appended or signed.")

    @property
    def verifier(self) -> VerifierKey:
        return VerifierKey.parse(self.key)


class Entry(models.Model):
    """`data` is the entry as it is hashed; the other columns repeat it for queries."""

    seq = models.BigIntegerField(primary_key=True)
    public_id = models.CharField(max_length=16, unique=True)
    kind = models.TextField()
    received = models.DateTimeField()
    refers_to = models.CharField(max_length=16, null=True)
    data = models.BinaryField()

    class Meta:
        triggers = _append_only()
        indexes = [
            models.Index(fields=["kind", "seq"]),
            models.Index(fields=["refers_to"]),
        ]

    @property
    def record(self) -> Record:
        return Record.parse(bytes(self.data))


class Body(models.Model):
    """Absent while its entry is sealed, and after a redaction."""

    entry = models.OneToOneField(Entry, models.PROTECT, primary_key=True, related_name="body")
    data = models.BinaryField()

    class Meta:
        triggers = [pgtrigger.Protect(name="never_edited", operation=pgtrigger.Update)]


class Node(models.Model):
    """The hash of one complete subtree; see tree.py for `position`."""

    position = models.BigIntegerField(primary_key=True)
    hash = models.BinaryField()

    class Meta:
        triggers = _append_only()


class Checkpoint(models.Model):
    """The primary key is what rules out two checkpoints of one size."""

    size = models.BigIntegerField(primary_key=True)
    root = models.BinaryField()
    note = models.TextField()
    keys = models.JSONField(help_text="The verifier key of each signature.")
    signed_at = models.DateTimeField()

    class Meta:
        triggers = _append_only()


class Stamp(models.Model):
    """The OpenTimestamps proof of a checkpoint's root, and the block that bears it out."""

    checkpoint = models.OneToOneField(Checkpoint, models.PROTECT, primary_key=True)
    proof = models.BinaryField()
    calendars = models.JSONField(default=list, help_text="Those that took the latest submission.")
    submitted_at = models.DateTimeField()
    stamped_at = models.DateTimeField(null=True, help_text="When enough calendars had taken it.")
    next_poll_at = models.DateTimeField(null=True, db_index=True)
    network = models.TextField(default="", help_text="Where the block was checked.")
    block_height = models.IntegerField(null=True, db_index=True)
    block_header = models.BinaryField(default=b"")
    block_time = models.DateTimeField(null=True)
    # No larger checkpoint has an earlier block. Among such stamps size and time rise together,
    # so the first one past an entry gives its proven time.
    unbeaten = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["checkpoint"], condition=models.Q(unbeaten=True), name="unbeaten")
        ]


class Commit(models.Model):
    """One commit of the default branch, so that a rebuilt repository has the same history."""

    at = models.DateTimeField()
    message = models.TextField()
    size = models.BigIntegerField(help_text="It holds the entries up to here.")
    sha = models.CharField(max_length=40, default="", db_index=True)


class CommitFile(models.Model):
    """A file, other than an entry, that a commit writes."""

    commit = models.ForeignKey(Commit, models.CASCADE, related_name="files")
    path = models.TextField(db_index=True)
    data = models.BinaryField()
