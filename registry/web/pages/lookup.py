"""From the parts of an address to what they name."""

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest
from pydantic import ValidationError

from dream_client.content import explain
from dreams.filters import find_dream
from dreams.models import Dream
from papers.models import Paper
from papers.records import parse_arxiv_id, without_subject
from registry.web.paging import Paging


def dream_or_404(id: str) -> Dream:
    if dream := find_dream(id):
        return dream
    raise Http404("There is no such dream.")


def paper_or_404(text: str, consequence: str) -> Paper:
    """The id may carry a version, or the subject class of an old one."""
    try:
        arxiv_id = parse_arxiv_id(text)
    except ValueError as error:
        raise Http404(f"{error}.") from None
    if paper := Paper.objects.filter(arxiv_id__in=[arxiv_id, without_subject(arxiv_id)]).first():
        return paper
    raise Http404(f"The registry does not hold the paper {arxiv_id}, {consequence}.")


def paging_of(request: HttpRequest, limit: int) -> Paging:
    asked = {name: value for name in ("cursor", "limit") if (value := request.GET.get(name))}
    try:
        return Paging.model_validate({"limit": limit, **asked})
    except ValidationError as error:
        raise BadRequest(explain(error)) from None
