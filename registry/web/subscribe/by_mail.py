"""Subscribe by e-mail, with no account. Mail scanners follow links, so no GET changes anything."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt

from accounts.addresses import clean_address
from common.errors import Refusal
from dreams.filters import find_dream
from notifications import subscribing
from notifications.models import Level, Subscription
from notifications.topics import Topic, topic_from
from registry.web.account.access import client_of, private, user_of
from registry.web.account.forms import page
from registry.web.context import absolute
from registry.web.subscribe.forms import ChoicesForm, MailForm, with_query
from registry.web.views.errors import error_page

_FEEDS = {
    Level.SETTLED: "No longer provisional",
    Level.ALL: "Every hit",
    Level.REVIEWED: "Reviewed",
}


@private
def subscribe_page(request: HttpRequest) -> HttpResponse:
    try:
        topic = topic_from(request.GET.dict())
    except Refusal as refusal:
        asked = {"problem": refusal.detail, "asked": request.GET}
        return render(request, "subscribe/subscribe.html", asked, status=refusal.status)
    user = user_of(request)
    own = user.email if user else None
    form = MailForm(request, {"email": own})
    with form.showing_refusals():
        if form.is_valid():
            address = clean_address(form.cleaned_data["email"])
            if address == own and form.accepts(user):
                subscribing.subscribe(address, topic, *form.choices)
                messages.success(request, f"You follow hits on {topic.label}.")
                return redirect("/account/subscriptions/")
            subscribing.ask_to_subscribe(address, topic, *form.choices, client_of(request))
            return redirect("/subscribe/sent/")
    context = {"form": form, "topic": topic, "own": own, **_other_ways(topic)}
    return page(request, "subscribe/subscribe.html", context)


def _other_ways(topic: Topic) -> dict[str, object]:
    feeds = {
        name: absolute(with_query("/feeds/hits.atom", topic, level=level, corrections="1"))
        for level, name in _FEEDS.items()
    }
    return {
        "dream": find_dream(topic.subject) if topic.scope == "dream" else None,
        "feeds": feeds.items(),
        "dreams_feed": with_query("/feeds/dreams.atom", topic),
        "new_webhook": with_query("/account/webhooks/new/", topic),
    }


@private
def sent(request: HttpRequest) -> HttpResponse:
    context = {
        "days": subscribing.UNCONFIRMED_LIFE.days,
        "hourly": subscribing.TO_AN_ADDRESS_AN_HOUR,
        "daily": subscribing.TO_AN_ADDRESS_A_DAY,
        "to_files": settings.EMAIL_BACKEND == "accounts.mailfiles.EmailBackend",
    }
    return render(request, "subscribe/sent.html", context)


def _about(subscription: Subscription) -> dict[str, object]:
    return {"subscription": subscription, "topic": subscribing.topic_of(subscription)}


def _gone(request: HttpRequest) -> HttpResponse:
    return render(request, "subscribe/gone.html", status=410)


@private
def confirm_page(request: HttpRequest, token: str) -> HttpResponse:
    if (asked := subscribing.find_by_key(token)) is None:
        return _gone(request)
    if request.method == "POST":
        try:
            asked = subscribing.confirm(asked)
        except Refusal as refusal:
            return error_page(request, refusal.status, refusal.detail)
        messages.success(request, "You are subscribed.")
    if asked.since:
        return redirect(f"/subscribe/manage/{asked.key}/")
    return render(request, "subscribe/confirm.html", _about(asked))


@private
def manage(request: HttpRequest, token: str) -> HttpResponse:
    subscription = subscribing.find_by_key(token)
    if subscription is None or subscription.since is None:
        return _gone(request)
    pace = "weekly" if subscription.weekly else "now"
    form = ChoicesForm(request, {"level": subscription.level, "pace": pace})
    if form.is_valid():
        subscribing.change(subscription, *form.choices)
        messages.success(request, "Your choices are saved.")
        return redirect(request.path)
    return page(request, "subscribe/manage.html", {"form": form, **_about(subscription)})


@csrf_exempt
@private
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    """RFC 8058: a mail provider posts with no cookie, follows no redirect, and may post twice."""
    subscription = subscribing.find_by_key(token)
    if subscription and request.method == "POST":
        ended = Subscription.objects.filter(pk=subscription.pk)
        if request.POST.get("everything") and subscription.since:
            ended = subscribing.subscriptions_of(subscription.email)
        subscribing.end(ended)
        subscription = None
    if subscription is None:
        return render(request, "subscribe/left.html")
    held = subscribing.subscriptions_of(subscription.email).count() if subscription.since else 0
    return render(request, "subscribe/unsubscribe.html", {"held": held, **_about(subscription)})
