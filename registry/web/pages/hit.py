"""The list of hits, and the page of a dream and a paper, whether or not they are a hit today."""

from typing import Any

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from dreams.models import Dream
from matching.models import Twin, Verdict
from matching.standing import Standing, hit_path, shown_pairs, standings
from matching.works import Work
from registry.web.described import Described, describe
from registry.web.pages.dream import history_of
from registry.web.pages.evidence import evidence_archive
from registry.web.pages.lookup import dream_or_404, paging_of, paper_or_404
from registry.web.pages.searched import closest_earlier, searched_for
from registry.web.paging import next_path, page_of_hits
from scores.headline import headline

_NO_HIT = "so this is not a hit"


@require_safe
def hit_list(request: HttpRequest) -> HttpResponse:
    found, cursor = page_of_hits(paging_of(request, limit=30))
    return render(request, "hits.html", {"hits": found, "next": next_path(request, cursor)})


@require_safe
def hit_page(request: HttpRequest, id: str, arxiv_id: str) -> HttpResponse:
    dream, paper = dream_or_404(id), paper_or_404(arxiv_id, _NO_HIT)
    if request.path != (path := hit_path(dream.public_id, paper.arxiv_id)):
        return redirect(path, permanent=True)
    [item] = describe([dream])
    standing = next((one for one in item.standings if one.pair.paper_id == paper.pk), None)
    work = Work.of_paper(paper)
    quotes = standing.evidence.get("quotes", [])[:3] if standing else []
    context: dict[str, Any] = {
        "item": item,
        "dream": dream,
        "work": work,
        "standing": standing,
        "article": work.article,
        "dream_marks": [quote["dream"] for quote in quotes],
        "paper_marks": [quote["paper"] for quote in quotes],
    }
    if standing:
        context |= history_of(dream, [standing])
        context |= {
            "reversed": _reversed_claim(standing, context["replaced"]),
            "article": standing.verdict.article if standing.verdict else work.article,
            "searched": searched_for(item),
        }
    if standing and standing.is_hit:
        answer = headline()
        context |= {
            "closest": closest_earlier(item),
            "public_copy": _public_copy(item, standing) if standing.was_sealed else None,
            "headline": answer,
            "dream_count": answer.figures.dreams if answer.figures else Dream.objects.count(),
        }
    return render(request, "dreams/hit.html", context)


def _public_copy(item: Described, standing: Standing) -> Dream | None:
    """A seal hid nothing from the authors if a near-duplicate could be read here."""
    original = Dream.objects.get(public_id=item.duplicate_of) if item.duplicate_of else item.dream
    copies = Twin.objects.filter(original=original).values_list("pk", flat=True)
    family = Dream.objects.filter(pk__in=[original.pk, *copies])
    date = standing.paper_date
    readable = Q(was_sealed=False, received__lt=date) | Q(revealed_at__lt=date)
    return family.filter(readable).order_by("pk").first()


def _reversed_claim(standing: Standing, replaced: list[Verdict]) -> Verdict | None:
    """The last verdict that could make a hit, if the one that stands takes it back."""
    now, dream = standing.verdict, standing.pair.dream
    if standing.is_hit or now is None or dream.control:
        return None
    claims = [old for old in replaced if _may_be_a_hit(old, dream)]
    return claims[-1] if claims and not _may_be_a_hit(now, dream) else None


def _may_be_a_hit(verdict: Verdict, dream: Dream) -> bool:
    against = verdict.own_work or verdict.contradicts or verdict.paper_date <= dream.received
    return bool(verdict.same_idea or verdict.cites) and not against


@require_safe
def evidence_file(request: HttpRequest, id: str, arxiv_id: str) -> HttpResponse:
    dream, paper = dream_or_404(id), paper_or_404(arxiv_id, _NO_HIT)
    logged = standings(shown_pairs().filter(dream=dream, paper=paper, verdict__entry__isnull=False))
    if not logged:
        raise Http404("The log holds no verdict on this dream and this paper.")
    name = f"{dream.public_id}-{paper.arxiv_id.replace('/', '-')}"
    headers = {
        "Content-Disposition": f'attachment; filename="{name}.zip"',
        "Cache-Control": "no-cache",
    }
    archive = evidence_archive(logged[0], name)
    return HttpResponse(archive, content_type="application/zip", headers=headers)
