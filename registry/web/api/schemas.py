"""What the API takes and gives."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.conf import settings
from pydantic import BaseModel, Discriminator, Field, Tag

from dream_client.content import (
    MAX_RUN_DREAMS,
    Cost,
    Counts,
    DreamContent,
    FilledText,
    RunDetails,
    SealedDream,
    Strict,
    Text,
)
from dream_client.receipt import MAX_RECEIPT_BYTES
from dreams.models import Run
from matching.outcomes import Outcome
from matching.standing import Standing
from registry.web.context import absolute
from registry.web.described import Described
from timestamps.models import Entry
from timestamps.proofs import Status


def _kind(value: object) -> str:
    sealed = "sealed" in value if isinstance(value, dict) else isinstance(value, SealedDream)
    return "(sealed)" if sealed else "(open)"


DreamIn = Annotated[
    Annotated[DreamContent, Tag("(open)")] | Annotated[SealedDream, Tag("(sealed)")],
    Discriminator(_kind),
]


class RunIn(RunDetails):
    dreams: list[DreamIn] = Field(max_length=MAX_RUN_DREAMS, description="It may be empty.")


class RevealIn(Strict):
    body: str = Field(max_length=MAX_RECEIPT_BYTES // 4, description="The sealed body, exactly.")


class WithdrawalIn(Strict):
    reason: FilledText


class RatingIn(Strict):
    useful: bool
    reason: Text = Field("", description="Needed for a no, unless `known` is given.")
    known: bool | None = Field(None, description="Whether you knew the idea already.")


class RatingOut(BaseModel):
    useful: bool
    known: bool | None
    reason: str
    rated_at: datetime


class TimestampOut(BaseModel):
    status: Status
    network: Literal["mainnet", "regtest"]
    checkpoint: int | None = Field(description="The size of the checkpoint that its proof uses.")
    block_height: int | None
    block_hash: str | None
    block_time: datetime | None
    proven_time: datetime | None = Field(description="The block's time plus two hours.")


class VerdictOut(BaseModel):
    id: str | None = Field(description="Its log entry. Candidates and loose matches have none.")
    dream: str
    paper: str = Field(description="The arXiv id, or the URL of a source outside arXiv.")
    paper_title: str
    paper_version: int
    paper_date: datetime
    outcome: Outcome
    basis: Literal["machine", "reviewed"]
    by: str
    hit: bool = Field(description="False for a control, or a near-duplicate of a counted dream.")
    dream_withdrawn: bool
    lead_days: int
    provisional: bool
    provisional_reasons: list[str]
    ledger_class: str | None
    protocol: str | None
    evidence: dict[str, Any]

    @classmethod
    def of(cls, standing: Standing) -> "VerdictOut":
        pair, verdict, work = standing.pair, standing.verdict, standing.pair.work
        protocol = verdict.protocol if verdict else pair.protocol
        return cls.model_validate(
            {
                "id": verdict.entry.public_id if verdict and verdict.entry else None,
                "dream": pair.dream.public_id,
                "paper": work.arxiv_id or work.url,
                "paper_title": work.title,
                "paper_version": verdict.paper_version if verdict else 1,
                "paper_date": standing.paper_date,
                "outcome": standing.outcome,
                "basis": standing.basis,
                "by": verdict.by if verdict else "matcher",
                "hit": standing.is_hit,
                "dream_withdrawn": pair.dream.withdrawn_at is not None,
                "lead_days": standing.lead_days,
                "provisional": bool(standing.doubts),
                "provisional_reasons": standing.doubts,
                "ledger_class": (verdict.ledger_class or None)
                if verdict and standing.is_hit
                else None,
                "protocol": protocol.public_id if protocol else None,
                "evidence": {
                    **standing.evidence,
                    "searched_for_citations": standing.searched_for_citations,
                },
            }
        )


class DreamOut(BaseModel):
    """The texts and details are null while the dream is sealed, and after a redaction."""

    id: str
    url: str
    seq: int
    body_sha256: str
    received: datetime
    time: datetime = Field(description="The proven time, or until there is one the time received.")
    registrant: str = Field(description="The opaque id in the log.")
    handle: str | None
    run: str | None
    title: str | None
    connection: str | None
    mechanism: str | None
    testable_implication: str | None
    generator: str | None
    arm: str | None
    control: bool
    prompt_hash: str | None = None
    distance: float | None = None
    band: str | None = None
    claim_class: str | None = None
    public_sources: list[str] = []
    claimed_date: str | None = Field(None, description="The daemon's own word; it proves nothing.")
    source: str | None = None
    source_id: str | None = None
    confidence: str | None = None
    discard_reason: str | None = None
    expires: str | None = None
    parents: list[str]
    flags: list[str] = Field(description="`parent_refuted`, `parent_withdrawn`.")
    corrects: str | None
    corrected_by: list[str]
    duplicate_of: str | None
    sealed: bool
    revealed_at: datetime | None
    withdrawn: bool
    withdrawn_at: datetime | None
    withdrawal_reason: str | None
    redacted: bool
    rating: RatingOut | None
    timestamp: TimestampOut
    papers_searched: int
    verdicts: list[VerdictOut]

    @classmethod
    def of(cls, item: Described) -> "DreamOut":
        dream = item.dream
        texts = ("title", "connection", "mechanism", "testable_implication", "generator", "arm")
        proof = {"network": settings.BITCOIN_NETWORK, "proven_time": item.proof.proven_time}
        return cls.model_validate(
            {
                **dream.details,
                **{name: getattr(dream, name) or None for name in (*texts, "withdrawal_reason")},
                "id": dream.public_id,
                "url": absolute(dream.get_absolute_url()),
                "seq": dream.seq,
                "body_sha256": dream.entry.record.body_sha256.hex(),
                "received": dream.received,
                "time": item.time,
                "registrant": dream.registrant.registrant_id,
                "handle": dream.registrant.handle,
                "run": dream.run.public_id if dream.run else None,
                "control": dream.control,
                "parents": [parent.public_id for parent, _ in item.parents],
                "flags": item.flags,
                "corrects": dream.corrects.public_id if dream.corrects else None,
                "corrected_by": [later.public_id for later in dream.corrections.all()],
                "duplicate_of": item.duplicate_of,
                "sealed": dream.is_sealed,
                "revealed_at": dream.revealed_at,
                "withdrawn": dream.withdrawn_at is not None,
                "withdrawn_at": dream.withdrawn_at,
                "redacted": dream.redacted_at is not None,
                "rating": vars(item.rating) if item.rating else None,
                "timestamp": vars(item.proof) | proof,
                "papers_searched": item.papers_searched,
                "verdicts": [VerdictOut.of(standing) for standing in item.standings],
            }
        )


class DreamLink(BaseModel):
    id: str
    url: str
    seq: int
    body_sha256: str


class RunOut(BaseModel):
    id: str
    seq: int
    received: datetime
    registrant: str
    generator: str | None = None
    claimed_date: str | None = None
    counts: Counts | None = None
    cost: Cost | None = None
    dreams: list[DreamLink] = Field(description="In the order sent, repeats too.")

    @classmethod
    def of(cls, runs: list[Run]) -> list["RunOut"]:
        ids = {public_id for run in runs for public_id in run.dream_ids}
        links = {
            entry.public_id: DreamLink(
                id=entry.public_id,
                url=absolute(f"/dreams/{entry.public_id}/"),
                seq=entry.seq,
                body_sha256=entry.record.body_sha256.hex(),
            )
            for entry in Entry.objects.filter(public_id__in=ids)
        }
        return [
            cls(
                id=run.public_id,
                seq=run.pk,
                received=run.received,
                registrant=run.registrant.registrant_id,
                dreams=[links[public_id] for public_id in run.dream_ids],
                **run.details,
            )
            for run in runs
        ]


class Page(BaseModel):
    next: str | None = Field(description="The URL of the next page.")


class DreamPage(Page):
    items: list[DreamOut]


class RunPage(Page):
    items: list[RunOut]


class HitPage(Page):
    items: list[VerdictOut]
