"""Keep the places where papers name dreams or the registry."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from common.http import is_loopback
from dreams.models import Dream
from matching.mentions import REGISTRY, find_mentions
from matching.models import Mention, Pair
from matching.pieces import lock_pairs
from matching.readable import readable_dreams, still_readable
from papers.models import Paper, PaperVersion


@dataclass(frozen=True)
class Citation:
    sentence: str
    place: str
    # False where the sentence names the registry or another dream.
    names_dream: bool
    dreams_named: int


def note_mentions(paper: Paper, place: str, text: str, links: Iterable[str] = ()) -> None:
    address = urlsplit(settings.REGISTRY_URL)
    # A bare loopback host is in many papers, and is nobody's registry.
    named = address.port or not is_loopback(settings.REGISTRY_URL)
    if found := find_mentions(text, links, address.netloc if named else ""):
        with transaction.atomic():
            lock_pairs()
            Mention.objects.bulk_create(
                (
                    Mention(paper=paper, dream_id=dream_id, place=place, sentence=sentence)
                    for dream_id, sentence in found.items()
                ),
                ignore_conflicts=True,
            )
            # All of the paper's pairs: one more name can turn a citation into a list.
            paper.pairs.update(settle_at=timezone.now())


def note_listed_mentions(paper: Paper, text: Paper | PaperVersion) -> None:
    """In what arXiv lists of one version."""
    version = "" if text is paper else f" (version {text.version})"
    note_mentions(paper, f"abstract{version}", f"{text.title}\n\n{text.abstract}")
    note_mentions(paper, f"comments{version}", text.comments)


def pair_mentions() -> None:
    """A mention of a sealed dream waits here until the dream is revealed."""
    dream = readable_dreams().filter(public_id=OuterRef("dream_id"))
    for mention in Mention.objects.filter(Exists(dream), paired=False):
        with transaction.atomic():
            named = Dream.objects.filter(public_id=mention.dream_id).values_list("pk", flat=True)
            for seq in still_readable(named):
                Pair.objects.update_or_create(
                    dream_id=seq, paper_id=mention.paper_id, defaults={"settle_at": timezone.now()}
                )
            Mention.objects.filter(pk=mention.pk).update(paired=True)


def citation_of(pair: Pair) -> Citation | None:
    """Where the paper names this dream; failing that, a sign that its authors read the registry."""
    if pair.paper is None:
        return None
    of_a_dream = Exists(Dream.objects.filter(public_id=OuterRef("dream_id")))
    mentions = pair.paper.mentions.filter(of_a_dream | Q(dream_id=REGISTRY)).order_by("dream_id")
    if (first := mentions.exclude(sentence="").first()) is None:
        return None
    own = mentions.filter(dream_id=pair.dream.public_id).first()
    shown, named = own or first, mentions.exclude(dream_id=REGISTRY).count()
    return Citation(shown.sentence, shown.place, own is not None, named)
