"""The list of dreams and the figures."""

from typing import TypeVar

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from pydantic import BaseModel, ValidationError

from dream_client.content import explain
from dreams.filters import DreamFilter
from dreams.models import Dream
from registry.web.described import describe
from registry.web.pages.dream import dream_page as dream_page
from registry.web.pages.front import home as home
from registry.web.pages.hit import hit_list as hit_list
from registry.web.pages.lookup import dream_or_404 as dream_or_404
from registry.web.paging import Paging, next_path, page_of
from scores.figures import figures

Model = TypeVar("Model", bound=BaseModel)


def _query(model: type[Model], request: HttpRequest) -> Model:
    try:
        return model.model_validate({name: value for name, value in request.GET.items() if value})
    except ValidationError as error:
        raise BadRequest(explain(error)) from None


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
def stats(request: HttpRequest) -> HttpResponse:
    return render(request, "stats.html", {"figures": figures()})
