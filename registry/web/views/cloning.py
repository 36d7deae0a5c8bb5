"""`git clone` over HTTP. Only fetching is offered, so nothing can be pushed."""

import zlib

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from timestamps import keys
from timestamps.serving import advertise_refs, is_ready, send_pack
from timestamps.signing import latest_checkpoint

_MAX_REQUEST_BYTES = 2**20
_NO_CACHE = {"Cache-Control": "no-cache"}


def _refusal(status: int, text: str) -> HttpResponse:
    """git shows plain text to its user."""
    return HttpResponse(f"{text}\n", status=status, content_type="text/plain; charset=utf-8")


@require_safe
def about(request: HttpRequest) -> HttpResponse:
    return render(request, "log.html", {"log": keys.identity(), "checkpoint": latest_checkpoint()})


@require_safe
def references(request: HttpRequest) -> HttpResponseBase:
    if request.GET.get("service") != "git-upload-pack":
        return _refusal(403, "This log is read-only, and needs git's smart protocol.")
    if not is_ready():
        return _refusal(503, "The log is being written. Try again in a moment.")
    content_type = "application/x-git-upload-pack-advertisement"
    return StreamingHttpResponse(advertise_refs(), content_type=content_type, headers=_NO_CACHE)


@csrf_exempt
@require_POST
def upload_pack(request: HttpRequest) -> HttpResponseBase:
    wants = request.body
    if request.headers.get("Content-Encoding") == "gzip":
        try:
            wants = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(
                wants, _MAX_REQUEST_BYTES + 1
            )
        except zlib.error:
            return _refusal(400, "The request is not gzip.")
    if len(wants) > _MAX_REQUEST_BYTES:
        return _refusal(413, "The request is too large.")
    content_type = "application/x-git-upload-pack-result"
    return StreamingHttpResponse(send_pack(wants), content_type=content_type, headers=_NO_CACHE)


@csrf_exempt
def receive_pack(request: HttpRequest) -> HttpResponse:
    return _refusal(403, "This log is read-only.")
