"""Hold a registry to one history: each checkpoint must agree with the last one kept."""

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from dream_client.errors import ClientError
from dream_client.files import write_private
from dream_client.home import locked
from dream_client.http import Unreachable
from dream_client.merkle import is_consistent
from dream_client.notes import TreeHead, VerifierKey, from_base64
from dream_client.receipt import Receipt
from dream_client.record import Malformed, sha256
from dream_client.remote import Refused, Remote


class Fork(ClientError):
    """The registry has shown two logs under one origin."""


class _Signed(BaseModel):
    checkpoint: str
    keys: list[str]

    @property
    def head(self) -> TreeHead:
        return TreeHead.parse(self.checkpoint)


class _Proof(BaseModel):
    proof: list[str]


class Witness:
    def __init__(self, remote: Remote, folder: Path, notify: Callable[[str], None]) -> None:
        self._remote = remote
        self._folder = folder
        self._path = folder / "checkpoint.json"
        self._notify = notify
        self._checked: set[str] = set()

    def check_latest(self) -> None:
        """Raises Fork, or Unreachable if the registry is silent. Lesser doubts are notices."""
        # Under the lock, or a checkpoint that another run keeps meanwhile would look like a shrink.
        with locked(self._folder / "checkpoint.lock"):
            kept = self._kept()
            try:
                note = self._remote.file("/log/checkpoint").decode(errors="replace")
                key = VerifierKey.parse(self._remote.file("/log/key").decode(errors="replace"))
                TreeHead.open(note, key)
            except (Refused, Malformed) as error:
                self._notify(f"The log's consistency could not be checked: {error}")
                return
            latest = _Signed(checkpoint=note, keys=[str(key)])
            if latest != kept and (kept is None or self._continues(kept, latest)):
                write_private(self._path, latest.model_dump_json(indent=1).encode())

    def check_receipt(self, receipt: Receipt) -> None:
        """The receipt must already have been verified by itself."""
        if receipt.checkpoint in self._checked or (kept := self._kept()) is None:
            return
        given = _Signed(checkpoint=receipt.checkpoint, keys=list(receipt.keys))
        if given.head.origin != kept.head.origin:
            self._notify(
                f"The receipt of {receipt.id} is from the origin {given.head.origin}, "
                f"but the registry's log is {kept.head.origin}."
            )
        elif self._agree(kept, given) and given.head.size > kept.head.size:
            with locked(self._folder / "checkpoint.lock"):
                if self._kept() == kept and kept.keys[0] in given.keys:
                    longer = _Signed(checkpoint=given.checkpoint, keys=kept.keys)
                    write_private(self._path, longer.model_dump_json(indent=1).encode())
        self._checked.add(receipt.checkpoint)

    def _kept(self) -> _Signed | None:
        if not self._path.exists():
            return None
        try:
            kept = _Signed.model_validate_json(self._path.read_bytes())
            TreeHead.open(kept.checkpoint, VerifierKey.parse(kept.keys[0]))
        except (ValidationError, Malformed, IndexError):
            raise ClientError(f"{self._path} is damaged; delete it to start afresh") from None
        return kept

    def _continues(self, kept: _Signed, latest: _Signed) -> bool:
        before, now = kept.head, latest.head
        if now.origin != before.origin:
            self._notify(
                f"The registry's log has changed its origin from {before.origin} to {now.origin}. "
                "Nothing shows that it continues the old one; dream audit can tell. "
                f"Both checkpoints are in {self._keep_evidence(kept, latest)}."
            )
            return True
        if now.size < before.size:
            raise self._fork(
                f"it has shrunk from {before.size} to {now.size} entries", kept, latest
            )
        if latest.keys != kept.keys:
            old, new = (VerifierKey.parse(each.keys[0]).short for each in (kept, latest))
            self._notify(
                f"The registry's key has changed from {old} to {new}; dream audit checks the "
                f"hand-over. Both checkpoints are in {self._keep_evidence(kept, latest)}."
            )
        return self._agree(kept, latest)

    def _agree(self, kept: _Signed, other: _Signed) -> bool:
        """False if that could not be checked."""
        old, new = sorted((kept.head, other.head), key=lambda head: head.size)
        if old.size == new.size:
            agree = old.root == new.root
        elif old.size == 0:
            agree = True
        else:
            try:
                reply = self._remote.file(f"/log/consistency?from={old.size}&to={new.size}")
                proof = [from_base64(step) for step in _Proof.model_validate_json(reply).proof]
            except (Unreachable, Refused, ValueError) as error:
                cause = error if isinstance(error, ClientError) else "the proof is malformed"
                self._notify(f"The log's consistency could not be checked: {cause}")
                return False
            agree = is_consistent(old.size, new.size, old.root, new.root, proof)
        if not agree:
            cause = f"its checkpoints of {old.size} and {new.size} entries are not of one history"
            raise self._fork(cause, kept, other)
        return True

    def _fork(self, cause: str, kept: _Signed, other: _Signed) -> Fork:
        return Fork(
            f"THE LOG HAS FORKED at {self._remote.url}: {cause}. Both signed checkpoints are kept "
            f"as evidence in {self._keep_evidence(kept, other)}. To accept the log as it is now, "
            f"delete {self._path}."
        )

    def _keep_evidence(self, kept: _Signed, other: _Signed) -> Path:
        name = sha256((kept.checkpoint + other.checkpoint).encode()).hex()[:16]
        folder = self._folder / "evidence" / name
        for stem, signed in (("kept", kept), ("offered", other)):
            write_private(folder / f"{stem}.checkpoint", signed.checkpoint.encode())
            write_private(folder / f"{stem}.key", "".join(f"{k}\n" for k in signed.keys).encode())
        return folder
