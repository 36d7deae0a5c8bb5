"""Link near-duplicate dreams to the earliest of them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dreams.models import Dream
from matching.engine.duplicates import DUPLICATE_FLOOR, is_near_duplicate
from matching.matcher import Matcher
from matching.models import Twin
from matching.readable import readable_dreams
from matching.vectors import dream_batches
from matching.works import idea_of

# A daemon that repeats itself nightly must not make each new dream cost more than the last.
_MOST_COMPARED = 20


def link(matcher: Matcher, dreams: Sequence[Dream], vectors: NDArray[np.float32]) -> None:
    close: dict[int, list[tuple[float, int]]] = defaultdict(list)
    for batch in dream_batches(matcher.model):
        cosines = vectors @ batch.vectors.T
        for row, column in zip(*np.nonzero(cosines >= DUPLICATE_FLOOR), strict=True):
            if batch.ids[column] != dreams[row].pk:
                close[row].append((float(cosines[row, column]), int(batch.ids[column])))
    for row in sorted(close):
        dream = dreams[row]
        cosine_to = {seq: cosine for cosine, seq in sorted(close[row])[-_MOST_COMPARED:]}
        # A control is never a hit, so it must not stand in for a real dream.
        others = readable_dreams().filter(pk__in=cosine_to, control=dream.control).order_by("pk")
        alike = [
            other.pk
            for other in others
            if is_near_duplicate(idea_of(dream), idea_of(other), cosine_to[other.pk])
        ]
        if alike:
            _join({dream.pk, *alike})


def _join(seqs: set[int]) -> None:
    """Any may be the earliest, and may bridge two families: a sealed dream arrives here late."""
    originals = dict(Twin.objects.filter(pk__in=seqs).values_list("pk", "original_id"))
    original, *later = sorted({originals.get(seq, seq) for seq in seqs})
    Twin.objects.filter(original_id__in=later).update(original_id=original)
    Twin.objects.bulk_create(Twin(dream_id=seq, original_id=original) for seq in later)
