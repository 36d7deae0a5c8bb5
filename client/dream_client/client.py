"""The Python API. The `dream` command is a thin caller of it."""

import logging
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from dream_client import owning, pushing
from dream_client.audit import Audit
from dream_client.auditing import audit_source
from dream_client.checking import Checker
from dream_client.importers import Export
from dream_client.notes import VerifierKey
from dream_client.offer import Review, Source, hold_back_risky, read_source
from dream_client.overview import Overview, overview
from dream_client.record import Malformed
from dream_client.replies import DreamReply
from dream_client.sending import PushReport
from dream_client.session import Session
from dream_client.settings import Settings, UsageError
from dream_client.verify import Verification

logger = logging.getLogger("dream_client")
# The registry signs a checkpoint every five seconds.
RECEIPT_WAIT_SECONDS = 12.0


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

    def _read(self, source: Source, seal: bool, verdicts: bool, generator: str | None) -> Export:
        export = read_source(source, seal=seal, verdicts=verdicts, generator=generator)
        for note in export.notes:
            self._notify(note)
        return export

    def push(
        self,
        source: Source,
        *,
        seal: bool = False,
        verdicts: bool = False,
        generator: str | None = None,
        review: Review = hold_back_risky,
        drop_pending: bool = False,
        wait: float = RECEIPT_WAIT_SECONDS,
    ) -> PushReport:
        """Register what is new in a file, a folder or a list of dreams.

        An outage or a refused dream raises nothing: see the report's `problems`.
        """
        export = self._read(source, seal, verdicts, generator)
        with self._session() as session:
            return pushing.push(session, export, review, wait, drop_pending=drop_pending)

    def preview(
        self,
        source: Source,
        *,
        seal: bool = False,
        verdicts: bool = False,
        generator: str | None = None,
        review: Review = hold_back_risky,
        drop_pending: bool = False,
    ) -> dict[str, Any]:
        """What `push` would send, as `{"runs": [...]}`. It calls nothing and writes nothing."""
        export = self._read(source, seal, verdicts, generator)
        with self._session() as session:
            return pushing.preview(
                session, export, review, verdicts=verdicts, drop_pending=drop_pending
            )

    def status(self) -> Overview:
        """The account's dreams. Fetches missing receipts and upgrades the kept ones."""
        with self._session() as session:
            return overview(session)

    def reveal(self, dream_id: str, *, confirm: owning.Confirm = owning.unless_risky) -> DreamReply:
        """Publish a sealed dream's text. By default one with a privacy warning stays sealed."""
        with self._session() as session:
            return owning.reveal(session, dream_id, confirm)

    def withdraw(self, dream_id: str, reason: str) -> DreamReply:
        """The dream stays public and counted, marked with the reason."""
        with self._session() as session:
            return owning.annotate(session, dream_id, "withdraw", {"reason": reason})

    def rate(
        self, dream_id: str, useful: bool, *, known: bool | None = None, reason: str = ""
    ) -> DreamReply:
        """A no needs a reason, unless `known` is given."""
        rating = {"useful": useful, "known": known, "reason": reason}
        with self._session() as session:
            return owning.annotate(session, dream_id, "rating", rating)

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
