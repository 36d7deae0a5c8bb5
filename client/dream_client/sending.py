"""Send what the ledger owes. A request leaves the ledger only once its answer is on disk."""

import json
import re
import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path

from dream_client.files import write_private
from dream_client.http import Unreachable
from dream_client.ledger import Item, Ledger, Request
from dream_client.offer import heading
from dream_client.outbox import payload_of, plain_request
from dream_client.record import sha256
from dream_client.remote import Refused, Remote
from dream_client.replies import DreamLink, RunReply

# The registry has read the request, stored none of it, and would say the same again.
_PERMANENT = (400, 409, 410, 413, 422)


@dataclass(frozen=True)
class Pushed:
    id: str
    url: str
    title: str
    sealed: bool


@dataclass
class PushReport:
    # What the registry accepted this time, also of earlier pushes.
    dreams: list[Pushed] = field(default_factory=list)
    runs: int = 0
    ratings: int = 0
    sent_before: int = 0
    held_back: list[str] = field(default_factory=list)
    declined_before: int = 0
    receipts: int = 0
    awaiting_receipt: int = 0
    # Runs that are on disk, for the next push to send.
    pending_runs: int = 0
    problems: list[str] = field(default_factory=list)


class Sender:
    def __init__(self, remote: Remote, ledger: Ledger, folder: Path, report: PushReport) -> None:
        self._remote = remote
        self._ledger = ledger
        self._refused = folder / "refused"
        self._report = report

    def send_runs(self) -> None:
        """Raises Unreachable or Refused where nothing more can be sent for now."""
        waiting = self._ledger.requests()[::-1]
        while waiting:
            request = waiting.pop()
            items = self._ledger.members(request)
            try:
                self._post(request, items)
            except Refused as refusal:
                if refusal.status in _PERMANENT:
                    with self._ledger.change():
                        waiting += self._mend(request, items, refusal)[::-1]
                elif refusal.status == 429 and "quota" in refusal.detail:
                    # A smaller run behind it may still fit.
                    if str(refusal) not in self._report.problems:
                        self._report.problems.append(str(refusal))
                else:
                    raise

    def _post(self, request: Request, items: list[Item]) -> None:
        url = self._remote.url
        run = self._remote.post("runs", payload_of(request.details, items), RunReply, request.key)
        if len(run.dreams) != len(items):
            raise Unreachable(f"{url} answered for {len(run.dreams)} dreams, not {len(items)}")
        with self._ledger.change():
            for item, link in zip(items, run.dreams, strict=True):
                item.state, item.run = "accepted", run.id
                item.id, item.body_sha256 = link.id, link.body_sha256
                self._ledger.save(item)
            self._ledger.remove(request)
        self._report.runs += 1
        self._report.dreams += (
            Pushed(link.id, f"{url}/dreams/{link.id}/", heading(item.content), item.sealed)
            for item, link in zip(items, run.dreams, strict=True)
        )

    def _mend(self, request: Request, items: list[Item], refusal: Refused) -> list[Request]:
        """Replace a refused request with those that may pass. Each has less in it than before."""
        key_taken = "Idempotency-Key" in refusal.faults
        blamed = (re.match(r"dreams\.([0-9]{1,4})\b", name) for name in refusal.faults)
        places = {int(found[1]) for found in blamed if found} & set(range(len(items)))
        half = len(items) // 2

        def with_only(kept: list[Item]) -> list[Request]:
            if request.night:
                return [replace(request, names=[item.name for item in kept])]
            return [plain_request(request.details, kept)] if kept else []

        if key_taken and request.night:
            # This night's counts are there already: from another machine, or a home since lost.
            successors = [plain_request(request.details, items)] if items else []
        elif key_taken and request.key.startswith("dreams-"):
            successors = [replace(request, key=f"again-{secrets.token_hex(16)}")]
        elif places:
            for at in sorted(places):
                causes = (f"{name}: {why}" for name, why in refusal.faults.items())
                own = [cause for cause in causes if re.match(rf"dreams\.{at}\b", cause)]
                self._set_aside([items[at]], "; ".join(own) or refusal.detail)
            successors = with_only([item for at, item in enumerate(items) if at not in places])
        elif half and (refusal.status == 413 or "dreams" in refusal.faults):
            successors = [*with_only(items[:half]), plain_request(request.details, items[half:])]
        else:
            self._set_aside(items, str(refusal))
            successors = []
        self._ledger.remove(request, counted=key_taken)
        for successor in successors:
            self._ledger.queue(successor)
        return successors

    def _set_aside(self, items: list[Item], cause: str) -> None:
        """The dreams count as unsent again, and are saved in case their source is overwritten."""
        if not items:
            self._report.problems.append(f"A run's counts were refused: {cause}")
            return
        dreams = [{**item.content, "seal": item.sealed} for item in items]
        text = json.dumps({"dreams": dreams, **items[0].run_labels}, indent=1, ensure_ascii=False)
        path = self._refused / f"{sha256(text.encode()).hex()[:16]}.json"
        write_private(path, text.encode())
        for item in items:
            self._ledger.forget(item)
        what = f'"{heading(items[0].content)}"' if len(items) == 1 else f"{len(items)} dreams"
        self._report.problems.append(f"Refused: {what} ({cause}). Mend and push {path}")

    def send_ratings(self) -> None:
        for item in self._ledger.unrated():
            if not item.id or not item.rating:
                continue
            try:
                self._remote.post(f"dreams/{item.id}/rating", item.rating, DreamLink)
                self._report.ratings += 1
            except Refused as refusal:
                if refusal.status not in (*_PERMANENT, 404):
                    raise
                # 410: it was redacted, and there is nothing left to rate.
                if refusal.status != 410:
                    self._report.problems.append(f"The rating of {item.id} was refused: {refusal}")
            item.rating_sent = True
            with self._ledger.change():
                self._ledger.save(item)
