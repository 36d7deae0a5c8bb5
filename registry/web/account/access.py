"""Who is asking, and how pages that are theirs alone are kept so."""

import ipaddress
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from accounts.models import User

View = Callable[..., HttpResponseBase]


def user_of(request: HttpRequest) -> User | None:
    return request.user if isinstance(request.user, User) else None


def private(view: View) -> View:
    """Never cached, and its address, which may hold a secret, is in no Referer header."""

    @wraps(view)
    def guarded(request: HttpRequest, **parts: Any) -> HttpResponseBase:
        response = view(request, **parts)
        # Under "no-referrer" browsers send "Origin: null", which fails the CSRF check.
        response["Referrer-Policy"] = "strict-origin"
        return response

    return never_cache(require_http_methods(["GET", "HEAD", "POST"])(guarded))


def signed_in(view: View) -> View:
    """A private view that gets the user as its second argument."""

    @wraps(view)
    def guarded(request: HttpRequest, **parts: Any) -> HttpResponseBase:
        if user := user_of(request):
            return view(request, user, **parts)
        return redirect_to_login(request.get_full_path())

    return private(guarded)


def client_of(request: HttpRequest) -> str:
    """The client's network. Only what our own proxies added to X-Forwarded-For is believed."""
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    hops = [*filter(None, map(str.strip, forwarded)), request.META.get("REMOTE_ADDR", "")]
    nearest = hops[max(0, len(hops) - 1 - settings.REGISTRY_PROXIES)]
    try:
        address = ipaddress.ip_address(nearest)
    except ValueError:
        return "unknown"
    if isinstance(address, ipaddress.IPv6Address):
        # One subscriber has a whole /64.
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return str(address)
