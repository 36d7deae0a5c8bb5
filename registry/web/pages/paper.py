"""A paper's page: the dreams that it came close to."""

from django.db.models import Case, Value, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from matching.models import CLAIMED
from matching.outcomes import Outcome
from matching.standing import shown_pairs, standings
from matching.works import Work
from registry.web.pages.lookup import paper_or_404

_DREAMS_SHOWN = 50


@require_safe
def paper_page(request: HttpRequest, arxiv_id: str) -> HttpResponse:
    paper = paper_or_404(arxiv_id, "so no dream has been compared with it")
    if paper.arxiv_id != arxiv_id:
        return redirect(f"/papers/{paper.arxiv_id}/", permanent=True)
    claims_first = Case(When(CLAIMED, then=Value(0)), default=Value(1))
    pairs = shown_pairs().filter(paper=paper, dream__redacted_at=None)
    found = standings(pairs.order_by(claims_first, "-score", "pk")[: _DREAMS_SHOWN + 1])
    order = list(Outcome)
    context = {
        "paper": paper,
        "work": Work.of_paper(paper),
        "standings": sorted(
            found[:_DREAMS_SHOWN], key=lambda one: (not one.is_hit, order.index(one.outcome))
        ),
        "has_more": len(found) > _DREAMS_SHOWN,
    }
    return render(request, "dreams/paper.html", context)
