"""Seasons' pages. A closed season's is drawn from its logged finale alone."""

from collections.abc import Iterator
from functools import lru_cache

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse, StreamingHttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from registry.web.stats.views import download_headers
from scores.exhibits import Presentation, present
from scores.exhibits.tables import as_csv
from scores.report import from_json
from scores.seasons import table as logged
from scores.seasons.closing import awaited
from scores.seasons.declaring import dreams_of, seasons
from scores.seasons.terms import Season
from timestamps.log import content_of
from timestamps.proofs import proof_states


def _season(name: str) -> Season:
    if found := next((season for season in seasons() if season.terms.name == name), None):
        return found
    raise Http404("No season has that name.")


@lru_cache(maxsize=8)
def _drawn(seq: int, finale_id: str, name: str) -> tuple[Presentation, str]:
    shown = present(from_json(content_of(seq)["report"]), csv_base=f"/seasons/{name}/")
    return shown, render_to_string("scores/report.html", {"shown": shown})


def _finale(season: Season) -> tuple[Presentation, str]:
    if season.finale is None:
        raise Http404("This season has not closed yet.")
    return _drawn(season.finale.seq, season.finale.id, season.terms.name)


@require_safe
def season_list(request: HttpRequest) -> HttpResponse:
    return render(request, "scores/seasons.html", {"seasons": seasons()[::-1]})


@require_safe
def season_page(request: HttpRequest, name: str) -> HttpResponse:
    season = _season(name)
    seq = season.declaration.seq
    context: dict[str, object] = {"season": season, "proof": proof_states([seq])[seq]}
    if season.finale:
        context["report"] = _finale(season)[1]
    else:
        entered = dreams_of(season).filter(control=False).count()
        context |= {"entered": entered, "awaited": awaited(season)}
    return render(request, "scores/season.html", context)


@require_safe
def season_json(request: HttpRequest, name: str) -> JsonResponse:
    season = _season(name)
    finale = season.finale
    closed = {"id": finale.id, **finale.facts, **content_of(finale.seq)} if finale else None
    return JsonResponse({"id": season.declaration.id, **season.declaration.facts, "finale": closed})


@require_safe
def season_table(request: HttpRequest, name: str) -> StreamingHttpResponse:
    season = _season(name)
    _finale(season)

    def pieces() -> Iterator[str]:
        header = logged.COLUMNS["trials"]
        yield (first_line := as_csv(header, []))
        for part in season.parts:
            rows = map(logged.trial_row, logged.trials_in([content_of(part.seq)]))
            yield as_csv(header, rows).removeprefix(first_line)

    return StreamingHttpResponse(pieces(), headers=download_headers(name))


@require_safe
def season_exhibit(request: HttpRequest, name: str, table: str) -> HttpResponse:
    if (exhibit := _finale(_season(name))[0].exhibits.get(table)) is None:
        raise Http404("This season has no such table.")
    return HttpResponse(exhibit.csv(), headers=download_headers(f"{name}-{table}"))
