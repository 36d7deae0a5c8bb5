"""Runs that an earlier push could not deliver, and that their owner may since have regretted."""

from dream_client import outbox
from dream_client.account import Account, token_folder
from dream_client.errors import ClientError
from dream_client.importers import Export
from dream_client.ledger import Ledger, open_ledger
from dream_client.offer import names_of
from dream_client.session import Session


def refuse_regretted(session: Session, export: Export, ledger: Ledger) -> None:
    """A waiting request is replayed as it is, so it cannot be sealed or cut: it must be dropped."""
    private: set[str] = set()
    for night in export.nights:
        for dream in (*night.cut, *(dream for dream in night.dreams if dream.seal)):
            private.update(names_of(dream))
    waiting = (item.names for item in ledger.items("queued") if not item.sealed)
    regretted = sum(not private.isdisjoint(n) or session.seals.was_sealed(n) for n in waiting)
    if regretted:
        raise ClientError(
            f"nothing was sent: {regretted} of the dreams that you seal, cut or reword still wait "
            "from an earlier push, to go in the open. Another push, such as cron's, may send "
            "them. Add --drop-pending to forget all waiting runs first"
        )


def forget_queued(ledger: Ledger) -> int:
    """Their dreams and counts are unsent again. Returns the number of runs."""
    requests = ledger.requests()
    with ledger.change():
        for item in ledger.items("queued"):
            ledger.forget(item)
        for request in requests:
            ledger.remove(request, counted=False)
    return len(requests)


def drop(session: Session, account: Account | None) -> None:
    runs = 0
    if account:
        with account.locked(), open_ledger(account.ledger, write=True) as ledger:
            runs += forget_queued(ledger)
    for path, offer in outbox.parked(token_folder(session)):
        path.unlink(missing_ok=True)
        runs += len(offer.nights)
    if runs:
        session.notify(
            f"Waiting runs dropped: {runs}. One whose reply was lost may be registered already; "
            "dream status lists what is. Sealed bodies stay on disk."
        )
