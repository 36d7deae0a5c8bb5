"""Browser sessions. One that was made from an API token lasts no longer than the token."""

from collections.abc import Callable

from django.conf import settings
from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, HttpResponse

from accounts.models import Token, User
from accounts.tokens import find_token
from common.errors import Refusal

_TOKEN = "token"


def start_session(request: HttpRequest, user: User) -> None:
    # Django would keep the key and contents of a session that is this user's already.
    auth.logout(request)
    auth.login(request, user)


def start_session_with_token(request: HttpRequest, secret: str) -> None:
    token = find_token(secret)
    if token is None:
        raise Refusal(403, "that token is unknown or revoked", "token")
    if token.is_machine:
        # Its answers on the review page would count as a person's.
        raise Refusal(403, "a machine's token works only with the API", "token")
    start_session(request, token.user)
    request.session[_TOKEN] = token.pk


def session_token_id(request: HttpRequest) -> int | None:
    token_id: int | None = request.session.get(_TOKEN)
    return token_id


def forget_expired() -> None:
    SessionStore.clear_expired()


class RevokedTokenMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        # Reading a session that is not there would make every reply vary by cookie.
        token_id = settings.SESSION_COOKIE_NAME in request.COOKIES and session_token_id(request)
        if token_id and not Token.objects.filter(pk=token_id, revoked_at=None).exists():
            auth.logout(request)
        return self._get_response(request)
