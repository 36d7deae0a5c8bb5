"""What only a dream's owner may do: reveal, withdraw and rate it."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dream_client.account import sign_in
from dream_client.content import DREAM_ID_PATTERN
from dream_client.errors import ClientError
from dream_client.ledger import open_ledger
from dream_client.offer import describe_risks, name_of
from dream_client.privacy import Risk, find_risks
from dream_client.record import body_content
from dream_client.replies import DreamReply
from dream_client.session import Session
from dream_client.settings import UsageError

# Is shown the text and its privacy warnings, and says whether to publish it.
Confirm = Callable[[Mapping[str, Any], Sequence[Risk]], bool]


def unless_risky(content: Mapping[str, Any], risks: Sequence[Risk]) -> bool:
    return not risks


def reveal(session: Session, dream_id: str, confirm: Confirm) -> DreamReply:
    dream_id = _checked_id(dream_id)
    account = sign_in(session)
    dream = session.remote.get(f"dreams/{dream_id}", DreamReply)
    if dream.redacted:
        raise ClientError(f"{dream_id} was redacted by the operator")
    if not dream.sealed:
        session.notify(f"{dream_id} is public already.")
        return dream
    if (body := session.seals.body(dream.body_sha256)) is None:
        raise ClientError(
            f"the body of {dream_id} is not here. Only the home that sealed it has it, "
            f"as {session.seals.folder / dream.body_sha256}.json"
        )
    content = body_content(body)
    with open_ledger(account.ledger) as ledger:
        item = ledger.with_id(dream_id)
    # The registry names the hash, so it could otherwise have another sealed dream opened.
    if item and item.name != name_of(content):
        raise ClientError(f"the registry gives {dream_id} the hash of another sealed dream")
    risks = find_risks(content)
    if not confirm(content, risks):
        cause = f": {describe_risks(risks)}" if risks else ""
        raise ClientError(f"{dream_id} stays sealed{cause}")
    return session.remote.post(f"dreams/{dream_id}/reveal", {"body": body.decode()}, DreamReply)


def annotate(session: Session, dream_id: str, action: str, fields: dict[str, Any]) -> DreamReply:
    """Withdraw or rate. The reason is public too, so it is held to the same privacy check."""
    dream_id = _checked_id(dream_id)
    if risks := find_risks(fields):
        raise ClientError(f"nothing was sent, as the reason is public: {describe_risks(risks)}")
    try:
        fields["reason"].encode()
    except UnicodeError:
        raise UsageError("the reason is not text in this terminal's encoding") from None
    sign_in(session)
    return session.remote.post(f"dreams/{dream_id}/{action}", fields, DreamReply)


def _checked_id(text: str) -> str:
    if not re.fullmatch(DREAM_ID_PATTERN, dream_id := text.strip().lower()):
        raise UsageError(f"{text} is not a dream's id, which is drm and 13 letters or digits")
    return dream_id
