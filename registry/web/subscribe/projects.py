"""The pages of "I am working on this" and "I published this", and the review of DOIs."""

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import User
from notifications import projects
from notifications.subscribing import subscriptions_of
from registry.web.account.access import signed_in
from registry.web.account.forms import Form, YesNo, page
from registry.web.pages.lookup import dream_or_404

_REPORTS_SHOWN = 20


class StartForm(Form):
    action = "start"


class StopForm(Form):
    action = "stop"


class PublishedForm(Form):
    action = "published"
    reference = forms.CharField(label="Its arXiv id or DOI", max_length=300)


class AnswerForm(Form):
    report = forms.IntegerField()
    accepted = YesNo("Does the paper name this dream as a source?")


@signed_in
def working(request: HttpRequest, user: User, id: str) -> HttpResponse:
    dream = dream_or_404(id)
    start, published = StartForm(request), PublishedForm(request)
    with start.showing_refusals():
        if start.accepts(user):
            projects.start_working(user, dream)
            return redirect(request.path)
    if StopForm(request).is_valid():
        projects.stop_working(user, dream)
        messages.success(request, "You are no longer working on this dream.")
        return redirect(request.path)
    with published.showing_refusals():
        if published.accepts(user):
            report = projects.report_publication(user, dream, published.cleaned_data["reference"])
            if report.reviewed_at:
                messages.info(request, "A reviewer has answered that report already.")
            else:
                messages.success(request, "Your paper is in the queue for review.")
            return redirect(request.path)
    followed = subscriptions_of(user.email).filter(scope="dream", subject=dream.public_id)
    context = {
        "dream": dream,
        "project": user.projects.filter(dream=dream).first(),
        "subscription": followed.first(),
        "start": start,
        "published": published,
        "reports": user.publications.filter(dream=dream).select_related("dispute").order_by("-pk"),
    }
    return page(request, "subscribe/working.html", context)


@signed_in
def review(request: HttpRequest, user: User) -> HttpResponse:
    if not user.is_reviewer:
        raise PermissionDenied("Only a reviewer may do that.")
    form = AnswerForm(request)
    with form.showing_refusals():
        if form.accepts(user):
            given = form.cleaned_data
            projects.review_publication(user, given["report"], given["accepted"])
            messages.success(request, "Your answer is recorded.")
            return redirect(request.path)
    reports = projects.reports_for(user).select_related("dream")[:_REPORTS_SHOWN]
    return page(request, "subscribe/publications.html", {"form": form, "reports": reports})
