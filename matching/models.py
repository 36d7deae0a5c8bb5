import uuid
from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils import timezone
from pgvector.django import VectorField

from accounts.models import User
from dreams.models import Dream
from matching.engine.texts import Article
from matching.outcomes import Answers
from matching.works import Work
from papers.models import Paper
from timestamps.models import Entry

# The grades of pairs that somebody should decide.
OPEN_GRADES = ("candidate", "same_idea")
# Pairs whose standing verdict says more than "loosely related".
CLAIMED = Q(verdict__same_idea=True) | Q(verdict__cites=True) | Q(verdict__contradicts=True)


class Protocol(models.Model):
    """How verdicts are reached, logged before the first of them."""

    entry = models.OneToOneField(Entry, models.PROTECT, primary_key=True)
    public_id = models.CharField(max_length=16, unique=True)
    sha256 = models.CharField(max_length=64, unique=True)
    description = models.JSONField()


class Setup(models.Model):
    """One row: the matcher that the workers use, and what they must remember under it."""

    id = models.BooleanField(primary_key=True, default=True)
    digest = models.CharField(max_length=64, help_text="Of its protocol, logged yet or not.")
    used_at = models.DateTimeField()
    dreams_before = models.BigIntegerField(
        default=0, help_text="Those registered or revealed before this entry are embedded."
    )
    coverage_goal = models.JSONField(null=True, help_text="See finishing.py.")


class Embedding(models.Model):
    # The model, its runtime and the word table: vectors of two models are never compared.
    model = models.TextField()
    vector = VectorField()
    terms = models.BinaryField(help_text="Rare words; see retrieval.pack_terms.")

    class Meta:
        abstract = True


class PaperEmbedding(Embedding):
    paper = models.ForeignKey(Paper, models.CASCADE, related_name="+", db_index=False)
    change = models.BigIntegerField(help_text="The paper's change number when it was read.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["paper", "model"], name="one_paper_vector")]
        indexes = [models.Index(fields=["model", "change"])]


class DreamEmbedding(Embedding):
    dream = models.ForeignKey(Dream, models.CASCADE, related_name="embeddings", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dream", "model"], name="one_dream_vector")]


class Search(models.Model):
    """How far the papers have been searched for one dream."""

    dream = models.OneToOneField(Dream, models.CASCADE, primary_key=True)
    protocol = models.ForeignKey(Protocol, models.PROTECT, null=True)
    through = models.BigIntegerField(default=0, db_index=True, help_text="A paper change number.")
    papers = models.BigIntegerField(default=0)
    shortlist = models.JSONField(default=dict)
    field = models.TextField(default="", db_index=True, help_text="See fields.py.")


class Twin(models.Model):
    """A dream that nearly duplicates an earlier one. They count as one idea."""

    dream = models.OneToOneField(Dream, models.CASCADE, primary_key=True)
    original = models.ForeignKey(Dream, models.CASCADE, related_name="twins")


class Pair(models.Model):
    """A dream and a paper or other source that came close, with the verdict that stands."""

    # Random, so that a review's address gives away neither the dream nor its age.
    key = models.UUIDField(default=uuid.uuid4, unique=True)
    dream = models.ForeignKey(Dream, models.CASCADE, related_name="pairs", db_index=False)
    paper = models.ForeignKey(Paper, models.PROTECT, null=True, related_name="pairs")
    source = models.JSONField(null=True, help_text="A work outside arXiv: url, title, text, date.")

    # The local matcher's assessment. No protocol means that one is owed.
    protocol = models.ForeignKey(Protocol, models.PROTECT, null=True)
    score = models.FloatField(default=0)
    grade = models.TextField(default="unrelated")
    evidence = models.JSONField(default=dict)

    verdict = models.OneToOneField("Verdict", models.RESTRICT, null=True, related_name="standing")
    settle_at = models.DateTimeField(null=True, db_index=True, help_text="See settling.py.")
    judge_at = models.DateTimeField(default=timezone.now, help_text="The judge waits until then.")
    aside_until = models.DateTimeField(null=True, db_index=True, help_text="See faults.py.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dream", "paper"], name="one_pair")]
        indexes = [
            # The unique index also holds every pair with no verdict, and a join may walk them all.
            models.Index(fields=["verdict"], condition=Q(verdict__isnull=False), name="decided"),
            models.Index(fields=["grade", "-score"]),
        ]

    @property
    def work(self) -> Work:
        return Work.of_paper(self.paper) if self.paper else Work.of_source(self.source or {})


