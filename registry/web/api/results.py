"""Routes for hits, figures and the caller's own account."""

from django.http import HttpRequest, JsonResponse
from ninja import Query, Router
from pydantic import BaseModel

from registry.web.api.auth import SignedRequest, with_token
from registry.web.api.schemas import HitPage, VerdictOut
from registry.web.paging import Paging, next_url, page_of_hits
from scores import snapshots

router = Router(tags=["results"])


class Account(BaseModel):
    registrant: str
    handle: str | None
    reviewer: bool


@router.get("/hits", response=HitPage)
def list_hits(request: HttpRequest, paging: Query[Paging]) -> HitPage:
    """Independent discoveries and adoptions, newest verdict first. Provisional ones say so."""
    hits, cursor = page_of_hits(paging)
    return HitPage(items=[*map(VerdictOut.of, hits)], next=next_url(request, cursor))


@router.get("/stats", response=snapshots.Stats)
def get_stats(request: HttpRequest) -> JsonResponse:
    """Counts of what the registry holds, and `report`: rates, lead times and lifts over chance."""
    stored = snapshots.read("figures")
    return JsonResponse({**stored.value, "up_to_date": stored.up_to_date})


@router.get("/me", auth=with_token, response=Account, tags=["account"])
def get_account(request: SignedRequest) -> Account:
    user = request.auth.user
    return Account(registrant=user.registrant_id, handle=user.handle, reviewer=user.is_reviewer)
