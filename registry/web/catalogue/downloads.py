"""The daily bulk download."""

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from matching.catalogue import bulk


@require_safe
def about(request: HttpRequest) -> HttpResponse:
    return render(request, "catalogue/downloads.html", {"edition": bulk.current_edition()})


@require_safe
def download(request: HttpRequest, format: str) -> StreamingHttpResponse:
    edition = bulk.current_edition()
    name = f"dreams-{edition.begun_at:%Y-%m-%d}.{format}.gz"
    return StreamingHttpResponse(
        bulk.contents(edition, format) if request.method == "GET" else (),
        content_type="application/gzip",
        # A copy in a proxy would outlive a redaction.
        headers={
            "Content-Disposition": f'attachment; filename="{name}"',
            "Cache-Control": "no-store",
        },
    )
