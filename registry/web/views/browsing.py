"""The front page, dreams, hits and figures."""

from typing import Any, TypeVar

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from pydantic import BaseModel, ValidationError

from dream_client.content import explain
from dreams.filters import DreamFilter, find_dream
from dreams.models import Dream
from matching.coverage import matched_spans, stretch_before
from matching.models import Verdict
from matching.outcomes import Outcome
from matching.standing import Standing, hits
from registry.web.described import describe
from registry.web.paging import Paging, next_path, page_of, page_of_hits
from scores.figures import figures

Model = TypeVar("Model", bound=BaseModel)
_DETAILS = {
    "claim_class": "Claim class",
    "band": "Distance band",
    "distance": "Distance",
    "prompt_hash": "Prompt hash",
    "source": "First published at",
    "source_id": "Its id there",
    "confidence": "Confidence",
    "discard_reason": "Reason to discard",
    "expires": "Expires",
}


def dream_or_404(id: str) -> Dream:
    if dream := find_dream(id):
        return dream
    raise Http404("There is no such dream.")


def _query(model: type[Model], request: HttpRequest) -> Model:
    try:
        return model.model_validate({name: value for name, value in request.GET.items() if value})
    except ValidationError as error:
        raise BadRequest(explain(error)) from None


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    latest = describe(Dream.objects.order_by("-pk")[:6])
    return render(request, "home.html", {"dreams": latest, "hits": hits(3)})


@require_safe
def dream_list(request: HttpRequest) -> HttpResponse:
    filters = _query(DreamFilter, request)
    dreams, cursor = page_of(filters.apply(Dream.objects.all()), _query(Paging, request))
    context = {
        "dreams": describe(dreams),
        "filters": filters.model_dump(exclude_none=True),
        "next": next_path(request, cursor),
    }
    return render(request, "dreams/list.html", context)


@require_safe
def dream_page(request: HttpRequest, id: str) -> HttpResponse:
    dream = dream_or_404(id)
    [item] = describe([dream])
    spans = matched_spans()
    replaced = Verdict.objects.filter(pair__dream=dream, entry__isnull=False, standing=None)
    context: dict[str, Any] = {
        "item": item,
        "dream": dream,
        "verdicts": [one for one in item.standings if not _is_loose(one)],
        "loose": [one for one in item.standings if _is_loose(one)],
        "replaced": list(replaced.select_related("entry").order_by("pk")),
        "disputed": set(dream.disputes.filter(closed_at=None).values_list("pair_id", flat=True)),
        "searched": stretch_before(spans, dream.received),
        "searched_a_sample": not all(span.complete for span in spans),
        "details": [
            (label, dream.details[name])
            for name, label in _DETAILS.items()
            if name in dream.details
        ],
        "children": dream.children.order_by("pk")[:50],
        "twins": dream.twins.select_related("dream").order_by("pk")[:50],
        "is_owner": request.user.pk == dream.registrant_id,
    }
    return render(request, "dreams/dream.html", context)


def _is_loose(standing: Standing) -> bool:
    """A reversal is never folded away."""
    logged = standing.verdict and standing.verdict.entry_id is not None
    return standing.outcome == Outcome.SAME_TOPIC and not logged


@require_safe
def hit_list(request: HttpRequest) -> HttpResponse:
    found, cursor = page_of_hits(_query(Paging, request))
    return render(request, "hits.html", {"hits": found, "next": next_path(request, cursor)})


@require_safe
def stats(request: HttpRequest) -> HttpResponse:
    return render(request, "stats.html", {"figures": figures()})
