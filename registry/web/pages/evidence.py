"""One archive with all that is needed to check a verdict when the registry is gone."""

import io
import zipfile
from collections.abc import Iterator

from django.conf import settings
from django.template.loader import render_to_string

from dream_client import ots
from dream_client.record import body_content
from matching.standing import Standing
from registry.web.context import absolute
from timestamps.log import body_of
from timestamps.models import Entry
from timestamps.proofs import receipt_for


def evidence_archive(standing: Standing, folder: str) -> bytes:
    """The verdict must be a logged one. Texts come from the log, so a redaction holds here too."""
    verdict, dream = standing.verdict, standing.pair.dream
    assert verdict and verdict.entry
    entries = {"dream": dream.entry, "verdict": verdict.entry, "protocol": verdict.protocol.entry}
    earlier = standing.pair.history.filter(entry__isnull=False).exclude(pk=verdict.pk)
    for old in earlier.select_related("entry").order_by("pk"):
        assert old.entry
        entries[f"superseded/{old.entry.public_id}"] = old.entry
    files = {path: data for name, entry in entries.items() for path, data in _files_of(name, entry)}
    if "verdict.json" in files:
        work = body_content(files["verdict.json"])["work"]
        files["abstract.txt"] = f"{work['title']}\n\n{work['abstract']}\n".encode()
    context = {
        "standing": standing,
        "url": absolute(standing.path),
        "files": files,
        "unsigned": [name for name in entries if f"{name}.receipt.json" not in files],
        "removed": [name for name in entries if f"{name}.json" not in files],
        "is_demo": settings.REGISTRY_DEMO,
        "is_regtest": settings.BITCOIN_NETWORK == "regtest",
    }
    files = {"README.txt": render_to_string("dreams/evidence.txt", context).encode(), **files}
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as written:
        for path, data in files.items():
            member = zipfile.ZipInfo(f"{folder}/{path}", verdict.made_at.timetuple()[:6])
            member.external_attr = 0o644 << 16
            written.writestr(member, data, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _files_of(name: str, entry: Entry) -> Iterator[tuple[str, bytes]]:
    receipt = receipt_for(entry)
    body = receipt.body if receipt else body_of(entry.seq)
    if body:
        yield f"{name}.json", body
    if receipt:
        yield f"{name}.receipt.json", receipt.to_bytes()
    if receipt and body and (proof := ots.body_proof(receipt)):
        yield f"{name}.json.ots", proof
