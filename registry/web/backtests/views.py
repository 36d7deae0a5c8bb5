"""Published backtests. Each page is drawn from stored figures, by our own templates."""

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from scores.backtest import page, tables
from scores.backtest.models import Published
from scores.backtest.shape import Document


def _published(name: str) -> tuple[Published, Document]:
    if not (found := Published.objects.filter(slug=name).first()):
        raise Http404("No backtest is published under that name.")
    return found, Document.model_validate_json(found.report)


def _csv(name: str, text: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(text, content_type="text/csv; charset=utf-8", headers=headers)


@require_safe
def report_list(request: HttpRequest) -> HttpResponse:
    reports = Published.objects.defer("report").order_by("-published_at")
    return render(request, "backtests/list.html", {"reports": reports})


@require_safe
def report_page(request: HttpRequest, name: str) -> HttpResponse:
    published, document = _published(name)
    more = {"published": published, "title": published.title}
    return render(request, "backtests/page.html", page.context(document) | more)


@require_safe
def report_json(request: HttpRequest, name: str) -> HttpResponse:
    return JsonResponse(_published(name)[1].as_json())


@require_safe
def ideas_table(request: HttpRequest, name: str) -> HttpResponse:
    return _csv(f"{name}-ideas.csv", tables.ideas_csv(_published(name)[1]))


@require_safe
def comparison_table(request: HttpRequest, name: str) -> HttpResponse:
    if not (comparison := _published(name)[1].comparison):
        raise Http404("This backtest is of one set, so it has no comparison.")
    return _csv(f"{name}-comparison.csv", tables.comparison_csv(comparison))
