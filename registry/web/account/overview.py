"""The account page: handle, author names, tokens, export and deletion."""

from django import forms
from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from accounts.models import User
from accounts.sessions import session_token_id
from accounts.tokens import create_token, revoke_token
from accounts.users import set_handle
from common.errors import Refusal
from registry.operations.account_export import export_account
from registry.web.account.access import signed_in
from registry.web.account.changes import declare_author_names, erase_account
from registry.web.account.forms import Form, Prose, lines_of, page
from registry.web.views.errors import error_page

MOST_TOKENS = 50
_LATEST_DREAMS = 8


class HandleForm(Form):
    action = "handle"
    handle = forms.CharField(help_text="Shown beside your dreams. It is never in the log.")


class NamesForm(Form):
    action = "names"
    names = Prose("Author names", required=False, help_text="One a line, as on your papers.")


class NewTokenForm(Form):
    action = "token"
    label = forms.CharField(label="What is the new token for?", max_length=80, required=False)
    machine = forms.BooleanField(
        label="For a language model: mark its reviews as a machine's", required=False
    )


class DeletionForm(Form):
    confirmation = forms.CharField()


@signed_in
def account(request: HttpRequest, user: User) -> HttpResponse:
    handle = HandleForm(request, {"handle": user.handle})
    names = NamesForm(request, {"names": "\n".join(user.author_names)})
    token = NewTokenForm(request)
    if not user.is_reviewer:
        del token.fields["machine"]
    tokens = user.tokens.filter(revoked_at=None).order_by("-pk")
    with handle.showing_refusals():
        if handle.accepts(user):
            set_handle(user, handle.cleaned_data["handle"])
            messages.success(request, "Your handle is saved.")
            return redirect("/account/")
    with names.showing_refusals():
        if names.accepts(user):
            declare_author_names(user, lines_of(names.cleaned_data["names"]))
            messages.success(request, "Your author names are saved.")
            return redirect("/account/")
    with token.showing_refusals():
        if token.accepts(user):
            if tokens.count() >= MOST_TOKENS:
                raise Refusal(409, f"You have {MOST_TOKENS} tokens. Revoke one first.")
            chosen = token.cleaned_data
            secret = create_token(user, chosen["label"], machine=chosen.get("machine", False))
            # In this reply alone: a redirect would have to keep it in a cookie or a session.
            return page(request, "account/token.html", {"secret": secret})
    context = {
        "handle": handle,
        "names": names,
        "new_token": token,
        "tokens": tokens,
        "session_token": session_token_id(request),
        "dreams": user.dreams.order_by("-pk")[:_LATEST_DREAMS],
        "dream_count": user.dreams.count(),
    }
    return page(request, "account/account.html", context)


@signed_in
@require_POST
def revoke(request: HttpRequest, user: User, token_id: int) -> HttpResponse:
    """Open to the suspended too: a leaked token could still export or delete their account."""
    if not revoke_token(user, token_id):
        return error_page(request, 404, "You have no such token.")
    messages.success(request, "The token is revoked, and sessions made from it have ended.")
    return redirect("/account/")


@signed_in
def export(request: HttpRequest, user: User) -> StreamingHttpResponse:
    disposition = f'attachment; filename="dream-registry-{user.registrant_id}.json"'
    return StreamingHttpResponse(
        export_account(user),
        content_type="application/json",
        headers={"Content-Disposition": disposition},
    )


@signed_in
def delete(request: HttpRequest, user: User) -> HttpResponse:
    form = DeletionForm(request)
    form.fields["confirmation"].label = f"Type {user} to confirm"
    with form.showing_refusals():
        if form.is_valid():
            if form.cleaned_data["confirmation"].lower() != str(user):
                raise Refusal(422, f"that is not {user}", "confirmation")
            erase_account(user)
            auth.logout(request)
            messages.success(request, "Your account is deleted.")
            return redirect("/")
    sealed = user.dreams.filter(was_sealed=True, revealed_at=None, redacted_at=None)
    return page(request, "account/delete.html", {"form": form, "sealed": sealed.count()})
