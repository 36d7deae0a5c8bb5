"""One line for each request. It stands in for the web server's, which would quote secret links."""

import logging
import time
from collections.abc import Callable

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from registry.logs.masking import MASK
from registry.web.account.access import client_of

logger = logging.getLogger("registry.requests")


def _shown_path(request: HttpRequest) -> str:
    """Never the query. A path that no view took may be a secret link that was cut or mistyped."""
    if request.resolver_match is None:
        first, _, rest = request.path[1:].partition("/")
        return f"/{first[:20]}/{MASK if rest else ''}"
    token = request.resolver_match.kwargs.get("token")
    return request.path.replace(token, MASK) if token else request.path


class RequestLogMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        started = time.monotonic()
        response = self._get_response(request)
        healthy = request.path == "/healthz" and response.status_code == 200
        if logger.isEnabledFor(logging.INFO) and not healthy:
            facts = {
                "method": request.method,
                "path": _shown_path(request),
                "status": response.status_code,
                "ms": round(1000 * (time.monotonic() - started)),
                "client": client_of(request),
                "scheme": request.scheme,
            }
            logger.info("request", extra=facts)
        return response
