"""The list of dreams, with its search and filters, and the way to a random dream."""

from urllib.parse import urlencode

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from pydantic import Field

from common.errors import Refusal
from matching.catalogue.chance import random_dream
from matching.catalogue.facets import facets
from matching.catalogue.finding import RANKED_TOGETHER, Found, find
from matching.catalogue.search import DreamSearch
from matching.catalogue.words import ids_in
from matching.outcomes import Outcome
from registry.web.described import Described, describe_briefly
from registry.web.paging import SearchPaging, next_path

_OUTCOMES = [outcome for outcome in Outcome if outcome != Outcome.UNRELATED]
_IN_PANEL = {"field", "outcome", "generator", "arm", "registrant", "since", "until"}
_IN_FORM = {*_IN_PANEL, "q", "by", "open"}


class Listing(DreamSearch, SearchPaging):
    """A search, and how its finds are shown."""

    limit: int = Field(24, ge=1, le=500)
    fold: bool = True

    def path(self, **changed: str | None) -> str:
        """The first page of this listing, with some parameters changed or left out."""
        shown = {"sort": self.sort == "newest" and "newest", "fold": not self.fold and "0"}
        given = {**self.parameters(), **shown, **changed}
        query = urlencode({name: value for name, value in given.items() if value})
        return f"/dreams/?{query}".removesuffix("?")

    def find(self) -> Found:
        fold = self.fold and not self.idea and not ids_in(self.q or "")
        return find(self, self.limit, self.cursor, fold=fold, newest_first=self.sort == "newest")


def cards(found: Found) -> list[tuple[Described, int]]:
    """Each with its number of near-duplicates."""
    return [
        (item, 0 if item.dream.redacted_at else found.near_duplicates[item.dream.pk])
        for item in describe_briefly(found.dreams())
    ]


def _listing(request: HttpRequest) -> Listing:
    try:
        return Listing.parse(request.GET.dict())
    except Refusal as error:
        raise BadRequest(str(error)) from None


@require_safe
def dream_list(request: HttpRequest) -> HttpResponse:
    listing = _listing(request)
    found, given, used = listing.find(), listing.parameters(), facets()
    context = {
        "listing": listing,
        "found": found,
        "cards": cards(found),
        "query": listing.query_string(),
        "chips": [
            (label, listing.path(**{name: None})) for name, label in listing.labels().items()
        ],
        "hidden": [(name, value) for name, value in given.items() if name not in _IN_FORM],
        "panel_open": bool(_IN_PANEL & set(given)),
        "fields": _with_archives([*used["field"], listing.field or ""]),
        "generators": used["generator"],
        "arms": used["arm"],
        "outcomes": _OUTCOMES,
        "fell_back": listing.is_by_meaning and found.order != "meaning",
        "ranked_together": RANKED_TOGETHER,
        "links": {
            "first": listing.path(),
            "meaning": listing.path(by="meaning"),
            "sort": listing.path(sort="newest" if listing.sort == "best" else None),
            "fold": listing.path(fold="0" if listing.fold else None),
            "next": next_path(request, found.cursor),
        },
    }
    response = render(request, "dreams/list.html", context)
    if context["fell_back"]:
        add_never_cache_headers(response)
    return response


def _with_archives(fields: list[str]) -> list[str]:
    return sorted({*fields, *(field.partition(".")[0] for field in fields)} - {""})


@require_safe
@never_cache
def any_dream(request: HttpRequest) -> HttpResponse:
    """It takes the list's filters, and leads to that list where it finds none."""
    listing = _listing(request)
    dream = random_dream(listing)
    return HttpResponseRedirect(dream.get_absolute_url() if dream else listing.path())
