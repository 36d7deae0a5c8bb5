"""The registry's figures, and each table as CSV."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from common.errors import Refusal
from scores import snapshots

CSV = "text/csv; charset=utf-8"


def download_headers(name: str) -> dict[str, str]:
    return {"Content-Type": CSV, "Content-Disposition": f'attachment; filename="{name}.csv"'}


def _not_ready(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    response = render(request, "stats.html", status=refusal.status)
    response["Retry-After"] = refusal.retry_after
    return response


@require_safe
def stats(request: HttpRequest) -> HttpResponse:
    try:
        return render(request, "stats.html", {"stored": snapshots.read("html")})
    except Refusal as refusal:
        return _not_ready(request, refusal)


@require_safe
def table(request: HttpRequest, name: str) -> HttpResponse:
    try:
        tables = snapshots.read("tables").value
    except Refusal as refusal:
        return _not_ready(request, refusal)
    if name not in tables:
        raise Http404("There is no such table, or no data for it yet.")
    return HttpResponse(tables[name], headers=download_headers(name))
