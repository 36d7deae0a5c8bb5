"""What a season's entries say. docs/log-format.md specifies them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from dream_client.record import Record, format_time

NAME_PATTERN = "[a-z0-9][a-z0-9-]{0,39}"
_TIMES = ("opens", "closes", "ends")


@dataclass(frozen=True)
class Terms:
    name: str
    # It takes the dreams received from `opens` until before `closes`, and follows them to `ends`.
    opens: datetime
    closes: datetime
    ends: datetime
    protocol: str
    horizons: list[int]
    # Empty for any.
    generator: str = ""

    def facts(self) -> dict[str, Any]:
        times = {name: format_time(getattr(self, name)) for name in _TIMES}
        return {"stage": "declared", **vars(self), **times}

    @classmethod
    def of(cls, facts: Mapping[str, Any]) -> "Terms":
        opens, closes, ends = (datetime.fromisoformat(facts[name]) for name in _TIMES)
        rest = facts["protocol"], facts["horizons"], facts["generator"]
        return cls(facts["name"], opens, closes, ends, *rest)


@dataclass(frozen=True)
class Season:
    declaration: Record
    parts: list[Record]
    finale: Record | None

    @cached_property
    def terms(self) -> Terms:
        return Terms.of(self.declaration.facts)

    @property
    def other_matchers(self) -> list[str]:
        """Matcher protocols that were used for its dreams, though not the declared one."""
        used = self.finale.facts["protocols"] if self.finale else {}
        return [
            key for key, role in used.items() if role == "matcher" and key != self.terms.protocol
        ]

    def takes(self, dream: Record) -> bool:
        terms = self.terms
        generator = terms.generator in ("", dream.facts.get("generator"))
        in_time = terms.opens <= dream.received < terms.closes
        return dream.seq > self.declaration.seq and in_time and generator


def seasons_in(records: list[Record]) -> list[Season]:
    """From entries of the kind `season`, in the log's order."""

    def of(declaration: Record, stage: str) -> list[Record]:
        later = (record for record in records if record.refers_to == declaration.id)
        return [record for record in later if record.facts.get("stage") == stage]

    declared = (record for record in records if record.facts.get("stage") == "declared")
    return [Season(one, of(one, "table"), next(iter(of(one, "closed")), None)) for one in declared]
