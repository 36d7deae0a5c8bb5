"""The review queue, and the page behind an outsider's link."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from matching.controls.standins import first_of, readable_pairs
from matching.models import Dispute, Pair, Verdict
from matching.review.invitations import VALID_FOR, invited_pair
from matching.review.queue import Reviewer, next_pair, reviews_left
from notifications.projects import reports_for
from registry.web.account.access import private, user_of
from registry.web.account.forms import page
from registry.web.review.case import ReviewForm

_SKIPPED, _RECORDED = "review_skipped", "review_answered"
_MOST_SKIPPED = 500


@private
def queue(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if user is None or not user.is_reviewer or user.suspended_at:
        status = 403 if request.method == "POST" else 200
        return render(request, "review/about.html", status=status)
    reviewer = Reviewer(user)
    if request.method == "POST":
        return _act(request, reviewer)
    context = _progress(request) | {"publications": reports_for(user).count()}
    if answered := _pair_with(request.session.pop(_RECORDED, "")):
        reviews = answered.history.filter(reviewer=user).exclude(matcher_grade="")
        if verdict := reviews.order_by("pk").last():
            context |= _recorded(answered, verdict)
    pair = next_pair(reviewer, [*map(UUID, request.session.get(_SKIPPED, []))])
    if pair is None:
        return render(request, "review/empty.html", context)
    return page(request, "review/case.html", context | ReviewForm(request, pair).context())


def _act(request: HttpRequest, reviewer: Reviewer) -> HttpResponse:
    step = request.POST.get("step")
    if step == "unskip":
        request.session.pop(_SKIPPED, None)
    elif (pair := _pair_with(request.POST.get("pair", ""))) is None:
        messages.warning(request, "That pair is no longer there, so nothing was recorded.")
    elif step == "skip":
        skipped = dict.fromkeys([*request.session.get(_SKIPPED, []), pair.key.hex])
        request.session[_SKIPPED] = list(skipped)[-_MOST_SKIPPED:]
    else:
        form = ReviewForm(request, pair)
        if form.record(reviewer) is None:
            return page(request, "review/case.html", _progress(request) | form.context())
        request.session[_RECORDED] = pair.key.hex
    return redirect("/review/")


def _pair_with(text: str) -> Pair | None:
    try:
        key = UUID(text)
    except ValueError:
        return None
    return first_of(readable_pairs(), key=key)


def _progress(request: HttpRequest) -> dict[str, Any]:
    return {
        "left": reviews_left(),
        "cap": settings.REVIEW_WEEKLY_CAP,
        "skipped": len(request.session.get(_SKIPPED, [])),
    }


def _recorded(pair: Pair, verdict: Verdict) -> dict[str, Any]:
    """No link to the dream and no word of the log: it may come round again, and may be a decoy."""
    disputes = Dispute.objects.filter(pair__key=pair.key)
    answered = disputes.filter(closed_at__gte=verdict.made_at).exclude(reason="")
    return {"recorded": verdict, "reports": answered.values_list("reason", flat=True)[:10]}


@private
def invited(request: HttpRequest, token: str) -> HttpResponse:
    pair = invited_pair(token)
    if pair is None:
        return render(request, "review/spent.html", {"days": VALID_FOR.days}, status=410)
    form = ReviewForm(request, pair)
    if verdict := form.record(Reviewer(user_of(request), invited=True)):
        return render(
            request, "review/thanks.html", _recorded(pair, verdict) | {"dream": pair.dream}
        )
    return page(request, "review/case.html", {"invited": True} | form.context())
