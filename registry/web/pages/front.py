"""The front page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dreams.models import Dream
from matching.standing import hits
from registry.web.described import describe_briefly
from registry.web.pages.bars import bars
from scores.exhibits.answer import with_donors
from scores.headline import headline

_HITS_SHOWN = 3
_DREAMS_SHOWN = 4


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    newest = Dream.objects.order_by("-pk")
    to_read = newest.exclude(connection="").filter(control=False, withdrawn_at=None, twin=None)
    latest = list(to_read[:_DREAMS_SHOWN]) or list(newest[:_DREAMS_SHOWN])
    answer = headline()
    context = {
        "dreams": describe_briefly(latest),
        "hits": hits(_HITS_SHOWN),
        "headline": answer,
        "bars": bars(answer.figures),
        "with_donors": with_donors(answer.figures) if answer.figures else "",
    }
    return render(request, "home.html", context)
