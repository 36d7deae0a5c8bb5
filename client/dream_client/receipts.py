"""Fetch, check, upgrade and keep receipts."""

from dataclasses import dataclass, replace
from pathlib import Path

from dream_client import ots
from dream_client.anchors import Calendars
from dream_client.bitcoin import HeaderSource
from dream_client.files import write_private
from dream_client.notes import TreeHead, VerifierKey
from dream_client.receipt import Receipt
from dream_client.record import Malformed, Record
from dream_client.remote import Remote
from dream_client.seals import Seals
from dream_client.verify import Verification, verify_receipt
from dream_client.witness import Witness


@dataclass(frozen=True)
class Checked:
    # None if it is invalid.
    receipt: Receipt | None
    result: Verification

    @property
    def names_a_block(self) -> bool:
        return self.result.height is not None

    @property
    def is_anchored(self) -> bool:
        return self.receipt is not None and self.result.header is not None

    @property
    def worth(self) -> tuple[bool, bool, bool, bool]:
        """A promise is worth more than a block that cannot be checked, which may be a lie."""
        unchecked = any(s.status == "unchecked" and s.name != "text" for s in self.result.steps)
        stamped = self.receipt is not None and self.receipt.ots is not None
        return self.receipt is not None, self.is_anchored, not unchecked, stamped


@dataclass(frozen=True)
class Receipts:
    seals: Seals
    headers: HeaderSource
    key: VerifierKey | None = None

    def check(
        self, data: bytes, dream_id: str | None = None, held: Receipt | None = None
    ) -> Checked:
        """With `held`, it must be of the same entry, and inherits its body."""
        try:
            receipt = Receipt.parse(data)
            body_sha256 = Record.parse(receipt.entry).body_sha256.hex()
        except Malformed:
            return Checked(None, verify_receipt(data, self.headers, self.key))
        if receipt.body is None:
            receipt = replace(receipt, body=(held and held.body) or self.seals.body(body_sha256))
        result = verify_receipt(receipt, self.headers, self.key)
        if dream_id and receipt.id != dream_id:
            result.id = dream_id
            result.add("receipt", "invalid", f"The receipt is of {receipt.id}, not {dream_id}.")
        elif held and receipt.entry != held.entry:
            result.add("receipt", "invalid", "The receipt holds another entry than the one before.")
        return Checked(None if result.status == "invalid" else receipt, result)

    def fetch(
        self, remote: Remote, witness: Witness, dream_id: str, held: Receipt | None = None
    ) -> Checked:
        """Raises Unreachable, Refused or Fork."""
        checked = self.check(remote.receipt(dream_id), dream_id, held)
        if checked.receipt:
            witness.check_receipt(checked.receipt)
        return checked

    def from_calendars(self, checked: Checked, calendars: Calendars) -> Checked:
        """The same, or an anchored one."""
        receipt = checked.receipt
        if receipt is None or receipt.ots is None or checked.is_anchored:
            return checked
        try:
            stamp = ots.read_root_proof(receipt.ots, TreeHead.parse(receipt.checkpoint).root)
        except ots.CannotHash:
            return checked
        if not calendars.complete(stamp):
            return checked
        upgraded = self.check(replace(receipt, ots=ots.write_file(stamp)).to_bytes())
        return upgraded if upgraded.is_anchored else checked


def keep(path: Path, receipt: Receipt) -> None:
    data = receipt.to_bytes()
    if not path.exists() or path.read_bytes() != data:
        write_private(path, data)
