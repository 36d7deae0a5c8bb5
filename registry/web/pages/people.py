"""The pages of a registrant and of one of their runs. They give counts, and rank nobody."""

from typing import Any

from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from accounts.models import User
from dreams.models import Dream, Run
from matching.standing import hits
from registry.web.described import describe_briefly
from registry.web.pages.lookup import paging_of
from registry.web.paging import next_path, page_of

_DREAMS_A_PAGE = 24
_HITS_SHOWN = 5
_RUNS_SHOWN = 10
_FUNNEL = {
    "pairs_sampled": "pairs sampled",
    "none_outputs": "answered NONE",
    "critic_kills": "killed by the critic",
    "corpus_duplicates": "duplicates of the corpus",
    "dreams_published": "published",
}


@require_safe
def run_page(request: HttpRequest, id: str) -> HttpResponse:
    run = Run.objects.select_related("registrant").filter(public_id=id.lower()).first()
    if run is None:
        raise Http404("There is no such run.")
    counts = run.details.get("counts", {})
    context = _listing(request, run.dreams.all())
    context |= {
        "run": run,
        "funnel": [(label, counts[name]) for name, label in _FUNNEL.items() if name in counts],
        "repeats": max(0, len(run.dream_ids) - context["counts"]["dreams"]),
    }
    return render(request, "dreams/run.html", context)


@require_safe
def registrant_page(request: HttpRequest, id: str) -> HttpResponse:
    registrant = User.objects.filter(registrant_id=id.lower()).first()
    runs = registrant.runs.count() if registrant else 0
    # The log names reviewers by the same ids, and their handles are not public.
    if registrant is None or not (runs or registrant.dreams.exists()):
        raise Http404("Nobody with this id has registered a dream.")
    latest = registrant.runs.select_related("entry").defer("dream_ids").order_by("-pk")
    context = _listing(request, registrant.dreams.all())
    context |= {
        "registrant": registrant,
        "run_count": runs,
        "runs": [(run, run.entry.record.facts["dreams"]) for run in latest[:_RUNS_SHOWN]],
    }
    return render(request, "dreams/registrant.html", context)


def _listing(request: HttpRequest, dreams: QuerySet[Dream]) -> dict[str, Any]:
    paging = paging_of(request, _DREAMS_A_PAGE)
    page, cursor = page_of(dreams, paging)
    found = hits(_HITS_SHOWN + 1, dreams=dreams) if paging.cursor is None else []
    return {
        "dreams": describe_briefly(page),
        "next": next_path(request, cursor),
        "hits": found[:_HITS_SHOWN],
        "has_more_hits": len(found) > _HITS_SHOWN,
        "counts": dreams.aggregate(
            dreams=Count("pk"),
            sealed=Count("pk", filter=Q(was_sealed=True, revealed_at=None)),
            withdrawn=Count("withdrawn_at"),
            controls=Count("pk", filter=Q(control=True)),
        ),
    }
