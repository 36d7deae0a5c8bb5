"""The front page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dreams.models import Dream
from matching.standing import hits
from registry.web.described import describe_briefly

_HITS_SHOWN = 3
_DREAMS_SHOWN = 4


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    newest = Dream.objects.order_by("-pk")
    to_read = newest.exclude(connection="").filter(control=False, withdrawn_at=None, twin=None)
    latest = list(to_read[:_DREAMS_SHOWN]) or list(newest[:_DREAMS_SHOWN])
    return render(
        request, "home.html", {"dreams": describe_briefly(latest), "hits": hits(_HITS_SHOWN)}
    )
