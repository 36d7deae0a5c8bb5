"""The log's identity, and its private keys, which lie in the home and nowhere else."""

import secrets
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction

from common.errors import Refusal, RegistryError
from common.locks import lock_transaction
from dream_client.files import write_private
from dream_client.merkle import Frontier
from dream_client.notes import SignerKey, TreeHead, VerifierKey, sign
from timestamps.models import Entry, Identity

_SECRET_BYTES = 32


class KeyMissing(RegistryError):
    """This home may not sign or write git."""


def identity() -> Identity:
    """Made, with its key, at first use."""
    if found := Identity.objects.first():
        return found
    with transaction.atomic():
        lock_transaction("log")
        if found := Identity.objects.first():
            return found
        key, secret = SignerKey(new_origin()), new_secret()
        save_key(key, secret)
        empty = TreeHead(key.verifier.name, 0, Frontier().root())
        return Identity.objects.create(
            key=str(key.verifier), secret=secret, empty_checkpoint=sign(empty.text, [key])
        )


def open_identity() -> Identity:
    """The identity of a log that may grow."""
    log = identity()
    if log.hold:
        raise Refusal(503, f"The log is on hold: {log.hold}", retry_after=3600)
    return log


def all_keys() -> list[VerifierKey]:
    """The current key, then those before it."""
    changes = Entry.objects.filter(kind="key").order_by("-seq")
    earlier = [VerifierKey.parse(change.record.facts["previous"]) for change in changes]
    return [identity().verifier, *earlier]


def new_secret() -> bytes:
    return secrets.token_bytes(_SECRET_BYTES)


def new_origin() -> str:
    # Random, since two registries at one address are still two logs.
    return f"{urlsplit(settings.REGISTRY_URL).hostname}/log/{secrets.token_hex(4)}"


def _path(key: VerifierKey, suffix: str) -> Path:
    return Path(settings.REGISTRY_KEYS) / f"log-{key.id.hex()}{suffix}"


def save_key(key: SignerKey, secret: bytes) -> None:
    # With the secret beside the key, a registry restored from git still knows redacted texts.
    write_private(_path(key.verifier, ".secret"), secret.hex().encode())
    write_private(_path(key.verifier, ".key"), f"{key.export()}\n".encode())


def take_saved_secret() -> bool:
    """Use the secret that was put back from a backup. Returns whether it is another one."""
    paths = (_path(key, ".secret") for key in all_keys())
    if not (path := next((path for path in paths if path.exists()), None)):
        return False
    try:
        secret = bytes.fromhex(path.read_text())
    except ValueError:
        secret = b""
    if len(secret) != _SECRET_BYTES:
        raise RegistryError(f"{path} is damaged. Put it back from a backup, or delete it.")
    return bool(Identity.objects.exclude(secret=secret).update(secret=secret))


def signer(key: VerifierKey) -> SignerKey:
    path = _path(key, ".key")
    try:
        found = SignerKey.parse(path.read_text())
    except (OSError, ValueError):
        found = None
    if found is None or found.verifier != key:
        raise KeyMissing(
            f"the log's signing key is not at {path}. Put it back from a backup; "
            "if it is lost for good, run: replace_key --new-origin"
        )
    return found


def may_publish() -> bool:
    log = identity()
    return not log.hold and _path(log.verifier, ".key").exists()
