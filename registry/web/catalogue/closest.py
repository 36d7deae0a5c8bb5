"""Paste an abstract or an arXiv id, and see the closest dreams."""

import re
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables
from django.views.decorators.http import require_http_methods

from accounts.limits import spend
from common.errors import Refusal
from dream_client.content import MAX_TEXT_CHARS
from matching.catalogue.closest import closest
from matching.catalogue.lookups import ask_for, look_up
from matching.catalogue.search import DreamSearch
from papers.records import clean_text, parse_arxiv_id, without_subject
from registry.web.account.access import client_of
from registry.web.catalogue.listing import cards

_ONE_WORD = re.compile(r"(?:arxiv:\s*)?[!-~]+", re.IGNORECASE)
_SHOWN = 12
_TEXTS_A_MINUTE = 30
_RELOAD_SECONDS = 4
_STOP_RELOADING = timedelta(minutes=2)


# No token is needed, since the form acts for no account.
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@sensitive_post_parameters()
@sensitive_variables()
def closest_dreams(request: HttpRequest) -> HttpResponse:
    """An abstract comes only by POST, so that no address, history or access log holds it."""
    posted = request.method == "POST"
    given = request.POST if posted else request.GET
    text = given.get("text" if posted else "arxiv", "").strip()
    search = DreamSearch(open=given.get("open") == "1")
    page: dict[str, Any] = {"text": text, "open": search.open}
    try:
        if not posted:
            page |= _for_paper(_arxiv_id(text), search) if text else {}
        elif _ONE_WORD.fullmatch(text):
            arxiv_id = _arxiv_id(text)
            ask_for(arxiv_id, client_of(request))
            query = urlencode({"arxiv": arxiv_id, **search.parameters()})
            return HttpResponseRedirect(f"{request.path}?{query}", status=303)
        else:
            page |= _for_abstract(text, search, client_of(request))
    except Refusal as error:
        page["error"] = error.detail
        response = render(request, "catalogue/closest.html", page, status=error.status)
        if error.retry_after:
            response["Retry-After"] = error.retry_after
        return response
    response = render(request, "catalogue/closest.html", page)
    if page.get("reloads"):
        response["Refresh"] = _RELOAD_SECONDS
    return response


def _arxiv_id(text: str) -> str:
    try:
        return without_subject(parse_arxiv_id(text))
    except ValueError as error:
        raise Refusal(400, f"{error}, and is too short for an abstract.") from None


def _for_paper(arxiv_id: str, search: DreamSearch) -> dict[str, Any]:
    paper = look_up(arxiv_id)
    page: dict[str, Any] = {"arxiv_id": arxiv_id, "paper": paper}
    if paper and paper.answered and not paper.problem:
        page |= _finds(f"{paper.title}. {paper.abstract}", search)
    elif paper and not paper.answered:
        page["reloads"] = timezone.now() - paper.asked_at < _STOP_RELOADING
    return page


def _for_abstract(text: str, search: DreamSearch, client: str) -> dict[str, Any]:
    if not text:
        raise Refusal(400, "Paste an abstract or an arXiv id first.")
    if len(text) > MAX_TEXT_CHARS:
        raise Refusal(400, f"That is {len(text):,} characters; the limit is {MAX_TEXT_CHARS:,}.")
    name = f"limit of {_TEXTS_A_MINUTE} abstracts a minute"
    spend(f"closest {client}", 1, _TEXTS_A_MINUTE, timedelta(minutes=1), name)
    return _finds(clean_text(text), search)


def _finds(text: str, search: DreamSearch) -> dict[str, Any]:
    found = closest(text, search, _SHOWN)
    return {"found": found, "cards": cards(found)}
