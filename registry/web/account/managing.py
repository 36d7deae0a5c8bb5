"""An owner's page for one dream: rate, reveal, withdraw."""

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import User
from common.errors import Refusal
from dream_client.receipt import MAX_RECEIPT_BYTES
from dreams import ownership
from registry.web.account.access import signed_in
from registry.web.account.forms import Form, Prose, YesNo, page
from registry.web.api.schemas import RatingIn, WithdrawalIn
from registry.web.pages.lookup import dream_or_404

_LARGEST_BODY = MAX_RECEIPT_BYTES // 4


class RatingForm(Form):
    action = "rate"
    useful = YesNo("Is it useful to you?")
    reason = Prose("Reason", rows=2, required=False, help_text="Needed for a no. It is public.")


class RevealForm(Form):
    action = "reveal"
    body = forms.FileField(label="The sealed body")

    def read(self) -> bytes:
        body: bytes = self.cleaned_data["body"].read(_LARGEST_BODY + 1)
        if len(body) > _LARGEST_BODY:
            raise Refusal(413, f"it is past the limit of {_LARGEST_BODY:,} bytes", "body")
        return body


class WithdrawalForm(Form):
    action = "withdraw"
    reason = Prose("Reason", rows=2, help_text="It goes into the public log.")


@signed_in
def manage(request: HttpRequest, user: User, id: str) -> HttpResponse:
    dream = dream_or_404(id)
    if dream.registrant_id != user.pk:
        raise PermissionDenied("Only the dream's registrant may manage it.")
    last = dream.ratings.last()
    rated = {"useful": "yes" if last.useful else "no", "reason": last.reason} if last else None
    rating, reveal = RatingForm(request, rated), RevealForm(request)
    withdrawal = WithdrawalForm(request)

    def done(message: str) -> HttpResponse:
        messages.success(request, message)
        return redirect(dream)

    with rating.showing_refusals():
        if rating.accepts(user):
            given = RatingIn(**rating.cleaned_data)
            ownership.rate(user, dream, given.useful, given.known, given.reason)
            return done("Your rating is saved.")
    with reveal.showing_refusals():
        if reveal.accepts(user):
            ownership.reveal(user, dream, reveal.read())
            return done("The dream is revealed. It keeps its date.")
    with withdrawal.showing_refusals():
        if withdrawal.accepts(user):
            ownership.withdraw(user, dream, WithdrawalIn(**withdrawal.cleaned_data).reason)
            return done("The dream is withdrawn.")
    # A reveal that was refused half way leaves its text on the object.
    dream.refresh_from_db()
    context = {"dream": dream, "rating": rating, "reveal": reveal, "withdrawal": withdrawal}
    return page(request, "account/manage.html", context)
