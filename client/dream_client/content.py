"""What a dream and a run may hold. The client and the server check with these same models."""

import re
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

MAX_TEXT_CHARS = 10_000
MAX_TITLE_CHARS = 500
MAX_LABEL_CHARS = 80
MAX_LIST_ITEMS = 50
MAX_RUN_DREAMS = 1_000
MAX_REQUEST_BYTES = 16 * 2**20

TEXT_FIELDS = ("title", "connection", "mechanism", "testable_implication")
# These also stand in the log entry, where sealing and redaction do not hide them.
LABEL_FIELDS = ("generator", "arm", "control")
DREAM_ID_PATTERN = "drm[a-z2-7]{13}"

# What PostgreSQL, XML feeds or terminals cannot carry as text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_EMAIL_ADDRESS = re.compile(r"\S@[\w-]+\.[A-Za-z]{2}")
_ISO_DAY = re.compile(r"\d{4}-\d{2}-\d{2}")


def _text(value: str) -> str:
    if found := _UNPRINTABLE.search(value):
        name = "a NUL character" if found[0] == "\0" else "a character that is not text"
        raise ValueError(f"holds {name} (U+{ord(found[0]):04X}) at position {found.start()}")
    return value.strip()


def _filled(value: str) -> str:
    if not value:
        raise ValueError("must not be blank")
    return value


def _label(value: str) -> str:
    if len(value.splitlines()) > 1:
        raise ValueError("must be one line")
    if _EMAIL_ADDRESS.search(value):
        raise ValueError("must not hold an e-mail address: labels can never be removed")
    return value


def _iso_date(value: str) -> str:
    try:
        datetime.fromisoformat(value)
    except ValueError:
        pass
    else:
        if _ISO_DAY.match(value):
            return value
    raise ValueError("must be an ISO 8601 date, such as 2026-03-01 or 2026-03-01T04:00:00Z")


Text = Annotated[str, Field(max_length=MAX_TEXT_CHARS), AfterValidator(_text)]
FilledText = Annotated[
    str,
    Field(min_length=1, max_length=MAX_TEXT_CHARS),
    AfterValidator(_text),
    AfterValidator(_filled),
]
ShortText = Annotated[str, Field(max_length=MAX_TITLE_CHARS), AfterValidator(_text)]
Label = Annotated[
    str, Field(max_length=MAX_LABEL_CHARS), AfterValidator(_text), AfterValidator(_label)
]
IsoDate = Annotated[str, Field(max_length=40), AfterValidator(_text), AfterValidator(_iso_date)]
DreamId = Annotated[str, Field(pattern=f"^{DREAM_ID_PATTERN}$")]
Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Count = Annotated[int, Field(ge=0, le=10**12)]
Amount = Annotated[float, Field(ge=0, le=10**9, allow_inf_nan=False)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    def filled(self) -> dict[str, Any]:
        """The fields that say something, as JSON values."""
        values = self.model_dump(exclude_defaults=True, exclude_none=True)
        return {name: value for name, value in values.items() if value not in ("", [], {})}


class Labels(Strict):
    generator: Label | None = Field(None, description="The model or program that made the dream.")
    arm: Label | None = Field(None, description="The experiment arm.")
    control: bool = Field(False, description="True for a control, such as a shuffled-pair arm.")


class DreamContent(Labels):
    """A dream in the open. Only `connection` is required."""

    connection: FilledText = Field(description="The idea: what is connected to what.")
    title: ShortText | None = None
    mechanism: Text | None = Field(None, description="Why or how it would work.")
    testable_implication: Text | None = Field(None, description="What would be seen if it does.")
    prompt_hash: Annotated[str, Field(pattern="^[A-Za-z0-9:_+/=.-]{0,140}$")] | None = None
    distance: Amount | None = Field(None, description="How far apart the sources were.")
    band: Label | None = Field(None, description="The band that this distance falls in.")
    claim_class: Label | None = None
    public_sources: list[ShortText] = Field([], max_length=MAX_LIST_ITEMS)
    parents: list[DreamId] = Field([], max_length=MAX_LIST_ITEMS, description="Dreams built on.")
    corrects: DreamId | None = Field(None, description="An own dream that this one corrects.")
    claimed_date: IsoDate | None = Field(None, description="Shown as a claim; starts no clock.")
    source: ShortText | None = Field(None, description="Where the text was first published.")
    source_id: ShortText | None = Field(None, description="The dream's id at that source.")
    confidence: Label | None = Field(None, description="Of a residue: how sure the daemon was.")
    discard_reason: Text | None = Field(None, description="Of a residue: why one might drop it.")
    expires: IsoDate | None = Field(None, description="Of a residue: when it goes stale.")


class Seal(Strict):
    body_sha256: Sha256 = Field(description="SHA-256 of the salted body, which the owner keeps.")
    repeat_key: Sha256 = Field(description="An HMAC of the texts under the owner's own secret.")


class SealedDream(Labels):
    """A dream of which only the hash and the labels are sent."""

    sealed: Seal


class Counts(Strict):
    """A run's funnel. Daemons count differently, so the numbers need not add up."""

    pairs_sampled: Count | None = None
    none_outputs: Count | None = None
    critic_kills: Count | None = None
    corpus_duplicates: Count | None = None
    dreams_published: Count | None = None


class Cost(Strict):
    usd: Amount | None = None
    tokens_in: Count | None = None
    tokens_out: Count | None = None


class RunDetails(Strict):
    counts: Counts | None = None
    cost: Cost | None = None
    generator: Label | None = None
    claimed_date: IsoDate | None = None


def explain(error: ValidationError) -> str:
    """Name each field at fault and why, without quoting its value."""
    return "; ".join(
        f"{'.'.join(map(str, fault['loc'])) or 'dream'}: "
        + fault["msg"].removeprefix("Value error, ")
        for fault in error.errors()
    )
