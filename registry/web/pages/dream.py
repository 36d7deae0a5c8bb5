"""A dream's page, and its citation files."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dreams.models import Dream
from matching.catalogue.neighbours import neighbours
from matching.models import Verdict
from matching.outcomes import Outcome
from matching.standing import Standing
from registry.web.context import absolute
from registry.web.described import describe
from registry.web.pages.citation import Citation
from registry.web.pages.lookup import dream_or_404
from registry.web.pages.searched import came_first, searched_for
from registry.web.pages.timeline import timeline

_RELATIVES_SHOWN = 20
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
_FORMATS = {
    "bib": (Citation.bibtex, "application/x-bibtex"),
    "ris": (Citation.ris, "application/x-research-info-systems"),
    "csl.json": (Citation.csl_json, "application/vnd.citationstyles.csl+json"),
}


@require_safe
def dream_page(request: HttpRequest, id: str) -> HttpResponse:
    dream = dream_or_404(id)
    [item] = describe([dream])
    telling = [standing for standing in item.standings if not _is_loose(standing)]
    loose = [standing for standing in item.standings if _is_loose(standing)]
    context: dict[str, Any] = {
        "item": item,
        "dream": dream,
        "events": timeline(item),
        "earlier": [standing for standing in telling if came_first(standing)],
        "later": [standing for standing in telling if not came_first(standing)],
        "loose_earlier": [standing for standing in loose if came_first(standing)],
        "loose_later": [standing for standing in loose if not came_first(standing)],
        "details": [
            (label, dream.details[n]) for n, label in _DETAILS.items() if n in dream.details
        ],
        "relatives_shown": _RELATIVES_SHOWN,
        "is_owner": request.user.pk == dream.registrant_id,
    }
    if item.papers_searched:
        context["searched"] = searched_for(item)
    if item.standings:
        context |= history_of(dream, item.standings)
    context["children"] = list(dream.children.order_by("pk")[:_RELATIVES_SHOWN])
    # Dreams that resemble it would give away a text that is withheld.
    if dream.connection:
        context["citation"] = citation_of(dream)
        context["neighbours"] = neighbours(dream)
        twins = Dream.objects.filter(twin__original=dream).order_by("pk")
        context["twins"] = list(twins[:_RELATIVES_SHOWN])
    return render(request, "dreams/dream.html", context)


def history_of(dream: Dream, standings: list[Standing]) -> dict[str, Any]:
    """The logged verdicts that no longer stand, and the pairs that somebody disputes."""
    revised = [one.pair.pk for one in standings if one.verdict and one.verdict.supersedes_id]
    replaced = Verdict.objects.filter(pair__in=revised, entry__isnull=False, standing=None)
    return {
        "replaced": list(replaced.select_related("entry").order_by("pk")) if revised else [],
        "disputed": set(dream.disputes.filter(closed_at=None).values_list("pair_id", flat=True)),
    }


def _is_loose(standing: Standing) -> bool:
    """A reversal is never folded away."""
    logged = standing.verdict and standing.verdict.entry_id is not None
    return standing.outcome == Outcome.SAME_TOPIC and not logged


def citation_of(dream: Dream) -> Citation:
    warnings = {
        "An invented example": settings.REGISTRY_DEMO,
        "Withdrawn by its registrant": dream.withdrawn_at,
        "A control": dream.control,
    }
    return Citation(
        id=dream.public_id,
        title=" ".join(dream.heading.split()),
        author=str(dream.registrant),
        day=dream.received.date(),
        url=absolute(dream.get_absolute_url()),
        generator=dream.generator,
        abstract=dream.connection,
        warnings=tuple(warning for warning, holds in warnings.items() if holds),
    )


@require_safe
def citation_file(request: HttpRequest, id: str, ending: str) -> HttpResponse:
    dream = dream_or_404(id)
    write, content_type = _FORMATS[ending]
    headers = {
        "Content-Disposition": f'attachment; filename="{dream.public_id}.{ending}"',
        "Cache-Control": "no-cache",
    }
    return HttpResponse(
        write(citation_of(dream)), content_type=f"{content_type}; charset=utf-8", headers=headers
    )
