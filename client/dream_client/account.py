"""Whose token this is. State is kept by account, so that a new token carries on where one ended."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from dream_client.errors import ClientError
from dream_client.files import write_private
from dream_client.home import locked
from dream_client.http import Unreachable, is_loopback
from dream_client.record import sha256
from dream_client.remote import Refused
from dream_client.replies import Me
from dream_client.session import Session
from dream_client.settings import UsageError


@dataclass(frozen=True)
class Account:
    registrant: str
    folder: Path

    @property
    def ledger(self) -> Path:
        return self.folder / "ledger.sqlite3"

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.folder / "lock")


def token_folder(session: Session) -> Path:
    registry = session.home.registry(session.remote.url)
    if not session.settings.token:
        raise UsageError("set DREAM_TOKEN to a token from your account at the registry")
    return registry / "tokens" / sha256(session.settings.token.encode()).hex()[:16]


def _account(session: Session, registrant: str) -> Account:
    return Account(registrant, session.home.registry(session.remote.url) / "accounts" / registrant)


def sign_in(session: Session) -> Account:
    note, url = token_folder(session) / "account", session.remote.url
    if url.startswith("http://") and not is_loopback(url):
        session.notify(f"Warning: {url} is plain http, so anyone on the way can read your token.")
    registrant = session.remote.get("me", Me, signed=True).registrant
    if not note.exists() or note.read_bytes() != registrant.encode():
        write_private(note, registrant.encode())
    return _account(session, registrant)


def remembered_account(session: Session) -> Account | None:
    """Without a call. With no token, the registry's only account here, if it has but one."""
    if not session.settings.url:
        return None
    if not session.settings.token:
        known = list(session.home.registry(session.settings.url).glob("accounts/*"))
        return _account(session, known[0].name) if len(known) == 1 else None
    note = token_folder(session) / "account"
    return _account(session, note.read_text("ascii", "replace")) if note.exists() else None


def sign_in_if_up(session: Session) -> tuple[Account | None, ClientError | None]:
    """Also checks the log. If the registry is down: the account as last known, and the cause."""
    try:
        account = sign_in(session)
        session.witness.check_latest()
    except (Unreachable, Refused) as error:
        if isinstance(error, Refused) and not error.is_temporary:
            raise
        return remembered_account(session), error
    return account, None
