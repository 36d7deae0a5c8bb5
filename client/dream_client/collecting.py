"""Collect the receipts of accepted dreams. A dream is done only once its own is held."""

import time
from dataclasses import dataclass

from dream_client.account import Account
from dream_client.ledger import Item, Ledger
from dream_client.offer import name_of
from dream_client.outbox import plain_request
from dream_client.receipt import Receipt
from dream_client.receipts import Receipts, keep
from dream_client.record import Record, body_content
from dream_client.remote import Refused
from dream_client.replies import DreamReply
from dream_client.session import Session

_POLL_SECONDS = 0.5
# A receipt on disk is simply fetched again, so a crash between two commits loses nothing.
_BATCH = 200


@dataclass
class Collector:
    session: Session
    account: Account
    ledger: Ledger
    receipts: Receipts
    problems: list[str]

    def collect(self, wait: float) -> None:
        """Waits up to `wait` seconds in all for a checkpoint. Raises Unreachable, Refused, Fork."""
        deadline, items = time.monotonic() + wait, self.ledger.items("accepted")
        for start in range(0, len(items), _BATCH):
            with self.ledger.change():
                for item in items[start : start + _BATCH]:
                    while not self._settle(item):
                        if time.monotonic() >= deadline:
                            return
                        time.sleep(_POLL_SECONDS)

    def _settle(self, item: Item) -> bool:
        """False if no checkpoint covers it yet."""
        session, dream_id = self.session, str(item.id)
        try:
            checked = self.receipts.fetch(session.remote, session.witness, dream_id)
        except Refused as refusal:
            if refusal.status != 404:
                raise
            if not refusal.retry_after:
                self._queue_if_lost(item)
            return not refusal.retry_after
        fault = self._mismatch(item, checked.receipt) if checked.receipt else checked.result.reason
        if fault or not checked.receipt:
            self.problems.append(f"The receipt of {dream_id} is not accepted. {fault}")
            return True
        keep(session.home.receipt(session.remote.url, dream_id), checked.receipt)
        item.state = "done"
        self.ledger.save(item)
        return True

    def _mismatch(self, item: Item, receipt: Receipt) -> str | None:
        entry = Record.parse(receipt.entry)
        logged = entry.body_sha256.hex()
        if (entry.kind, entry.registrant) != ("dream", self.account.registrant):
            return "It is not of a dream of this account."
        if logged != item.body_sha256:
            return "It has another hash than the registry first gave."
        is_repeat = entry.facts.get("run") != item.run
        if item.sealed and not is_repeat and logged != item.payload["sealed"]["body_sha256"]:
            return "It has another hash than was sent."
        if receipt.body is None and item.sealed and entry.sealed:
            self.session.notify(
                f"{item.id} was sealed earlier, with a body that is not in "
                f"{self.session.seals.folder}. Only that body can reveal it."
            )
            return None
        if receipt.body is None:
            redacted = self.session.remote.get(f"dreams/{item.id}", DreamReply).redacted
            return None if redacted else "It holds no text."
        try:
            content = body_content(receipt.body)
            same = name_of(content) == item.name if is_repeat else content == item.content
        except (AttributeError, ValueError):
            same = False
        return None if same else "It holds another text than was sent."

    def _queue_if_lost(self, item: Item) -> None:
        """A registry restored from an older copy may lack a dream that it once accepted."""
        try:
            self.session.remote.get(f"dreams/{item.id}", DreamReply)
        except Refused as refusal:
            if refusal.status != 404 or "id" not in refusal.faults:
                raise
            self.problems.append(f"The registry has lost {item.id}. The next push sends it again.")
            item.state, item.id, item.rating_sent = "queued", None, False
            self.ledger.save(item)
            self.ledger.queue(plain_request(item.run_labels, [item]))
