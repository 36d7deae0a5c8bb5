"""The log's record format: bodies, entries and leaves. docs/log-format.md specifies it."""

import base64
import hashlib
import hmac
import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import rfc8785

from dream_client.content import TEXT_FIELDS

FORMAT_VERSION = 1
ID_PREFIXES = {
    "dream": "drm",
    "reveal": "rev",
    "run": "run",
    "withdrawal": "wdr",
    "protocol": "pro",
    "verdict": "vrd",
    "coverage": "cov",
    "season": "sea",
    "redaction": "red",
    "key": "key",
}
_TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z")
_ID = re.compile("[a-z]{3}[a-z2-7]{13}")
_SHA256 = re.compile("[0-9a-f]{64}")


class Malformed(ValueError):
    """The bytes are not in the format that they should be."""


def new_id(prefix: str) -> str:
    return prefix + base64.b32encode(secrets.token_bytes(10)).decode().lower()[:13]


def canonical(value: Any) -> bytes:
    return rfc8785.dumps(value)


def sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime(_TIME_FORMAT)


def make_body(content: Mapping[str, Any]) -> bytes:
    """The salt keeps a body that is sealed or removed from being guessed."""
    return canonical({**content, "salt": secrets.token_hex(16)})


def body_content(body: bytes) -> dict[str, Any]:
    content = parse_object(body, "the body")
    content.pop("salt", None)
    return content


def repeat_key(secret: bytes, content: Mapping[str, Any], registrant: str = "") -> str:
    """Equal for the same four texts, and useless for guessing them without the secret."""
    texts = [(content.get(name) or "").replace("\r\n", "\n") for name in TEXT_FIELDS]
    return hmac.new(secret, canonical([registrant, *texts]), "sha256").hexdigest()


def parse_object(data: bytes, what: str) -> dict[str, Any]:
    def unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        # Readers differ in which of two values they take, so one hash would prove two texts.
        if len(found := dict(pairs)) != len(pairs):
            raise Malformed(f"{what} has one name twice")
        return found

    try:
        value = json.loads(data.decode(), object_pairs_hook=unambiguous)
    except Malformed:
        raise
    except (ValueError, RecursionError):
        raise Malformed(f"{what} is not JSON in UTF-8") from None
    if not isinstance(value, dict):
        raise Malformed(f"{what} is not a JSON object")
    return value


@dataclass(frozen=True)
class Record:
    """One entry of the log. `data` is what is hashed; the rest is read from it."""

    data: bytes
    fields: dict[str, Any]
    seq: int
    kind: str
    id: str
    body_sha256: bytes
    received: datetime
    registrant: str | None
    refers_to: str | None
    facts: dict[str, Any]

    @classmethod
    def make(
        cls,
        *,
        seq: int,
        kind: str,
        id: str,
        body_sha256: bytes,
        received: datetime,
        registrant: str | None,
        refers_to: str | None,
        facts: Mapping[str, Any],
    ) -> "Record":
        fields = {
            "v": FORMAT_VERSION,
            "seq": seq,
            "kind": kind,
            "id": id,
            "body_sha256": body_sha256.hex(),
            "received": format_time(received),
            "registrant": registrant,
            "refers_to": refers_to,
            "facts": dict(facts),
        }
        return cls.parse(canonical(fields))

    @classmethod
    def parse(cls, data: bytes) -> "Record":
        """Unknown kinds and fields pass, so that this reads what later versions write."""
        fields = parse_object(data, "the entry")

        def get(name: str, kind: type, pattern: re.Pattern[str] | None = None) -> Any:
            value: Any = fields.get(name)
            if type(value) is not kind or (pattern and not pattern.fullmatch(str(value))):
                raise Malformed(f"the entry has no proper {name}")
            return value

        def optional_id(name: str) -> str | None:
            return None if fields.get(name) is None else str(get(name, str, _ID))

        get("v", int)
        try:
            received = datetime.fromisoformat(get("received", str, _TIME))
        except ValueError:
            raise Malformed("the entry has no proper received") from None
        return cls(
            data=data,
            fields=fields,
            seq=get("seq", int),
            kind=get("kind", str),
            id=get("id", str, _ID),
            body_sha256=bytes.fromhex(get("body_sha256", str, _SHA256)),
            received=received,
            registrant=optional_id("registrant"),
            refers_to=optional_id("refers_to"),
            facts=get("facts", dict),
        )

    @property
    def leaf(self) -> bytes:
        return self.body_sha256 + sha256(self.data)

    @property
    def sealed(self) -> bool:
        return self.kind == "dream" and self.facts.get("sealed") is True
