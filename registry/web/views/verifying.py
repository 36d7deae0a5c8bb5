"""/verify/: the client's own checks, run by the registry and told in plain words."""

import re
from datetime import timedelta
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods
from opentimestamps.core.timestamp import DetachedTimestampFile

from accounts.limits import spend
from common.errors import Refusal
from dream_client import ots
from dream_client.bitcoin import Header, HeaderUnavailable, TooFewConfirmations
from dream_client.content import DREAM_ID_PATTERN, MAX_REQUEST_BYTES
from dream_client.receipt import MAX_RECEIPT_BYTES, Receipt
from dream_client.verify import Verification, verify_ots, verify_receipt
from dreams.filters import find_dream
from timestamps.headers import CheckedHeaders, header_source
from timestamps.models import Checkpoint
from timestamps.proofs import receipt_for

_EXPLORER_SECONDS = 4
_LOOKUPS_A_MINUTE = 30


class _Explorers:
    """Visitors' proofs must not make us flood the explorers."""

    def __init__(self) -> None:
        self._source = header_source(_EXPLORER_SECONDS)
        self.network = self._source.network

    def header(self, height: int) -> Header:
        try:
            spend("verify page", 1, _LOOKUPS_A_MINUTE, timedelta(minutes=1), "limit")
        except Refusal:
            raise HeaderUnavailable("this page is busy; try again in a minute") from None
        try:
            return self._source.header(height)
        except TooFewConfirmations:
            raise
        except HeaderUnavailable:
            # The cause names the explorers' addresses, which may hold the operator's passwords.
            raise HeaderUnavailable("this registry's explorers gave no agreed header") from None


# It changes nothing, and works from a plain `curl -F`.
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def verify(request: HttpRequest) -> HttpResponse:
    length = request.META.get("CONTENT_LENGTH") or "0"
    context: dict[str, Any] = {}
    status = 200
    try:
        if not length.isdecimal() or int(length) > MAX_REQUEST_BYTES:
            raise Refusal(413, f"Files may have {MAX_REQUEST_BYTES // 2**20} MiB in all here.")
        context["asked"] = request.POST.get("id") or request.GET.get("id", "")
        if files := [file for _, listed in request.FILES.lists() for file in listed]:
            context |= _check_files(files)
        elif context["asked"]:
            context |= _check_id(context["asked"])
        elif request.method == "POST":
            raise Refusal(400, "Give a dream's id, or choose files.")
    except Refusal as error:
        context["error"], status = str(error), error.status
    return render(request, "verify.html", context, status=status)


def _check_id(text: str) -> dict[str, Any]:
    named = re.search(DREAM_ID_PATTERN, text.lower())
    if not named or not (dream := find_dream(named[0])):
        raise Refusal(404, "This registry has no dream with that id.")
    if receipt := receipt_for(dream.entry):
        return {"dream": dream, "result": verify_receipt(receipt, CheckedHeaders())}
    result = Verification(CheckedHeaders().network, id=dream.public_id)
    result.add("root", "pending", "The dream is received, and no checkpoint covers it yet.")
    return {"dream": dream, "result": result}


def _is_proof(file: "UploadedFile[bytes]") -> bool:
    start = file.read(len(DetachedTimestampFile.HEADER_MAGIC))
    file.seek(0)
    return bool(start == DetachedTimestampFile.HEADER_MAGIC)


def _check_files(files: "list[UploadedFile[bytes]]") -> dict[str, Any]:
    headers = CheckedHeaders(_Explorers())
    proofs = [file for file in files if (file.name or "").lower().endswith(".ots")]
    proofs = proofs or [file for file in files if _is_proof(file)]
    if len(proofs) == 1 and len(files) <= 2:
        target = next((file for file in files if file is not proofs[0]), None)
        proof = proofs[0].read(ots.MAX_PROOF_BYTES + 1)
        return {"result": verify_ots(proof, target.file if target else None, headers)}
    if len(files) > 1:
        raise Refusal(400, "Choose one receipt, or one file together with its .ots proof.")
    data = files[0].read(MAX_RECEIPT_BYTES + 1)
    if b"dream-receipt" not in data.replace(b"\0", b""):
        raise Refusal(400, "That is no receipt. If it is a dream's text, add its .ots proof.")
    result = verify_receipt(data, headers)
    if result.status == "invalid":
        return {"result": result}
    ours = Checkpoint.objects.filter(note=Receipt.parse(data).checkpoint).exists()
    return {"result": result, "foreign": not ours, "dream": ours and find_dream(result.id or "")}
