"""Routes for reviewing from outside, for disputes, and for checking the decoys."""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from common.errors import Refusal
from dream_client.content import FilledText, ShortText, Strict
from matching.controls.listing import ListedDecoy, listed
from matching.controls.models import Decoy, DecoyPair
from matching.controls.standins import first_of
from matching.judge import prompt
from matching.models import Pair
from matching.review.answering import FURTHER_QUESTIONS, Review, case_of, submit_review
from matching.review.disputes import Source, open_dispute
from matching.review.queue import Reviewer, next_pair
from registry.web.api.auth import SignedRequest, with_token
from registry.web.api.dreams import dream_or_404
from registry.web.paging import Paging, next_url, page_of
from registry.web.review.marking import Marker

router = Router(tags=["review"], auth=with_token)


class Skipping(BaseModel):
    skip: list[UUID] = Field([], max_length=100, description="Pairs that you cannot decide.")


class CaseOut(BaseModel):
    """It says nothing of scores, dates, registrants or controls."""

    key: UUID
    state: str
    dream: dict[str, str]
    paper: dict[str, str]
    questions: dict[str, str]
    first_abstract: str | None
    citation: str | None
    shared_author: str | None
    source: dict[str, str] | None
    messages: list[dict[str, str]] = Field(description="The fenced prompt, ready for a model.")


class NextCase(BaseModel):
    pair: CaseOut | None


class ReviewOut(BaseModel):
    basis: str
    by: str


class DisputeIn(Strict):
    reason: FilledText
    paper: ShortText = Field("", description="An arXiv id or URL.")
    source: Source | None = None


class DisputeOut(BaseModel):
    id: int


class DecoyPage(BaseModel):
    items: list[ListedDecoy]
    next: str | None


def _reviewer(request: SignedRequest) -> Reviewer:
    if not request.auth.user.is_reviewer:
        raise Refusal(403, "Only a reviewer may do that.")
    return Reviewer(request.auth.user, is_machine=request.auth.is_machine)


@router.get("/reviews/next", response=NextCase)
def next_review(request: SignedRequest, skipping: Query[Skipping]) -> NextCase:
    """`pair` is null when the queue is empty."""
    pair = next_pair(_reviewer(request), skipping.skip)
    if pair is None:
        return NextCase(pair=None)
    case = case_of(pair)
    shown: dict[str, Any] = asdict(case)
    if case.citation:
        marker = Marker(pair.dream.public_id, pair.work.arxiv_id, [])
        shown["citation"] = marker.blind(case.citation)
    return NextCase(
        pair=CaseOut(
            key=pair.key,
            dream=shown["idea"],
            paper=shown["article"],
            questions=prompt.QUESTIONS | FURTHER_QUESTIONS,
            messages=prompt.messages(case.idea, case.article),
            **shown,
        )
    )


@router.post("/reviews/{key}", response={201: ReviewOut})
def post_review(request: SignedRequest, key: UUID, review: Review) -> Status[ReviewOut]:
    reviewer = _reviewer(request)
    if (pair := first_of([Pair.objects.all(), DecoyPair.objects.all()], key=key)) is None:
        raise Refusal(404, "there is no such pair", "key")
    verdict = submit_review(pair, reviewer, review)
    return Status(201, ReviewOut(basis=verdict.basis, by=verdict.by))


@router.post("/dreams/{id}/disputes", response={201: DisputeOut})
def dispute(request: SignedRequest, id: str, dispute: DisputeIn) -> Status[DisputeOut]:
    """Report a paper, dispute the verdict on one, or name an earlier source outside arXiv."""
    opened = open_dispute(
        request.auth.user,
        dream_or_404(id),
        dispute.reason,
        paper=dispute.paper,
        source=dispute.source,
    )
    return Status(201, DisputeOut(id=opened.pk))


@router.get("/decoys", response=DecoyPage, auth=None)
def list_decoys(request: HttpRequest, paging: Query[Paging]) -> DecoyPage:
    """What each decoy is made of, so that `manage.py decoys` can check it against the log."""
    rows, cursor = page_of(Decoy.objects.only("pk"), paging)
    page = Decoy.objects.filter(pk__in=[row.pk for row in rows]).order_by("-pk")
    return DecoyPage(items=listed(page), next=next_url(request, cursor))
