"""The default mail backend: a file for each message, which only the registry's user can read."""

import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from email import message_from_bytes
from pathlib import Path

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend
from django.utils import timezone

from accounts.addresses import fingerprint


def _folder() -> Path:
    return Path(settings.REGISTRY_HOME) / "mail"


class EmailBackend(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        folder = _folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        for message in email_messages:
            to = fingerprint(",".join(message.recipients()))
            # Renamed once it is whole, so that nobody reads half a link.
            draft = folder / f".{secrets.token_hex(8)}"
            with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(message.message().as_bytes())
            draft.rename(folder / f"{timezone.now():%Y%m%d-%H%M%S-%f}-{to}.eml")
        return len(email_messages)


def remove_mail_to(address: str) -> None:
    for path in _folder().glob(f"*-{fingerprint(address)}.eml"):
        path.unlink(missing_ok=True)


def remove_mail_about(dream_id: str) -> None:
    """For a redaction: a notice quotes its dream."""
    for path in _folder().glob("*.eml"):
        with suppress(FileNotFoundError):
            body = message_from_bytes(path.read_bytes()).get_payload(decode=True)
            if isinstance(body, bytes) and dream_id.encode() in body:
                path.unlink()