class Verdict(models.Model):
    """Answers about one pair. It is never edited: a later one supersedes it."""

    class By(models.TextChoices):
        MATCHER = "matcher", "the local matcher"
        JUDGE = "judge", "the registry's language model"
        OUTSIDE_JUDGE = "outside_judge", "an outside language model"
        AMENDED = "amended", "the local matcher, which found more after a review"
        OWNER = "owner", "the dream's own registrant"
        REVIEWER = "reviewer", "a reviewer"
        GUEST = "guest", "an outsider whom the operator invited"

    class LedgerClass(models.TextChoices):
        """After Terence Tao's ledger of AI contributions."""

        NO_LITERATURE = "no_comparable_literature", "No comparable literature"
        FOUND_AFTERWARDS = "literature_found_afterwards", "Literature found afterwards"
        BUILT_ON = "built_on_known_literature", "Built on known literature"
        TOGETHER = "machine_and_human_together", "Machine and human together"

    pair = models.ForeignKey(Pair, models.CASCADE, related_name="history")
    entry = models.OneToOneField(Entry, models.PROTECT, null=True, help_text="If it is logged.")
    supersedes = models.OneToOneField("self", models.RESTRICT, null=True, related_name="successor")
    protocol = models.ForeignKey(Protocol, models.PROTECT)
    by = models.TextField(choices=By)
    reviewer = models.ForeignKey(User, models.PROTECT, null=True)
    made_at = models.DateTimeField(default=timezone.now, db_index=True)

    same_topic = models.BooleanField()
    same_idea = models.BooleanField(null=True)
    contradicts = models.BooleanField(default=False)
    cites = models.BooleanField(null=True, default=False)
    own_work = models.BooleanField(default=False)
    ledger_class = models.TextField(choices=LedgerClass, default="")

    paper_version = models.PositiveIntegerField(default=1)
    paper_date = models.DateTimeField()
    version_checked = models.BooleanField(default=False)

    content = models.JSONField(help_text="The body: the work as it was judged, and the evidence.")
    # What the matcher made of the pair, by which its errors are counted.
    matcher_grade = models.TextField(default="")

    class Meta:
        # Most verdicts are a judge's no, which neither the hits nor the review queue should read.
        indexes = [
            models.Index(fields=["by", "made_at"]),
            models.Index(
                fields=["paper_date"],
                condition=Q(same_idea=True) | Q(cites=True) | Q(contradicts=True),
                name="claims",
            ),
        ]

    @property
    def basis(self) -> str:
        return "reviewed" if self.by in INDEPENDENT_PEOPLE else "machine"

    @property
    def answers(self) -> Answers:
        return Answers(self.same_topic, self.same_idea, self.contradicts, self.cites, self.own_work)

    @property
    def claims_something(self) -> bool:
        return bool(self.same_idea or self.contradicts or self.cites)

    @property
    def article(self) -> Article:
        """The text that the answers are about. The paper may have been revised since."""
        return Article(self.content["work"]["title"], self.content["work"]["abstract"])

    def date_at(self, version: int, date: datetime, checked: bool) -> None:
        self.paper_version, self.paper_date, self.version_checked = version, date, checked


INDEPENDENT_PEOPLE = (Verdict.By.REVIEWER, Verdict.By.GUEST)
PEOPLE = (*INDEPENDENT_PEOPLE, Verdict.By.OWNER)
MODELS = (Verdict.By.JUDGE, Verdict.By.OUTSIDE_JUDGE)


class Mention(models.Model):
    """A paper names a dream's id; or the registry, where `dream_id` is empty."""

    paper = models.ForeignKey(Paper, models.CASCADE, related_name="mentions", db_index=False)
    dream_id = models.CharField(max_length=16)
    place = models.TextField()
    sentence = models.TextField()
    paired = models.BooleanField(default=False, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["paper", "dream_id"], name="one_mention")]


class FullTextSearch(models.Model):
    """A search of a paper's full text, owed or done. The text itself is not kept."""

    paper = models.OneToOneField(Paper, models.CASCADE, primary_key=True, related_name="full_text")
    version = models.PositiveIntegerField(default=0, help_text="The version searched, if any.")
    source = models.TextField(default="")
    wanted = models.PositiveIntegerField(default=0, help_text="The last version asked for.")
    due_at = models.DateTimeField(null=True, help_text="Empty while none is owed.")
    priority = models.FloatField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["-priority"], condition=Q(due_at__isnull=False), name="texts_owed")
        ]


class JudgeCall(models.Model):
    """One question to the language model: the cache of answers, and the record of costs."""

    key = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    answer = models.JSONField(null=True)
    problem = models.TextField(default="")
    tokens_in = models.BigIntegerField(default=0)
    tokens_out = models.BigIntegerField(default=0)
    usd = models.FloatField(default=0)


class Dispute(models.Model):
    """A user asks for a review: of a verdict, of a paper that we missed, or of another source."""

    dream = models.ForeignKey(Dream, models.CASCADE, related_name="disputes")
    user = models.ForeignKey(User, models.PROTECT, related_name="disputes")
    reason = models.TextField()
    arxiv_id = models.TextField(default="")
    pair = models.ForeignKey(Pair, models.CASCADE, null=True, related_name="disputes")
    fetch_at = models.DateTimeField(null=True, db_index=True, help_text="When arXiv is asked.")
    opened_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    problem = models.TextField(default="", help_text="Why it was closed without a review.")
