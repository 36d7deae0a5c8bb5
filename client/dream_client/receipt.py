"""A receipt: all that is needed to verify one dream when the registry is gone."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dream_client.notes import from_base64, to_base64
from dream_client.record import Malformed, parse_object

RECEIPT_FORMAT = "dream-receipt/1"
MAX_RECEIPT_BYTES = 2 * 2**20


@dataclass(frozen=True)
class Receipt:
    id: str
    registry: str
    body: bytes | None
    entry: bytes
    path: Sequence[bytes]
    checkpoint: str
    keys: Sequence[str]
    ots: bytes | None

    def to_bytes(self) -> bytes:
        fields = {
            "format": RECEIPT_FORMAT,
            "id": self.id,
            "registry": self.registry,
            "body": None if self.body is None else self.body.decode(),
            "entry": self.entry.decode(),
            "path": [to_base64(step) for step in self.path],
            "checkpoint": self.checkpoint,
            "keys": list(self.keys),
            "ots": None if self.ots is None else to_base64(self.ots),
        }
        return (json.dumps(fields, indent=1, ensure_ascii=False) + "\n").encode()

    @classmethod
    def parse(cls, data: bytes) -> "Receipt":
        if len(data) > MAX_RECEIPT_BYTES:
            raise Malformed(f"the receipt is larger than {MAX_RECEIPT_BYTES:,} bytes")
        try:
            # Editors and PowerShell add a BOM or save as UTF-16; what is hashed is unaffected.
            data = data.decode(json.detect_encoding(data)).encode()
        except UnicodeError:
            raise Malformed("the receipt is not text") from None
        fields = parse_object(data, "the receipt")
        if fields.get("format") != RECEIPT_FORMAT:
            raise Malformed(f'not a receipt: its "format" is not "{RECEIPT_FORMAT}"')

        def text(name: str, value: Any) -> str:
            if not isinstance(value, str) or value.encode(errors="replace").decode() != value:
                raise Malformed(f"the receipt has no proper {name}")
            return value

        def texts(name: str) -> list[str]:
            values = fields.get(name)
            if not isinstance(values, list) or len(values) > 64:
                raise Malformed(f"the receipt has no proper {name}")
            return [text(name, value) for value in values]

        body, ots = fields.get("body"), fields.get("ots")
        return cls(
            id=text("id", fields.get("id")),
            registry=text("registry", fields.get("registry")),
            body=None if body is None else text("body", body).encode(),
            entry=text("entry", fields.get("entry")).encode(),
            path=[from_base64(step) for step in texts("path")],
            checkpoint=text("checkpoint", fields.get("checkpoint")),
            keys=texts("keys"),
            ots=None if ots is None else from_base64(text("ots", ots)),
        )
