"""What the matcher adds to anyone's verdict: citations, and authors shared with the registrant."""

from dataclasses import asdict

from django.db.models import F
from django.utils import timezone

from accounts.models import User
from matching.adoption import citation_of
from matching.authorship import shared_author
from matching.engine.denial import reports_negative_finding
from matching.matcher import MOST_DREAMS_ADOPTED
from matching.models import CLAIMED, PEOPLE, Pair, Verdict


def add_facts(verdict: Verdict) -> None:
    """Unless a person has already answered for them."""
    before = verdict.cites, verdict.own_work
    _add_citation(verdict)
    _add_author(verdict)
    if (verdict.cites, verdict.own_work) != before and verdict.by in PEOPLE:
        # The person's answers stand, but nobody has reviewed the outcome that they now give.
        verdict.by, verdict.ledger_class = Verdict.By.AMENDED, ""


def _add_citation(verdict: Verdict) -> None:
    if (citation := citation_of(verdict.pair)) is None:
        return
    evidence = verdict.content["evidence"]
    # It may be from a full text that a restored registry has not searched again yet.
    held = evidence.get("citation", {})
    if held.get("names_dream") and not citation.names_dream:
        return
    newly_named = citation.names_dream and not held.get("names_dream")
    if verdict.content.get("answered_citation") and not newly_named:
        return
    verdict.content.pop("answered_citation", None)
    if not (citation.names_dream or verdict.same_idea):
        verdict.cites = False
        evidence.pop("citation", None)
        return
    named = max(citation.dreams_named, held.get("dreams_named", 0))
    # Authors who name the registry or another dream may have read this one: a person decides.
    # So too where they may cite it only to refute it, unless that has been decided.
    negative = "denial" in evidence or reports_negative_finding(citation.sentence)
    doubtful = negative and verdict.same_idea is None
    plain = citation.names_dream and named <= MOST_DREAMS_ADOPTED and not doubtful
    verdict.cites = True if plain else None
    evidence["citation"] = asdict(citation) | {"dreams_named": named}


def _add_author(verdict: Verdict) -> None:
    pair = verdict.pair
    if verdict.claims_something and not verdict.content.get("answered_authorship"):
        names = pair.dream.registrant.author_names
        if author := shared_author(names, pair.work.authors):
            verdict.own_work, verdict.content["evidence"]["shared_author"] = True, author


def notice_declared_names() -> None:
    """A registrant may declare a name long after the verdict."""
    pairs = Pair.objects.filter(
        CLAIMED,
        verdict__own_work=False,
        verdict__paper_date__gt=F("dream__received"),
        dream__registrant__in=User.objects.exclude(author_names=[]),
        dream__redacted_at=None,
        paper__isnull=False,
    ).exclude(verdict__content__has_key="answered_authorship")
    rows = pairs.values_list("pk", "dream__registrant__author_names", "paper__authors")
    shared = [key for key, names, authors in rows if shared_author(names, authors)]
    for key in shared:
        Pair.objects.filter(pk=key).update(settle_at=timezone.now())
