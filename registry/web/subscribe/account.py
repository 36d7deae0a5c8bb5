"""An account's subscriptions, and its webhooks with their delivery logs."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import capfirst

from accounts.limits import count_write
from accounts.models import User
from accounts.users import check_may_write
from common.errors import Refusal
from notifications import endpoints
from notifications.models import Subscription
from notifications.subscribing import awaits_enrolment, end, enrol_owner, subscriptions_of, topic_of
from registry.web.account.access import signed_in
from registry.web.account.forms import page
from registry.web.api.webhooks import DeliveryOut
from registry.web.subscribe.forms import WebhookForm, topic_asked

_DELIVERIES_SHOWN = 50


@signed_in
def subscriptions(request: HttpRequest, user: User) -> HttpResponse:
    own = subscriptions_of(user.email).filter(scope="registrant", subject=user.registrant_id)
    # Its row is otherwise made at the owner's first hit; they may want to leave before that.
    if request.method == "POST":
        enrol_owner(user)
        made = own.first()
        return redirect(f"/subscribe/manage/{made.key}/" if made else request.path)
    context = {
        "own_by_default": awaits_enrolment(user) and not own.exists(),
        "by_mail": [(one, topic_of(one)) for one in subscriptions_of(user.email).order_by("pk")],
        "webhooks": [(one, topic_of(one)) for one in user.webhooks.order_by("pk")],
        "projects": user.projects.select_related("dream").order_by("-pk"),
    }
    return render(request, "subscribe/account.html", context)


@signed_in
def new_webhook(request: HttpRequest, user: User) -> HttpResponse:
    topic, form = topic_asked(request), WebhookForm(request)
    with form.showing_refusals():
        if form.accepts(user):
            given = form.cleaned_data
            webhook = endpoints.add_webhook(user, given["url"], topic, given["level"])
            messages.success(request, "The webhook is added. Give your receiver the secret below.")
            return redirect(f"/account/webhooks/{webhook.public_id}/")
    return page(request, "subscribe/new_webhook.html", {"form": form, "topic": topic})


@signed_in
def webhook_page(request: HttpRequest, user: User, id: str) -> HttpResponse:
    try:
        webhook = endpoints.find_webhook(user, id)
    except Refusal as refusal:
        raise Http404(refusal.detail) from None
    status = 200
    if request.method == "POST":
        try:
            return _act(request, user, webhook)
        except Refusal as refusal:
            messages.error(request, capfirst(refusal.detail))
            status = refusal.status
    latest = webhook.deliveries.prefetch_related("notices").order_by("-pk")[:_DELIVERIES_SHOWN]
    context = {
        "webhook": webhook,
        "topic": topic_of(webhook),
        "deliveries": [DeliveryOut.of(delivery) for delivery in latest],
    }
    return render(request, "subscribe/webhook.html", context, status=status)


def _act(request: HttpRequest, user: User, webhook: Subscription) -> HttpResponse:
    action = request.POST.get("action")
    if action == "delete":
        end(user.webhooks.filter(pk=webhook.pk))
        messages.success(request, "The webhook is deleted.")
        return redirect("/account/subscriptions/")
    check_may_write(user)
    count_write(user)
    if action == "test":
        endpoints.send_test(webhook)
    else:
        endpoints.send_again(webhook, request.POST.get("delivery", ""))
    messages.success(request, "It goes out in a few seconds. Reload this page for the answer.")
    return redirect(request.path)
