"""What an import gives."""

import hashlib
import json
from dataclasses import dataclass, field

from dream_client.content import TEXT_FIELDS, DreamContent, RunDetails
from dream_client.errors import ClientError


class CannotImport(ClientError):
    """The message names the file, the place and the cause, and quotes none of the file's text."""


@dataclass
class Draft:
    content: DreamContent
    seal: bool = False
    # The owner's ticks; both None until the dream has been reviewed.
    keep: bool | None = None
    known: bool | None = None
    # Never sent. Set where one idea can be read with other texts later, to know it again.
    key: str | None = None
    # Set by a push if the owner once said no to it, or cut it.
    declined: bool = False

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(getattr(self.content, name) or "" for name in TEXT_FIELDS)


@dataclass
class Night:
    # Never sent. The same whenever and wherever this night is read, so its counts go out once.
    key: str
    dreams: list[Draft]
    details: RunDetails = field(default_factory=RunDetails)
    # Never sent: what the daemon's own copy holds, and the owner's edited copy no longer does.
    cut: list[Draft] = field(default_factory=list)


@dataclass
class Export:
    format: str
    nights: list[Night]
    # Remarks for the owner. They name local files and are never sent.
    notes: list[str] = field(default_factory=list)


def make_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def uncounted_night(format: str, dreams: list[Draft]) -> Night:
    """For a daemon that records no runs. Its first dream names it, so later ones can be added."""
    return Night(make_key(format, dreams[0].texts if dreams else None), dreams)
