"""Show a family of near-duplicates once, as its earliest member that a search finds."""

from collections import defaultdict
from collections.abc import Callable, Collection

from django.db.models import Exists, OuterRef, Q, QuerySet

from dreams.models import Dream
from matching.models import Twin

# A dream that is gone, or that its owner disowned, does not stand in for another.
_CAN_STAND_IN = Q(withdrawn_at=None, redacted_at=None)


def fold(seqs: Collection[int], found_among: Callable[[set[int]], set[int]]) -> dict[int, int]:
    """Those of `seqs` to show, each with its number of near-duplicates."""
    originals = dict(Twin.objects.filter(pk__in=seqs).values_list("pk", "original_id"))
    twins = Twin.objects.filter(original__in={originals.get(seq, seq) for seq in seqs})
    families: dict[int, set[int]] = defaultdict(set)
    for twin, original in twins.values_list("pk", "original_id"):
        families[original] |= {twin, original}
    relatives = {seq for original in set(originals.values()) for seq in families[original]}
    fit = set(Dream.objects.filter(_CAN_STAND_IN, pk__in=relatives).values_list("pk", flat=True))
    stand_ins = found_among(fit) if fit else set()
    first = {
        original: min(family & stand_ins, default=None) for original, family in families.items()
    }
    shown = {}
    for seq in seqs:
        original = originals.get(seq, seq)
        stand_in = first.get(original)
        if stand_in is None or stand_in >= seq:
            shown[seq] = len(families[original] - {seq})
    return shown


def without_copies(dreams: QuerySet[Dream]) -> QuerySet[Dream]:
    """Less those whose original is among them, so that one family cannot fill a shortlist."""
    original = dreams.filter(_CAN_STAND_IN, pk=OuterRef("original"))
    return dreams.filter(~Exists(Twin.objects.filter(Exists(original), dream=OuterRef("pk"))))
