"""A push from start to end: offer, review, write down, send, collect receipts."""

from typing import Any

from dream_client import outbox, pending
from dream_client.account import Account, remembered_account, sign_in_if_up, token_folder
from dream_client.anchors import header_source
from dream_client.collecting import Collector
from dream_client.http import Unreachable
from dream_client.importers import Export
from dream_client.ledger import Ledger, open_ledger
from dream_client.offer import Offer, Review, find_new, names_of
from dream_client.receipts import Receipts
from dream_client.remote import Refused
from dream_client.sending import PushReport, Sender
from dream_client.session import Session
from dream_client.witness import Fork


def preview(
    session: Session, export: Export, review: Review, *, verdicts: bool, drop_pending: bool
) -> dict[str, Any]:
    """The same steps as a push, on a copy of the ledger that is thrown away."""
    account = remembered_account(session)
    with open_ledger(account.ledger if account else None) as ledger:
        _add_parked(session, ledger)
        if drop_pending:
            pending.forget_queued(ledger)
        offer = _reviewed(session, _offered(session, export, ledger), review)
        outbox.record(outbox.make_plan(offer, ledger, session.seals), ledger)
        return outbox.what_is_owed(ledger, verdicts=verdicts)


def push(
    session: Session, export: Export, review: Review, wait: float, *, drop_pending: bool
) -> PushReport:
    receipts = Receipts(session.seals, header_source(session.http))
    for night in export.nights:
        session.declines.add(name for dream in night.cut for name in names_of(dream))
    account, outage = sign_in_if_up(session)
    if drop_pending:
        pending.drop(session, account)
    # No lock yet: an owner who is slow to answer must not hold up cron.
    with open_ledger(account.ledger if account else None) as ledger:
        _add_parked(session, ledger)
        offered = _offered(session, export, ledger)
        try:
            offer = _reviewed(session, offered, review)
        finally:
            session.declines.add(name for dream in offered.declined for name in names_of(dream))
        report = PushReport(sent_before=offer.sent_before, held_back=offer.held_back)
        report.declined_before = offer.declined_before
        if outage:
            report.problems.append(str(outage))
        if account is None:
            if offer.nights:
                outbox.park(offer, token_folder(session), ledger, session.seals)
            report.pending_runs = len(ledger.requests()) + len(offer.nights)
            return report
    with account.locked(), open_ledger(account.ledger, write=True) as ledger:
        for path, earlier in outbox.parked(token_folder(session)):
            outbox.enqueue(earlier, ledger, session.seals)
            path.unlink()
        # Another push may have queued it while the owner was reading.
        pending.refuse_regretted(session, export, ledger)
        outbox.enqueue(offer, ledger, session.seals)
        done_before = len(ledger.items("done"))
        if not outage:
            _deliver(session, account, ledger, receipts, report, wait)
        report.receipts = len(ledger.items("done")) - done_before
        report.awaiting_receipt = len(ledger.items("accepted"))
        report.pending_runs = len(ledger.requests())
    return report


def _add_parked(session: Session, scratch: Ledger) -> None:
    if session.settings.url and session.settings.token:
        for _, earlier in outbox.parked(token_folder(session)):
            outbox.record(outbox.make_plan(earlier, scratch, session.seals), scratch)


def _offered(session: Session, export: Export, scratch: Ledger) -> Offer:
    pending.refuse_regretted(session, export, scratch)
    to_seal = (dream for night in export.nights for dream in night.dreams if dream.seal)
    known = (scratch.find(names_of(dream)) for dream in to_seal)
    if late := sum(item is not None and not item.sealed for item in known):
        session.notify(f"Not sealed, since they were pushed in the open before: {late} dreams")
    offer = find_new(export.nights, scratch, session.seals)
    offer.pending = outbox.what_is_owed(scratch, verdicts=False)["runs"]
    for dream in offer.dreams:
        dream.declined = session.declines.has(names_of(dream))
    return offer


def _reviewed(session: Session, offered: Offer, review: Review) -> Offer:
    offer = review(offered)
    for held in offer.held_back:
        session.notify(f"Held back: {held}")
    return offer


def _deliver(
    session: Session,
    account: Account,
    ledger: Ledger,
    receipts: Receipts,
    report: PushReport,
    wait: float,
) -> None:
    sender = Sender(session.remote, ledger, account.folder, report)
    try:
        sender.send_runs()
        sender.send_ratings()
    except (Unreachable, Refused) as error:
        report.problems.append(str(error))
        if isinstance(error, Unreachable):
            return
    try:
        Collector(session, account, ledger, receipts, report.problems).collect(wait)
    except Fork as fork:
        report.problems.append(str(fork))
    except (Unreachable, Refused) as error:
        session.notify(f"Not all receipts could be fetched: {error}")
