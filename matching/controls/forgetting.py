"""What the redaction of a dream removes from the controls."""

from django.db.models import Q

from dreams.models import Dream
from matching.controls.models import (
    DONOR_FIELDS,
    Decoy,
    DecoyPair,
    DecoyVerdict,
    MirrorPaper,
    Reflection,
)
from matching.models import CLAIMED, Mention


def forget(dream: Dream) -> None:
    """Close the decoys that hold its words or stand for it. Their grades and answers stay."""
    involved = Q(dream=dream)
    for name in DONOR_FIELDS:
        involved |= Q(**{name: dream})
    decoys = Decoy.objects.filter(involved)
    decoys.update(closed=True, vector=None, terms=b"")
    # Its own decoy loses what the dream loses.
    DecoyPair.objects.filter(dream=dream).exclude(CLAIMED).delete()
    Reflection.objects.filter(dream=dream).delete()
    MirrorPaper.objects.filter(dream=dream).delete()
    DecoyPair.objects.filter(decoy__in=decoys).update(evidence={}, settle_at=None)
    DecoyVerdict.objects.filter(pair__decoy__in=decoys).update(content={})
    # A paper's sentence about the dream may have been shown beside any decoy.
    papers = Mention.objects.filter(dream_id=dream.public_id).values("paper")
    for verdict in DecoyVerdict.objects.filter(pair__paper__in=papers):
        if citation := verdict.content.get("evidence", {}).get("citation"):
            citation["sentence"] = ""
            verdict.save(update_fields=["content"])
