"""Routes for dreams and runs."""

from typing import Annotated

from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from ninja import Body, Header, Query, Router, Status

from common.errors import Refusal
from dream_client.content import RunDetails
from dreams import intake, ownership
from dreams.filters import find_dream
from dreams.models import Dream, Run
from matching.catalogue.finding import find
from matching.catalogue.search import DreamSearch
from registry.web.api.auth import SignedRequest, with_token
from registry.web.api.schemas import (
    DreamIn,
    DreamOut,
    DreamPage,
    RatingIn,
    RevealIn,
    RunIn,
    RunOut,
    RunPage,
    WithdrawalIn,
)
from registry.web.described import describe
from registry.web.paging import Paging, SearchPaging, next_url, page_of

router = Router(tags=["dreams"])
IdempotencyKey = Annotated[
    str | None, Header(alias="Idempotency-Key", max_length=200, pattern="^[ -~]*$")
]


def dream_or_404(id: str) -> Dream:
    if dream := find_dream(id):
        return dream
    raise Refusal(404, "there is no such dream", "id")


def _all_out(dreams: list[Dream]) -> list[DreamOut]:
    prefetch_related_objects(dreams, "entry")
    return [*map(DreamOut.of, describe(dreams))]


def _out(dream: Dream) -> DreamOut:
    return _all_out([dream])[0]


@router.post("/dreams", auth=with_token, response={201: DreamOut, 200: DreamOut})
def register_dream(request: SignedRequest, dream: Body[DreamIn]) -> Status[DreamOut]:
    """Permanent and public. The same four texts from the same registrant again give 200."""
    stored, is_new = intake.register_dream(request.auth.user, dream)
    return Status(201 if is_new else 200, _out(stored))


@router.get("/dreams", response=DreamPage)
def list_dreams(
    request: HttpRequest,
    response: HttpResponse,
    filters: Query[DreamSearch],
    paging: Query[SearchPaging],
) -> DreamPage:
    """Newest first; with `q`, the best match first.

    The header `Searched-By` then says `meaning` or `words`: words stand in where meaning is
    unavailable.
    """
    newest_first = paging.sort == "newest"
    found = find(filters, paging.limit, paging.cursor, fold=paging.fold, newest_first=newest_first)
    if filters.q:
        response["Searched-By"] = "meaning" if found.order == "meaning" else "words"
    return DreamPage(items=_all_out(found.dreams()), next=next_url(request, found.cursor))


@router.get("/dreams/{id}", response=DreamOut)
def get_dream(request: HttpRequest, id: str) -> DreamOut:
    return _out(dream_or_404(id))


@router.post("/dreams/{id}/reveal", auth=with_token, response=DreamOut)
def reveal_dream(request: SignedRequest, id: str, reveal: RevealIn) -> DreamOut:
    """Open a sealed dream of your own. It keeps its date."""
    dream = dream_or_404(id)
    ownership.reveal(request.auth.user, dream, reveal.body.encode(errors="replace"))
    return _out(dream)


@router.post("/dreams/{id}/withdraw", auth=with_token, response=DreamOut)
def withdraw_dream(request: SignedRequest, id: str, withdrawal: WithdrawalIn) -> DreamOut:
    """The dream stays public and counted, marked with your reason."""
    dream = dream_or_404(id)
    ownership.withdraw(request.auth.user, dream, withdrawal.reason)
    return _out(dream)


@router.post("/dreams/{id}/rating", auth=with_token, response=DreamOut)
def rate_dream(request: SignedRequest, id: str, rating: RatingIn) -> DreamOut:
    """Say whether a dream of your own is useful. The latest rating is shown."""
    dream = dream_or_404(id)
    ownership.rate(request.auth.user, dream, rating.useful, rating.known, rating.reason)
    return _out(dream)


@router.post("/runs", auth=with_token, response={201: RunOut, 200: RunOut})
def register_run(request: SignedRequest, run: RunIn, key: IdempotencyKey = None) -> Status[RunOut]:
    """One night, all or nothing. The same Idempotency-Key again gives 200 and stores nothing."""
    details = RunDetails(**{name: getattr(run, name) for name in RunDetails.model_fields})
    stored, is_new = intake.register_run(request.auth.user, run.dreams, details, key)
    return Status(201 if is_new else 200, RunOut.of([stored])[0])


@router.get("/runs", response=RunPage)
def list_runs(request: HttpRequest, paging: Query[Paging]) -> RunPage:
    runs, cursor = page_of(Run.objects.select_related("registrant"), paging)
    return RunPage(items=RunOut.of(runs), next=next_url(request, cursor))


@router.get("/runs/{id}", response=RunOut)
def get_run(request: HttpRequest, id: str) -> RunOut:
    if id.isalnum() and (run := Run.objects.filter(public_id=id).first()):
        return RunOut.of([run])[0]
    raise Refusal(404, "there is no such run", "id")
