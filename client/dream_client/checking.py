"""Verify an id, a receipt or an `.ots` file, upgrading what is still pending."""

import re
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from opentimestamps.core.serialize import BytesSerializationContext
from opentimestamps.core.timestamp import DetachedTimestampFile

from dream_client import ots
from dream_client.anchors import Calendars, header_source
from dream_client.content import DREAM_ID_PATTERN
from dream_client.http import Unreachable
from dream_client.notes import VerifierKey
from dream_client.receipt import MAX_RECEIPT_BYTES
from dream_client.receipts import Checked, Receipts, keep
from dream_client.record import ID_PREFIXES, Record, sha256
from dream_client.remote import Refused
from dream_client.session import Session
from dream_client.settings import UsageError, normal_url
from dream_client.verify import Status, Step, Verification, verify_ots
from dream_client.witness import Fork

_ID = f"(?:{'|'.join(ID_PREFIXES.values())})[a-z2-7]{{13}}"


class Checker:
    def __init__(self, session: Session, headers: Path | None, key: VerifierKey | None) -> None:
        self._session = session
        self._headers = header_source(session.http, headers)
        self._may_fetch = headers is None
        self._receipts = Receipts(session.seals, self._headers, key)
        self._calendars = Calendars(session.http, session.settings.upgrade_hosts, self._headers)

    def verify(self, target: str | Path, file: Path | None) -> Verification:
        with ExitStack() as stack:
            text = stack.enter_context(_open(file)) if file else None
            if isinstance(target, str) and re.fullmatch(_ID, name := target.strip().lower()):
                return _with_file(self._of_id(name), text)
            path = Path(target)
            with _open(path) as opened:
                data = opened.read(MAX_RECEIPT_BYTES + 1)
            is_proof = path.suffix.lower() == ".ots"
            if not is_proof and not data.startswith(DetachedTimestampFile.HEADER_MAGIC):
                return _with_file(self._of_receipt(data, path), text)
            if self._receipts.key:
                raise UsageError("--key does not apply: an .ots file holds no signature")
            if text is None and is_proof and path.with_suffix("").is_file():
                text = stack.enter_context(_open(path.with_suffix("")))
            result = self._of_proof(data, path.name, text)
            if text is None and result.status != "invalid":
                raise UsageError(f"the file that {path} dates is not beside it; give --file")
            return result

    def _of_id(self, dream_id: str) -> Checked:
        session, url = self._session, self._session.settings.url
        path = session.home.find_receipt(url, dream_id)
        held = self._receipts.check(path.read_bytes(), dream_id) if path else None
        if held and (not held.receipt or (held.names_a_block and not self._may_fetch)):
            return held
        if held and path:
            ours = url is not None and path == session.home.receipt(url, dream_id)
            return self._upgrade(held, path, ask_registry=ours or self._is_ours(held), by_id=True)
        if not url:
            cause = "No receipt is kept for it, and DREAM_REGISTRY_URL names no registry to ask."
            return self._without_receipt(dream_id, "unchecked", cause)
        try:
            session.witness.check_latest()
            checked = self._receipts.fetch(session.remote, session.witness, dream_id)
        except Fork as fork:
            return self._without_receipt(dream_id, "invalid", str(fork))
        except (Unreachable, Refused) as error:
            if isinstance(error, Refused) and error.status == 404 and error.retry_after:
                return self._without_receipt(dream_id, "pending", "No checkpoint covers it yet.")
            return self._without_receipt(dream_id, "unchecked", f"There is no receipt: {error}")
        return self._upgrade(checked, session.home.receipt(url, dream_id), ask_registry=False)

    def _without_receipt(self, dream_id: str, status: Status, cause: str) -> Checked:
        result = Verification(self._headers.network, id=dream_id)
        result.add("receipt", status, cause)
        return Checked(None, result)

    def _of_receipt(self, data: bytes, path: Path) -> Checked:
        checked = self._receipts.check(data)
        if not checked.receipt or checked.is_anchored or not self._may_fetch:
            return checked
        kept = self._session.home.find_receipt(self._session.settings.url, checked.receipt.id)
        kept = kept if kept and kept.samefile(path) else None
        return self._upgrade(checked, kept, ask_registry=self._is_ours(checked))

    def _is_ours(self, checked: Checked) -> bool:
        """A receipt is anybody's file, so the address in it is never called on its word."""
        url = self._session.settings.url
        return bool(url and checked.receipt and normal_url(checked.receipt.registry) == url)

    def _upgrade(
        self, held: Checked, path: Path | None, *, ask_registry: bool, by_id: bool = False
    ) -> Checked:
        session, best, offered = self._session, held, None
        if held.receipt and ask_registry:
            try:
                if by_id:
                    session.witness.check_latest()
                if not held.is_anchored:
                    offered = self._receipts.fetch(
                        session.remote, session.witness, held.receipt.id, held.receipt
                    )
            except Fork as fork:
                held.result.add("log", "invalid", str(fork))
                return held
            except (Unreachable, Refused) as error:
                session.notify(f"Going on without the registry: {error}")
        if offered and not offered.receipt:
            session.notify(f"The registry's new receipt is ignored. {offered.result.reason}")
        elif offered and offered.worth >= held.worth:
            best = offered
        if self._may_fetch:
            best = self._receipts.from_calendars(best, self._calendars)
        if path and best.receipt:
            keep(path, best.receipt)
        # A block whose header is lacking is not kept, but it is what there is to say.
        if offered and offered.receipt and offered.names_a_block and not best.names_a_block:
            return offered
        return best

    def _of_proof(self, data: bytes, name: str, text: IO[bytes] | None) -> Verification:
        result = verify_ots(data, text, self._headers)
        if not self._may_fetch or text is None or result.status != "pending":
            return result
        for upgrade in (self._proof_from_registry, self._proof_from_calendars):
            if (upgraded := upgrade(data, name)) and text.seekable():
                text.seek(0)
                if (better := verify_ots(upgraded, text, self._headers)).status == "valid":
                    return better
        return result

    def _proof_from_registry(self, data: bytes, name: str) -> bytes | None:
        if self._session.settings.url and re.fullmatch(rf"{DREAM_ID_PATTERN}\.json\.ots", name):
            with suppress(Unreachable, Refused):
                return self._session.remote.file(f"/dreams/{name}")
        return None

    def _proof_from_calendars(self, data: bytes, name: str) -> bytes | None:
        proof = ots.read_file(data)
        if not self._calendars.complete(proof.timestamp):
            return None
        writer = BytesSerializationContext()
        proof.serialize(writer)
        return bytes(writer.getbytes())


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror})") from None


def _with_file(checked: Checked, text: IO[bytes] | None) -> Verification:
    """A file given with a receipt must be the body that the entry records."""
    result = checked.result
    if text is None or checked.receipt is None:
        return result
    if sha256(text.read(MAX_RECEIPT_BYTES)) == Record.parse(checked.receipt.entry).body_sha256:
        found = Step("text", "valid", "The file has the hash that the entry records.")
        result.steps = [found if step.name == "text" else step for step in result.steps]
    else:
        result.add("text", "invalid", "The file does not have the hash that the entry records.")
    return result
