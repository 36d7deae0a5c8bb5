"""An account's dreams with their proofs and hits. Kept receipts are upgraded on the way."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import BaseModel

from dream_client.account import Account, sign_in_if_up, token_folder
from dream_client.anchors import Calendars, header_source
from dream_client.collecting import Collector
from dream_client.errors import ClientError
from dream_client.http import Unreachable
from dream_client.ledger import Ledger, open_ledger
from dream_client.offer import heading
from dream_client.outbox import parked
from dream_client.receipts import Checked, Receipts, keep
from dream_client.record import format_time
from dream_client.remote import Refused
from dream_client.replies import DreamPage, DreamReply, TimestampClaim, Verdict
from dream_client.session import Session
from dream_client.verify import Status


class OwnDream(BaseModel):
    id: str
    url: str
    title: str
    sealed: bool
    withdrawn: bool = False
    redacted: bool = False
    # The registry's word, if it answered; `proof` is what the kept receipt shows.
    timestamp: TimestampClaim | None = None
    proof: Status | None = None
    proven_time: str | None = None
    receipt: str | None = None
    hits: list[Verdict] = []


class Overview(BaseModel):
    registry: str
    registrant: str
    network: str
    # If false, the dreams are those pushed from this home, as they were then.
    reachable: bool
    dreams: list[OwnDream]
    pending_runs: int
    problems: list[str]


def overview(session: Session) -> Overview:
    headers = header_source(session.http)
    account, outage = sign_in_if_up(session)
    if account is None:
        raise outage or ClientError("the account is not known")
    receipts, problems = Receipts(session.seals, headers), list[str]()
    with account.locked(), open_ledger(account.ledger, write=True) as ledger:
        listed: list[DreamReply] = []
        try:
            if not outage:
                Collector(session, account, ledger, receipts, problems).collect(wait=0)
                listed = list(_listed(session, account))[::-1]
        except (Unreachable, Refused) as error:
            outage = error
        if outage:
            session.notify(f"Going on without the registry: {outage}")
        dreams = _own_dreams(session, ledger, listed)
        if not outage:
            lost = (dream.id for dream in dreams if dream.timestamp is None)
            problems += (f"The registry no longer lists {dream_id}." for dream_id in lost)
        calendars = Calendars(session.http, session.settings.upgrade_hosts, headers)
        _Prover(session, ledger, receipts, calendars, problems).prove(dreams)
        waiting = sum(len(offer.nights) for _, offer in parked(token_folder(session)))
        return Overview(
            registry=session.remote.url,
            registrant=account.registrant,
            network=headers.network,
            reachable=not outage,
            dreams=dreams,
            pending_runs=len(ledger.requests()) + waiting,
            problems=problems,
        )


def _listed(session: Session, account: Account) -> Iterator[DreamReply]:
    first = f"dreams?registrant={account.registrant}&limit=100"
    cursor: int | None = None
    while True:
        page = session.remote.get(first + (f"&cursor={cursor}" if cursor else ""), DreamPage)
        yield from page.items
        # Only the cursor is taken from `next`, and it must fall, so the walk stays here and ends.
        found = re.search(r"[?&]cursor=([0-9]{1,19})", page.next or "")
        if not found or not page.items or not 0 < int(found[1]) < (cursor or 2**63):
            return
        cursor = int(found[1])


def _own_dreams(session: Session, ledger: Ledger, listed: list[DreamReply]) -> list[OwnDream]:
    def own(dream_id: str, title: str, sealed: bool) -> OwnDream:
        url = f"{session.remote.url}/dreams/{dream_id}/"
        return OwnDream(id=dream_id, url=url, title=title, sealed=sealed)

    pushed = {i.id: own(i.id, heading(i.content), i.sealed) for i in ledger.items() if i.id}
    dreams = []
    for reply in listed:
        dream = pushed.pop(reply.id, None) or own(reply.id, heading(dict(reply)), reply.sealed)
        dream.sealed, dream.timestamp = reply.sealed, reply.timestamp
        dream.withdrawn, dream.redacted = reply.withdrawn, reply.redacted
        dream.hits = [verdict for verdict in reply.verdicts if verdict.hit]
        dreams.append(dream)
    return [*dreams, *pushed.values()]


@dataclass
class _Prover:
    session: Session
    ledger: Ledger
    receipts: Receipts
    calendars: Calendars
    problems: list[str]
    _registry_is_up: bool = field(default=True, init=False)

    def prove(self, dreams: list[OwnDream]) -> None:
        network = self.receipts.headers.network
        # Otherwise every status would ask the explorers about every block again.
        proven = self.ledger.proven_times(network)
        unsettled = {item.id for item in self.ledger.items("accepted")}
        for dream in dreams:
            path = self.session.home.receipt(self.session.remote.url, dream.id)
            if dream.id in proven and path.exists():
                dream.proof, dream.proven_time, dream.receipt = "valid", proven[dream.id], str(path)
                continue
            held = self.receipts.check(path.read_bytes(), dream.id) if path.exists() else None
            if dream.id in unsettled or not (best := self._upgraded(dream, held)):
                continue
            dream.proof = best.result.status
            if best.receipt is None:
                self.problems.append(f"The receipt of {dream.id} is invalid. {best.result.reason}")
                continue
            keep(path, best.receipt)
            dream.receipt = str(path)
            if best.result.proven_time:
                dream.proven_time = format_time(best.result.proven_time)
                with self.ledger.change():
                    self.ledger.save_proven(dream.id, network, dream.proven_time)

    def _upgraded(self, dream: OwnDream, held: Checked | None) -> Checked | None:
        best, claim = held, dream.timestamp.status if dream.timestamp else None
        if self._registry_is_up and _has_more(claim, held):
            remote, witness = self.session.remote, self.session.witness
            try:
                with suppress(Refused):
                    offered = self.receipts.fetch(
                        remote, witness, dream.id, held.receipt if held else None
                    )
                    best = offered if held is None or offered.worth >= held.worth else held
                    if held and not offered.receipt:
                        reason = offered.result.reason
                        self.problems.append(f"A new receipt of {dream.id} is invalid. {reason}")
            except Unreachable as error:
                self.session.notify(f"Going on without the registry: {error}")
                self._registry_is_up = False
        return self.receipts.from_calendars(best, self.calendars) if best else None


def _has_more(claim: str | None, held: Checked | None) -> bool:
    if held is None or held.receipt is None:
        return claim not in (None, "received")
    if claim == "pending":
        return held.receipt.ots is None
    return claim == "anchored" and not held.is_anchored
