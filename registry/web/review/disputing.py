"""Report a paper, dispute a verdict, or name an earlier source outside arXiv."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import User
from matching.review.disputes import Source, open_dispute
from matching.standing import standings_by_dream
from registry.web.account.access import signed_in
from registry.web.account.forms import Form, Prose, page
from registry.web.api.reviews import DisputeIn
from registry.web.pages.lookup import dream_or_404

_READ_LATER = "Reviewers judge blind, and read this only after they have answered."


class PaperForm(Form):
    action = "paper"
    paper = forms.CharField(label="arXiv id or address")
    reason = Prose("What is missing or wrong?", help_text=_READ_LATER)

    def dispute(self) -> DisputeIn:
        return DisputeIn(**self.cleaned_data)


class SourceForm(Form):
    action = "source"
    url = forms.CharField(label="Its address", widget=forms.URLInput)
    title = forms.CharField(label="Its title")
    published = forms.DateField(
        label="The day it was published",
        input_formats=["%Y-%m-%d"],
        widget=forms.DateInput({"type": "date"}),
    )
    passage = Prose("The words in which it states the idea", help_text="They become public.")
    reason = Prose("Why is it the same idea?", rows=2, help_text=_READ_LATER)

    def dispute(self) -> DisputeIn:
        source = Source(**{name: self.cleaned_data[name] for name in Source.model_fields})
        return DisputeIn(reason=self.cleaned_data["reason"], source=source)


@signed_in
def dispute(request: HttpRequest, user: User, id: str) -> HttpResponse:
    dream = dream_or_404(id)
    named = request.GET.get("paper", "")
    paper, source = PaperForm(request, {"paper": named}), SourceForm(request)
    for form in (paper, source):
        with form.showing_refusals():
            if form.accepts(user):
                given = form.dispute()
                open_dispute(user, dream, given.reason, paper=given.paper, source=given.source)
                messages.success(request, "Your report is in the queue for review.")
                return redirect(request.path)
    standings = standings_by_dream([dream])[dream.seq] if named else []
    context = {
        "dream": dream,
        "paper": paper,
        "source": source,
        "standing": next((one for one in standings if one.pair.work.arxiv_id == named), None),
        "reports": dream.disputes.filter(user=user)
        .select_related("pair__paper", "pair__verdict")
        .order_by("-pk"),
    }
    return page(request, "review/dispute.html", context)
