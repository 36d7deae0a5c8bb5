"""The parts of the registry's replies that the client relies on. Other fields are passed over."""

from typing import Annotated

from pydantic import BaseModel, Field

from dream_client.content import DreamId, Sha256

# Ids become file names, so their shape is checked.
_Id = Annotated[str, Field(pattern="^[a-z]{3}[a-z2-7]{13}$")]


class Me(BaseModel):
    registrant: _Id
    handle: str | None = None


class DreamLink(BaseModel):
    id: DreamId
    body_sha256: Sha256


class RunReply(BaseModel):
    id: _Id
    dreams: list[DreamLink]


class Verdict(BaseModel):
    paper: str
    paper_title: str
    outcome: str
    basis: str
    hit: bool
    lead_days: int
    provisional: bool


class TimestampClaim(BaseModel):
    status: str


class DreamReply(DreamLink):
    title: str | None
    connection: str | None
    sealed: bool
    withdrawn: bool
    redacted: bool
    timestamp: TimestampClaim
    verdicts: list[Verdict]


class DreamPage(BaseModel):
    items: list[DreamReply]
    next: str | None
