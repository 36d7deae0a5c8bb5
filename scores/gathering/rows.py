"""The columns that trials are made from. Texts are read only for dreams that have a decoy."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, F, Min, OuterRef, QuerySet, Subquery
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce

from dreams.models import Dream, Rating
from matching.controls.models import Decoy
from matching.engine.texts import Idea
from matching.models import Dispute, Search, Verdict

_NEAREST_EARLIER = "shortlist__meaning before__0__0"
_DREAM_COLUMNS = (
    *("pk", "public_id", "received", "control", "was_sealed", "revealed_at"),
    *("withdrawn_at", "redacted_at", "generator", "arm", "registrant_id"),
)


def dream_rows(dreams: QuerySet[Dream]) -> list[Any]:
    more: dict[str, Any] = {
        "family": Coalesce("twin__original_id", "entry_id"),
        "original": F("twin__original__public_id"),
        "owner": F("registrant__registrant_id"),
        "night": F("run__public_id"),
        "field": F("search__field"),
        "through": F("search__through"),
        "band": KT("details__band"),
        "distance": KT("details__distance"),
    }
    rows = Dream.objects.filter(pk__in=dreams.values("pk")).annotate(**more).order_by("pk")
    return list(rows.values_list(*_DREAM_COLUMNS, *more, named=True))


def decoy_rows() -> dict[int, Any]:
    search = Search.objects.filter(pk=OuterRef("pk"))
    more: dict[str, Any] = {
        "closeness": KT(_NEAREST_EARLIER),
        "real_closeness": Subquery(search.values(text=KT(_NEAREST_EARLIER))),
        **{name: F(f"dream__{name}") for name in Idea.__dataclass_fields__},
    }
    rows = Decoy.objects.annotate(**more).values_list("pk", "through", "words", *more, named=True)
    return {row.pk: row for row in rows}


def ratings() -> dict[int, list[tuple[datetime, bool]]]:
    """By dream, oldest first."""
    found = defaultdict(list)
    for seq, rated_at, useful in Rating.objects.values_list("dream_id", "rated_at", "useful"):
        found[seq].append((rated_at, useful))
    return dict(found)


def first_withheld() -> dict[int, int]:
    """By registrant, the first dream that is still sealed."""
    sealed = Dream.objects.filter(was_sealed=True, revealed_at=None).values("registrant_id")
    return dict(sealed.annotate(first=Min("pk")).values_list("registrant_id", "first"))


def helped_by_reports() -> set[int]:
    """The dreams with a later match that a user pointed out before any verdict had."""
    # A verdict's time is rounded down to the second.
    before = OuterRef("opened_at") - timedelta(seconds=1)
    found = Verdict.objects.filter(pair=OuterRef("pair"), same_idea=True, made_at__lt=before)
    upheld = Dispute.objects.filter(
        pair__verdict__same_idea=True, pair__verdict__paper_date__gt=F("dream__received")
    )
    return set(upheld.exclude(Exists(found)).values_list("dream_id", flat=True))
