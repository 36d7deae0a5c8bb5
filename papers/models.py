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
