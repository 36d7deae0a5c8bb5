"""Every error of the API is an RFC 9457 problem document."""

import logging
from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import Any

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from pydantic import BaseModel

from common.errors import Refusal
from dream_client.content import MAX_REQUEST_BYTES

MEDIA_TYPE = "application/problem+json"
_MOST_ERRORS = 20
# A client that is still sending would see a broken connection and not our answer.
_MOST_BYTES_DRAINED = 8 * MAX_REQUEST_BYTES
logger = logging.getLogger(__name__)


class FieldError(BaseModel):
    field: str
    message: str


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[FieldError] = []


def problem(
    status: int, detail: str, errors: Sequence[FieldError] = (), retry_after: int = 0
) -> HttpResponse:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=[*errors])
    response = JsonResponse(body.model_dump(), status=status, content_type=MEDIA_TYPE)
    if retry_after:
        response["Retry-After"] = retry_after
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def _refused(request: HttpRequest, error: Any) -> HttpResponse:
    errors = [FieldError(field=error.field, message=error.detail)] if error.field else []
    return problem(error.status, str(error), errors, error.retry_after)


def _field_name(location: Sequence[object]) -> str:
    # Less ninja's names for our arguments, and the tag that tells an open dream from a sealed one.
    ours = 2 if location[0] == "body" or location[1:2] in (("filters",), ("paging",)) else 1
    parts = [str(part)[:100] for part in location[ours:] if part not in ("(open)", "(sealed)")]
    return ".".join(parts).encode(errors="replace").decode() or str(location[0])


def _invalid(request: HttpRequest, error: Any) -> HttpResponse:
    errors = [
        FieldError(
            field=_field_name(tuple(fault["loc"])),
            message="is not a field that the registry knows"
            if fault["type"] == "extra_forbidden"
            else fault["msg"].removeprefix("Value error, "),
        )
        for fault in error.errors[:_MOST_ERRORS]
    ]
    return problem(422, "; ".join(f"{one.field}: {one.message}" for one in errors), errors)


def _http_error(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error.__cause__, Refusal):
        return _refused(request, error.__cause__)
    return problem(error.status_code, str(error))


def _unauthenticated(request: HttpRequest, error: Any) -> HttpResponse:
    sent = "Authorization" in request.headers
    cause = "the token is unknown or revoked" if sent else "send a token: Bearer dream_..."
    return _refused(request, Refusal(401, cause, "Authorization"))


def _database_down(request: HttpRequest, error: Any) -> HttpResponse:
    logger.error("the database failed: %s", error)
    return problem(503, "The database is not available. It is safe to try again.", retry_after=5)


def handle_errors(api: NinjaAPI) -> None:
    api.add_exception_handler(Refusal, _refused)
    api.add_exception_handler(ValidationError, _invalid)
    api.add_exception_handler(HttpError, _http_error)
    api.add_exception_handler(AuthenticationError, _unauthenticated)
    api.add_exception_handler(OperationalError, _database_down)


class ProblemMiddleware:
    """For what never reaches a route: a body past the limit, a wrong path or method, a crash."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not request.path.startswith("/api/"):
            return self._get_response(request)
        length = request.META.get("CONTENT_LENGTH") or ""
        if length.isdecimal() and int(length) > MAX_REQUEST_BYTES:
            while int(length) <= _MOST_BYTES_DRAINED and request.read(2**20):
                pass
            return problem(413, f"The body is past the limit of {MAX_REQUEST_BYTES:,} bytes.")
        if "chunked" in request.headers.get("Transfer-Encoding", "").lower():
            return problem(411, "Send the body with a Content-Length.")
        response = self._get_response(request)
        if response.status_code < 400 or response.get("Content-Type") == MEDIA_TYPE:
            return response
        replaced = problem(response.status_code, f"{HTTPStatus(response.status_code).description}.")
        if "Allow" in response:
            replaced["Allow"] = response["Allow"]
        return replaced
