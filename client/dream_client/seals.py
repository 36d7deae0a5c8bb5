"""The bodies of sealed dreams. The registry has only their hashes, so these are the only copies."""

import secrets
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from dream_client.errors import ClientError
from dream_client.files import write_private
from dream_client.record import body_content, make_body, repeat_key, sha256

_SECRET_BYTES = 32


class Seals:
    """A body is filed under its own hash, so no body can ever replace another."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def secret(self) -> bytes:
        """Until `keep_secret` is called it may be a passing one, as a dry run needs."""
        path = self.folder / "secret"
        if not path.exists():
            return secrets.token_bytes(_SECRET_BYTES)
        if len(secret := path.read_bytes()) != _SECRET_BYTES:
            raise ClientError(f"{path} is damaged; put it back from a backup")
        return secret

    def keep_secret(self) -> None:
        if not (path := self.folder / "secret").exists():
            write_private(path, self.secret, replace=False)
        # In a race the other writer's secret stands.
        self.__dict__.pop("secret", None)

    def body(self, body_sha256: str) -> bytes | None:
        path = self.folder / f"{body_sha256}.json"
        body = path.read_bytes() if path.exists() else None
        return body if body and sha256(body).hex() == body_sha256 else None

    def earlier_body(self, names: list[str]) -> bytes | None:
        marks = (self._mark(name) for name in names)
        hashes = (mark.read_bytes().hex() for mark in marks if mark.exists())
        return next(filter(None, map(self.body, hashes)), None)

    def was_sealed(self, names: list[str]) -> bool:
        """At any registry, under any account."""
        return any(self._mark(name).exists() for name in names)

    def seal(self, content: Mapping[str, Any], names: list[str]) -> tuple[bytes, dict[str, str]]:
        """The body to keep, and what is sent in its place."""
        body = self.earlier_body(names)
        if body is None or body_content(body) != content:
            body = make_body(content)
        key = repeat_key(self.secret, content)
        return body, {"body_sha256": sha256(body).hex(), "repeat_key": key}

    def keep(self, body: bytes, names: list[str]) -> None:
        write_private(self.folder / f"{sha256(body).hex()}.json", body)
        for name in names:
            write_private(self._mark(name), sha256(body))

    def _mark(self, name: str) -> Path:
        return self.folder / "marks" / name
