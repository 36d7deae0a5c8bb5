"""Sign in by mailed link or by token, and sign out."""

import re

from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts import signin
from accounts.sessions import start_session, start_session_with_token
from registry.web.account.access import client_of, private
from registry.web.account.forms import Form, page

# A path on this site. Browsers read // and /\ as another host, and drop tabs and line breaks.
# It is short enough that mail never folds the link that carries it.
_OWN_PATH = re.compile(r"/(?!/)[\w/.?=&%:+~-]{0,200}", re.ASCII)


class AddressForm(Form):
    email = forms.CharField(
        label="E-mail address", widget=forms.EmailInput({"autocomplete": "email"})
    )


class TokenForm(Form):
    action = "token"
    token = forms.CharField(label="API token", widget=forms.PasswordInput({"autocomplete": "off"}))


def _next_path(request: HttpRequest) -> str:
    path = request.GET.get("next", "")
    return path if _OWN_PATH.fullmatch(path) else ""


@private
def sign_in(request: HttpRequest) -> HttpResponse:
    by_mail, by_token = AddressForm(request), TokenForm(request)
    with by_mail.showing_refusals():
        if by_mail.is_valid():
            address = by_mail.cleaned_data["email"]
            signin.ask_for_link(address, client_of(request), _next_path(request))
            return redirect("/sign-in/sent/")
    with by_token.showing_refusals():
        if by_token.is_valid():
            start_session_with_token(request, by_token.cleaned_data["token"])
            return redirect(_next_path(request) or "/account/")
    context = {
        "by_mail": by_mail,
        "by_token": by_token,
        "by_invitation": settings.REGISTRY_SIGNUP == "invitation",
    }
    return page(request, "account/sign_in.html", context)


@private
def sent(request: HttpRequest) -> HttpResponse:
    context = {
        "minutes": settings.SESAME_MAX_AGE // 60,
        "by_invitation": settings.REGISTRY_SIGNUP == "invitation",
        "to_files": settings.EMAIL_BACKEND == "accounts.mailfiles.EmailBackend",
    }
    return render(request, "account/sent.html", context)


@private
def link(request: HttpRequest, token: str) -> HttpResponse:
    """Mail scanners open links, so only the page's button uses one up."""
    if request.method == "POST" and (user := signin.redeem(token)):
        start_session(request, user)
        return redirect(_next_path(request) or "/account/")
    holder = signin.holder_of(token)
    context = {"holder": holder, "next": _next_path(request)}
    return render(request, "account/link.html", context, status=200 if holder else 410)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    messages.info(request, "You are signed out.")
    return redirect("/")
