"""C2SP signed notes with Ed25519 keys, and the checkpoints that they carry."""

import base64
import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from dream_client.record import Malformed, sha256

_ED25519 = b"\x01"
_NAME = r"[^\s+\x00-\x1f\ud800-\udfff]+"
_KEY = re.compile(rf"({_NAME})\+([0-9a-f]{{8}})\+(\S+)")
_SIGNATURE_LINE = re.compile(rf"\u2014 ({_NAME}) (\S+)")
_MAX_SIGNATURES = 100


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def from_base64(text: str) -> bytes:
    """Only the one spelling that `to_base64` gives: no changed character goes unnoticed."""
    try:
        data = base64.b64decode(text, validate=True)
    except ValueError:
        raise Malformed("a value is not base64") from None
    if to_base64(data) != text:
        raise Malformed("a value is not canonical base64")
    return data


def _parse_key(text: str) -> tuple[str, bytes, bytes]:
    found = _KEY.fullmatch(text.strip())
    if not found or len(raw := from_base64(found[3])) != 33 or raw[:1] != _ED25519:
        raise Malformed("not an Ed25519 note key")
    return found[1], bytes.fromhex(found[2]), raw[1:]


@dataclass(frozen=True)
class VerifierKey:
    name: str
    public: bytes

    @classmethod
    def parse(cls, text: str) -> "VerifierKey":
        name, key_id, public = _parse_key(text)
        key = cls(name, public)
        if key.id != key_id:
            raise Malformed("the key's id is not that of the key")
        return key

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + _ED25519 + self.public)[:4]

    @property
    def short(self) -> str:
        return f"{self.name}+{self.id.hex()}"

    def __str__(self) -> str:
        return f"{self.short}+{to_base64(_ED25519 + self.public)}"


class SignerKey:
    def __init__(self, name: str, seed: bytes | None = None) -> None:
        self._seed = seed or secrets.token_bytes(32)
        self._private = Ed25519PrivateKey.from_private_bytes(self._seed)
        self.verifier = VerifierKey(name, self._private.public_key().public_bytes_raw())

    @classmethod
    def parse(cls, text: str) -> "SignerKey":
        name, key_id, seed = _parse_key(text.strip().removeprefix("PRIVATE+KEY+"))
        key = cls(name, seed)
        if key.verifier.id != key_id:
            raise Malformed("the key's id is not that of the key")
        return key

    def export(self) -> str:
        return f"PRIVATE+KEY+{self.verifier.short}+{to_base64(_ED25519 + self._seed)}"

    def signature_line(self, text: str) -> str:
        signature = self.verifier.id + self._private.sign(text.encode())
        return f"\u2014 {self.verifier.name} {to_base64(signature)}\n"


def sign(text: str, keys: Iterable[SignerKey]) -> str:
    return text + "\n" + "".join(key.signature_line(text) for key in keys)


@dataclass(frozen=True)
class Note:
    text: str
    signatures: Sequence[tuple[str, bytes]]

    @classmethod
    def parse(cls, note: str) -> "Note":
        if re.search("[\x00-\x09\x0b-\x1f\ud800-\udfff]", note):
            raise Malformed("the note holds a control character")
        text, blank, signed = note.rpartition("\n\n")
        if not blank or not signed.endswith("\n") or signed.count("\n") > _MAX_SIGNATURES:
            raise Malformed("the note does not end in an empty line and signatures")
        signatures = []
        for line in signed[:-1].split("\n"):
            if not (found := _SIGNATURE_LINE.fullmatch(line)):
                raise Malformed("a signature line of the note is malformed")
            signatures.append((found[1], from_base64(found[2])))
        return cls(text + "\n", signatures)

    def is_signed_by(self, key: VerifierKey) -> bool:
        ours = [raw[4:] for name, raw in self.signatures if (name, raw[:4]) == (key.name, key.id)]
        try:
            for signature in ours:
                Ed25519PublicKey.from_public_bytes(key.public).verify(signature, self.text.encode())
        except InvalidSignature:
            return False
        return bool(ours)


@dataclass(frozen=True)
class TreeHead:
    """What a checkpoint says. Parsing checks no signature."""

    origin: str
    size: int
    root: bytes

    @classmethod
    def parse(cls, checkpoint: str) -> "TreeHead":
        lines = Note.parse(checkpoint).text.split("\n")[:-1]
        if len(lines) < 3 or not all(lines) or not re.fullmatch("0|[1-9][0-9]{0,18}", lines[1]):
            raise Malformed("the checkpoint does not hold an origin, a size and a root")
        if len(root := from_base64(lines[2])) != 32:
            raise Malformed("the checkpoint's root is not a SHA-256 hash")
        return cls(lines[0], int(lines[1]), root)

    @classmethod
    def open(cls, checkpoint: str, key: VerifierKey) -> "TreeHead":
        """Parse, and insist on this key's signature."""
        head = cls.parse(checkpoint)
        if head.origin != key.name or not Note.parse(checkpoint).is_signed_by(key):
            raise Malformed(f"the checkpoint of size {head.size} is not signed by {key.short}")
        return head

    @property
    def text(self) -> str:
        return f"{self.origin}\n{self.size}\n{to_base64(self.root)}\n"
