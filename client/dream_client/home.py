"""What lies where under DREAM_HOME. Nothing is made until it is written."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from dream_client.errors import ClientError
from dream_client.files import make_private_folder
from dream_client.record import sha256


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.audits = root / "audits"
        self.declined = root / "declined"
        self.sealed = root / "sealed"

    def registry(self, url: str) -> Path:
        readable = re.sub("[^a-z0-9.]+", "-", urlsplit(url).netloc)[:40]
        return self.root / "registries" / f"{readable}-{sha256(url.encode()).hex()[:12]}"

    def receipt(self, url: str, dream_id: str) -> Path:
        return self.registry(url) / "receipts" / f"{dream_id}.receipt.json"

    def find_receipt(self, url: str | None, dream_id: str) -> Path | None:
        """Under any registry: the one that gave it may have moved, or be gone."""
        if url and (path := self.receipt(url, dream_id)).exists():
            return path
        return min(self.root.glob(f"registries/*/receipts/{dream_id}.receipt.json"), default=None)


@contextmanager
def locked(path: Path, seconds: float = 600) -> Iterator[None]:
    """The system releases the lock if its holder dies."""
    make_private_folder(path.parent)
    try:
        held = FileLock(path, timeout=seconds, mode=0o600).acquire()
    except Timeout:
        raise ClientError(f"another dream command is still at work, and holds {path}") from None
    with held:
        yield
