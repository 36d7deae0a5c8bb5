"""Decoys and the mirror. None of it is in the log, and no page or feed reads these tables."""

import uuid

from django.db import models
from django.utils import timezone
from pgvector.django import VectorField

from accounts.models import User
from dreams.models import Dream
from matching.controls.recipe import recombine
from matching.engine.texts import Idea
from matching.models import INDEPENDENT_PEOPLE, Pair, Protocol, Verdict
from matching.works import idea_of
from papers.models import Paper

DONOR_FIELDS = ("connection_from", "mechanism_from", "implication_from")


class Round(models.Model):
    """A paper change number at which dreams' shortlists became pairs. See rounds.py."""

    through = models.BigIntegerField(primary_key=True)
    log_size = models.BigIntegerField(help_text="When the first dream got here.")
    until = models.DateTimeField(help_text="When the last dream did.")


class Draw(models.Model):
    """A dream's lot has been drawn. Those in the sample get a mirror, and a decoy if they can."""

    dream = models.OneToOneField(Dream, models.CASCADE, primary_key=True)
    protocol = models.ForeignKey(Protocol, models.PROTECT, related_name="+")
    checkpoint = models.BigIntegerField(help_text="The size of the one that gave the seed.")
    sampled = models.BooleanField(db_index=True)


class Decoy(models.Model):
    """It takes the time and registrant of `dream`. Its texts stay with its donors."""

    dream = models.OneToOneField(Dream, models.CASCADE, primary_key=True)
    connection_from = models.ForeignKey(Dream, models.CASCADE, related_name="+")
    mechanism_from = models.ForeignKey(Dream, models.CASCADE, null=True, related_name="+")
    implication_from = models.ForeignKey(Dream, models.CASCADE, null=True, related_name="+")
    words = models.PositiveIntegerField()
    closed = models.BooleanField(default=False, help_text="Its dream or a donor was redacted.")

    # As in DreamEmbedding, and in Search.
    model = models.TextField()
    vector = VectorField(null=True)
    terms = models.BinaryField()
    protocol = models.ForeignKey(Protocol, models.PROTECT, null=True, related_name="+")
    through = models.BigIntegerField(default=0)
    shortlist = models.JSONField(default=dict)
    since = models.DateTimeField(help_text="It stops at each round that lasted until then.")

    @property
    def donor_seqs(self) -> list[int | None]:
        return [getattr(self, f"{name}_id") for name in DONOR_FIELDS]

    @property
    def made_of(self) -> set[int]:
        """The dreams whose redaction closes it."""
        return {self.dream_id, *(seq for seq in self.donor_seqs if seq is not None)}

    @property
    def idea(self) -> Idea:
        donors = [getattr(self, name) for name in DONOR_FIELDS]
        ideas = [idea_of(donor) if donor else None for donor in donors]
        return recombine(ideas, like=idea_of(self.dream))


class DecoyPair(models.Model):
    """Its columns are named as in Pair, so that one filter serves for both."""

    key = models.UUIDField(default=uuid.uuid4, unique=True)
    decoy = models.ForeignKey(Decoy, models.CASCADE, related_name="pairs", db_index=False)
    dream = models.ForeignKey(Dream, models.CASCADE, related_name="+")
    paper = models.ForeignKey(Paper, models.PROTECT, related_name="+")

    protocol = models.ForeignKey(Protocol, models.PROTECT, null=True, related_name="+")
    score = models.FloatField(default=0)
    grade = models.TextField(default="unrelated")
    evidence = models.JSONField(default=dict)

    verdict = models.OneToOneField(
        "DecoyVerdict", models.RESTRICT, null=True, related_name="standing"
    )
    settle_at = models.DateTimeField(null=True, db_index=True)
    judge_at = models.DateTimeField(default=timezone.now)
    aside_until = models.DateTimeField(null=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["decoy", "paper"], name="one_decoy_pair")]
        indexes = [models.Index(fields=["grade", "-score"])]


class DecoyVerdict(models.Model):
    """Its columns are named as in Verdict."""

    pair = models.ForeignKey(DecoyPair, models.CASCADE, related_name="history")
    protocol = models.ForeignKey(Protocol, models.PROTECT, related_name="+")
    by = models.TextField(choices=Verdict.By)
    reviewer = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)

    same_topic = models.BooleanField()
    same_idea = models.BooleanField(null=True)
    contradicts = models.BooleanField(default=False)
    cites = models.BooleanField(null=True, default=False)
    own_work = models.BooleanField(default=False)

    paper_version = models.PositiveIntegerField(default=1)
    paper_date = models.DateTimeField()
    version_checked = models.BooleanField(default=False)

    content = models.JSONField()
    matcher_grade = models.TextField(default="")

    class Meta:
        indexes = [models.Index(fields=["by", "made_at"])]

    @property
    def basis(self) -> str:
        return "reviewed" if self.by in INDEPENDENT_PEOPLE else "machine"


class StandIn(Pair):
    """A decoy's pair in the shape of a dream's, for the code that settles, judges and reviews.

    It cannot be saved, since its dream is not one. See standins.py.
    """

    row: DecoyPair

    class Meta:
        proxy = True

    @property
    def history(self) -> "models.Manager[DecoyVerdict]":  # type: ignore[override]
        return self.row.history


class Reflection(models.Model):
    """A dream's mirror, as last taken."""

    dream = models.OneToOneField(Dream, models.CASCADE, primary_key=True)
    protocol = models.ForeignKey(Protocol, models.PROTECT, related_name="+")
    days = models.PositiveIntegerField(help_text="How far past the dream it could look.")
    ends = models.DateTimeField(help_text="The end of those days.")
    papers = models.PositiveIntegerField(help_text="On each side. 0 if there were too few.")
    short_at = models.FloatField(
        null=True, help_text="How many days the papers reached back, if that limited it."
    )


class MirrorPaper(models.Model):
    """A paper that the mirror retrieved. The pair itself is an ordinary one."""

    dream = models.ForeignKey(Dream, models.CASCADE, related_name="+", db_index=False)
    paper = models.ForeignKey(Paper, models.CASCADE, related_name="+", db_index=False)
    of_decoy = models.BooleanField()
    later = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["dream", "paper", "of_decoy"], name="one_mirror_paper")
        ]
