"""The Python API. The `dream` command is a thin caller of it."""

import logging
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from dream_client.audit import Audit
from dream_client.auditing import audit_source
from dream_client.checking import Checker
from dream_client.notes import VerifierKey
from dream_client.record import Malformed
from dream_client.session import Session
from dream_client.settings import Settings, UsageError
from dream_client.verify import Verification

logger = logging.getLogger("dream_client")


class Client:
    """Arguments left out come from DREAM_REGISTRY_URL, DREAM_TOKEN and DREAM_HOME.

    `notify` is told what the owner should know but does not stop the work. Failures raise
    ClientError.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        home: Path | str | None = None,
        *,
        notify: Callable[[str], None] = logger.warning,
    ) -> None:
        self._settings = Settings.read(url, token, home)
        self._notify = notify

    def _session(self) -> closing[Session]:
        return closing(Session(self._settings, self._notify))

    def verify(
        self,
        target: str | Path,
        *,
        file: Path | None = None,
        headers: Path | None = None,
        key: str | None = None,
    ) -> Verification:
        """`target` is an id, or the path of a receipt or of an `.ots` file."""
        with self._session() as session:
            return Checker(session, headers, _key(key)).verify(target, file)

    def audit(
        self,
        source: str | Path,
        *,
        headers: Path | None = None,
        key: str | None = None,
        forget: bool = False,
    ) -> Audit:
        """`source` is a clone of a log, its git URL, or a registry's address."""
        with self._session() as session:
            return audit_source(session, str(source), headers, _key(key), forget)


def _key(text: str | None) -> VerifierKey | None:
    try:
        return None if text is None else VerifierKey.parse(text)
    except Malformed as error:
        raise UsageError(f"--key must be a key as /log/key gives it: {error}") from None
