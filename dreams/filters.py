"""The filters that the list page and the API share."""

import re
from typing import Annotated, Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from pydantic import BaseModel, Field

from dream_client.content import DREAM_ID_PATTERN, Amount, DreamId, ShortText
from dreams.models import Dream, Rating

_IN_DETAILS = ("prompt_hash", "band", "claim_class", "source", "source_id")


class DreamFilter(BaseModel):
    registrant: ShortText | None = Field(None, description="A handle or an opaque id.")
    run: ShortText | None = None
    generator: ShortText | None = None
    arm: ShortText | None = None
    control: bool | None = None
    sealed: bool | None = Field(None, description="Whether it is sealed still.")
    withdrawn: bool | None = None
    prompt_hash: ShortText | None = None
    band: ShortText | None = None
    min_distance: Amount | None = None
    max_distance: Amount | None = None
    claim_class: ShortText | None = None
    public_source: ShortText | None = None
    source: ShortText | None = None
    source_id: ShortText | None = None
    parent: DreamId | None = None
    corrects: DreamId | None = None
    claimed_date: Annotated[str, Field(pattern="^[0-9-]{4,10}$")] | None = Field(
        None, description="A year, a month or a day: 2026, 2026-03, 2026-03-01."
    )
    useful: bool | None = Field(None, description="The owner's latest rating.")

    def apply(self, dreams: QuerySet[Dream]) -> QuerySet[Dream]:
        for name in DreamFilter.model_fields:
            if (value := getattr(self, name)) not in (None, ""):
                dreams = dreams.filter(_condition(name, value))
        return dreams


def _condition(name: str, value: Any) -> Q:
    if name in _IN_DETAILS:
        return Q(details__contains={name: value})
    match name:
        case "registrant":
            return Q(registrant__handle=value.lower()) | Q(registrant__registrant_id=value)
        case "sealed":
            sealed = Q(was_sealed=True, revealed_at=None)
            return sealed if value else ~sealed
        case "withdrawn":
            return Q(withdrawn_at__isnull=not value)
        case "public_source":
            return Q(details__contains={"public_sources": [value]})
        case "useful":
            later = Rating.objects.filter(dream=OuterRef("dream"), pk__gt=OuterRef("pk"))
            latest = Rating.objects.filter(~Exists(later), useful=value)
            return Q(pk__in=latest.values("dream"))
    lookups = {
        "run": "run__public_id",
        "parent": "parents__public_id",
        "corrects": "corrects__public_id",
        "min_distance": "details__distance__gte",
        "max_distance": "details__distance__lte",
        "claimed_date": "details__claimed_date__startswith",
    }
    return Q(**{lookups.get(name, name): value})


def find_dream(public_id: str) -> Dream | None:
    public_id = public_id.strip().lower()
    if not re.fullmatch(DREAM_ID_PATTERN, public_id):
        return None
    return Dream.objects.select_related("registrant", "run").filter(public_id=public_id).first()
