from django.db import models


class Paper(models.Model):
    """An arXiv paper's metadata, with the text of the latest version that we have seen."""

    arxiv_id = models.TextField(unique=True)
    title = models.TextField()
    abstract = models.TextField()
    authors = models.TextField(default="")
    comments = models.TextField(default="")
    categories = models.TextField(default="")
    submitted_at = models.DateTimeField(db_index=True, help_text="The time of v1.")
    # "listed" means the listing time, which can be up to a week after the true v1 time.
    date_basis = models.TextField(default="v1")
    version = models.PositiveIntegerField(default=1, help_text="The version that the text is of.")
    versions = models.JSONField(default=dict, help_text="ISO times by version number.")
    withdrawn = models.BooleanField(default=False)
    # Raised under a lock whenever the row changes, so a reader's cursor can miss no change.
    change = models.BigIntegerField(unique=True)


class PaperVersion(models.Model):
    """The text of a version other than the one in the paper's own row."""

    paper = models.ForeignKey(Paper, models.CASCADE, related_name="other_versions", db_index=False)
    version = models.PositiveIntegerField()
    title = models.TextField()
    abstract = models.TextField()
    comments = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["paper", "version"], name="one_text")]


class PaperCount(models.Model):
    """One row: how many papers there were at a change number. It spares pages a table scan."""

    change = models.BigIntegerField()
    count = models.BigIntegerField()


class Coverage(models.Model):
    """Submission times for which all papers of some categories are held, or a sample of them."""

    start = models.DateTimeField()
    end = models.DateTimeField()
    categories = models.TextField()
    source = models.TextField()
    complete = models.BooleanField()


class ImportedFile(models.Model):
    """How far the import of a file has come."""

    path = models.TextField(unique=True)
    fingerprint = models.TextField(help_text="Size, modification time and import options.")
    lines = models.BigIntegerField(default=0)
    good_lines = models.BigIntegerField(default=0)
    bad_lines = models.BigIntegerField(default=0)
    days = models.JSONField(default=dict, help_text="Papers taken, by day of submission.")
    categories = models.JSONField(default=dict, help_text="Papers taken, by category.")
    finished = models.BooleanField(default=False)


class Checkpoint(models.Model):
    """Up to when all changes to an OAI-PMH set have been harvested."""

    set_spec = models.TextField(primary_key=True)
    reached = models.DateTimeField(help_text="By arXiv's clock.")
    asked_at = models.DateTimeField(help_text="By our clock.")


class Listing(models.Model):
    """An OAI-PMH list that is partly read. Losing it costs only reading the list again."""

    job = models.TextField()
    set_spec = models.TextField()
    start = models.DateField()
    until = models.DateField(null=True)
    token = models.TextField(default="")
    asked_at = models.DateTimeField(help_text="When we asked for the first page.")
    answered_at = models.DateTimeField(help_text="The first page's responseDate.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "set_spec"], name="one_listing")]


class Pause(models.Model):
    """A time before which no process may call an arXiv service."""

    name = models.TextField(primary_key=True)
    until = models.DateTimeField()
    reason = models.TextField(default="")
    demanded = models.BooleanField(default=False, help_text="arXiv named the time itself.")
    refusals = models.PositiveIntegerField(default=0, help_text="How many came in a row.")
