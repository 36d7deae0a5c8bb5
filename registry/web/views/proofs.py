"""The files that a verifier needs: bodies, proofs, receipts, checkpoints and the key."""

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from dream_client.notes import to_base64
from registry.web.api.problems import problem
from registry.web.pages.lookup import dream_or_404
from timestamps import keys, tree
from timestamps.log import body_of
from timestamps.models import Entry
from timestamps.proofs import ots_for, receipt_for
from timestamps.signing import latest_checkpoint, signed_size

_TEXT = "text/plain; charset=utf-8"


def _file(data: bytes | str, content_type: str, download_as: str = "") -> HttpResponse:
    # Proofs improve and bodies can be redacted, so no cache may answer without asking.
    response = HttpResponse(data, content_type=content_type, headers={"Cache-Control": "no-cache"})
    if download_as:
        response["Content-Disposition"] = f'attachment; filename="{download_as}"'
    return response


def _dream_entry(id: str) -> Entry:
    try:
        return Entry.objects.get(public_id=id.lower(), kind="dream")
    except Entry.DoesNotExist:
        raise Http404("There is no such dream.") from None


@require_safe
def body(request: HttpRequest, id: str) -> HttpResponse:
    dream = dream_or_404(id)
    if data := body_of(dream.seq):
        return _file(data, "application/json")
    if dream.redacted_at:
        return problem(410, "This dream's text was removed by the operator.")
    return problem(404, "This dream is sealed: the registry holds only its hash.")


@require_safe
def timestamp(request: HttpRequest, id: str) -> HttpResponse:
    entry = _dream_entry(id)
    if proof := ots_for(entry):
        return _file(proof, "application/vnd.opentimestamps.v1", f"{entry.public_id}.json.ots")
    return problem(404, "This dream has not been stamped yet.", retry_after=60)


def _receipt(entry: Entry) -> HttpResponse:
    if found := receipt_for(entry):
        return _file(found.to_bytes(), "application/json")
    return problem(404, "No checkpoint covers this entry yet.", retry_after=5)


@require_safe
def receipt(request: HttpRequest, id: str) -> HttpResponse:
    return _receipt(_dream_entry(id))


@require_safe
def entry_receipt(request: HttpRequest, id: str) -> HttpResponse:
    """For an entry of any kind, such as a verdict or a protocol."""
    if entry := Entry.objects.filter(public_id=id).first():
        return _receipt(entry)
    raise Http404("The log has no such entry.")


@require_safe
def checkpoint(request: HttpRequest) -> HttpResponse:
    latest = latest_checkpoint()
    return _file(latest.note if latest else keys.identity().empty_checkpoint, _TEXT)


@require_safe
def key(request: HttpRequest) -> HttpResponse:
    return _file(f"{keys.identity().key}\n", _TEXT)


@require_safe
def consistency(request: HttpRequest) -> HttpResponse:
    size = signed_size()
    sizes = [request.GET.get("from", ""), request.GET.get("to", str(size))]
    if not all(text.isascii() and text.isdecimal() and len(text) < 19 for text in sizes):
        return problem(400, "from and to must be tree sizes, as whole numbers.")
    old, new = map(int, sizes)
    if not 0 < old <= new <= size:
        return problem(400, f"A proof needs 0 < from <= to <= {size}, the size of the log.")
    proof = [to_base64(step) for step in tree.consistency_proof(old, new)]
    return JsonResponse({"from": old, "to": new, "proof": proof})
