"""Keep public pages for anonymous readers, for as long as nothing that they could show changes."""

import hashlib
import re
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings
from django.contrib.messages.storage.cookie import CookieStorage
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import ResolverMatch
from django.utils.cache import get_conditional_response

from matching.catalogue.changes import version

# These depend on nothing but their address and the watched tables.
_PUBLIC = re.compile(
    r"/$|/dreams/(drm[^/]+/?)?$|/(hits|papers|runs|registrants|stats)/|/sitemap"
    r"|/log/\w+\.receipt\.json|/api/v1/(dreams|runs|hits|stats)"
)
MOST_BYTES = 32 * 2**20
# What a page says of today's date, or of a model that is still loading, is in no table.
MOST_SECONDS = 60
_BYTES_AROUND_A_PAGE = 4096

_Key = tuple[str, ...]


@dataclass(frozen=True)
class _Page:
    content: bytes
    headers: dict[str, str]
    route: ResolverMatch | None
    size: int
    expires: float


class Shelf:
    """The pages of one version of the database. The least recently read go first."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pages: OrderedDict[_Key, _Page] = OrderedDict()
        self._version = ""
        self._bytes = 0

    def take(self, version: str, key: _Key) -> _Page | None:
        with self._lock:
            if version != self._version:
                self._pages, self._version, self._bytes = OrderedDict(), version, 0
            if (page := self._pages.get(key)) is None or page.expires < time.monotonic():
                return None
            self._pages.move_to_end(key)
            return page

    def put(self, version: str, key: _Key, page: _Page) -> None:
        with self._lock:
            if version != self._version or page.size > MOST_BYTES // 8:
                return
            if replaced := self._pages.pop(key, None):
                self._bytes -= replaced.size
            self._pages[key] = page
            self._bytes += page.size
            while self._bytes > MOST_BYTES:
                self._bytes -= self._pages.popitem(last=False)[1].size


class PageCacheMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response
        self._shelf = Shelf()

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        # The version is read first, so no page is older than the version that it is kept under.
        if not _is_public(request) or not (current := _version()):
            return self._get_response(request)
        meta, query = request.META, request.META.get("QUERY_STRING", "")
        key = (request.scheme or "", meta.get("HTTP_HOST", ""), request.path, query)
        if page := self._shelf.take(current, key):
            request.resolver_match = page.route
            response = HttpResponse(page.content, headers=page.headers)
        else:
            made = self._get_response(request)
            if not isinstance(made, HttpResponse) or not _may_keep(made):
                return made
            response = made
            self._shelf.put(current, key, _page_of(request, key, response))
        if "HTTP_IF_NONE_MATCH" not in meta:
            return response
        return get_conditional_response(request, response["ETag"], None, response) or response


def _is_public(request: HttpRequest) -> bool:
    return (
        request.method == "GET"
        and _PUBLIC.match(request.path) is not None
        and "HTTP_AUTHORIZATION" not in request.META
        and settings.SESSION_COOKIE_NAME not in request.COOKIES
        and CookieStorage.cookie_name not in request.COOKIES
        # An open transaction sees rows that may never be committed.
        and not connection.in_atomic_block
    )


def _version() -> str:
    try:
        return version()
    except Error:
        # The view reports a database that is down, in the form that its caller expects.
        return ""


def _may_keep(response: HttpResponse) -> bool:
    private = re.search("private|no-store", response.get("Cache-Control", ""))
    varies = response.get("Vary", "Cookie") != "Cookie"
    return response.status_code == 200 and not (response.cookies or private or varies)


def _page_of(request: HttpRequest, key: _Key, response: HttpResponse) -> _Page:
    content = response.content
    # Of the content, so that a browser's copy outlasts changes to other pages.
    response.setdefault("ETag", f'"{hashlib.blake2b(content, digest_size=16).hexdigest()}"')
    response.setdefault("Cache-Control", "no-cache")
    size = len(content) + sum(map(len, key)) + _BYTES_AROUND_A_PAGE
    expires = time.monotonic() + MOST_SECONDS
    return _Page(content, dict(response.headers), request.resolver_match, size, expires)
