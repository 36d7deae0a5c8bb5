"""Any signed-in user may report a paper, dispute a verdict, or name a source outside arXiv."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated

from django.db import transaction
from django.utils import timezone
from pydantic import Field

from accounts.limits import spend
from accounts.models import User
from accounts.users import check_may_write
from common.errors import Refusal
from common.http import Unreachable
from dream_client.content import FilledText, ShortText, Strict
from dream_client.record import format_time
from dreams.models import Dream
from matching.models import Dispute, Pair
from papers.lookup import UnknownPaper, fetch_paper
from papers.models import Paper
from papers.records import parse_arxiv_id

_MOST_A_DAY = 20


class Source(Strict):
    """A public source outside arXiv."""

    url: Annotated[ShortText, Field(pattern=r"^https?://[^\s/]+\S*$")]
    title: Annotated[FilledText, Field(max_length=500)]
    passage: FilledText = Field(description="The words in which the source states the idea.")
    published: date = Field(strict=False)


def open_dispute(
    user: User, dream: Dream, reason: str, *, paper: str = "", source: Source | None = None
) -> Dispute:
    """No request waits for arXiv: a paper that is not held is fetched by the next match."""
    check_may_write(user)
    if not dream.connection:
        raise Refusal(409, "This dream's text is not public, so nothing can be compared with it.")
    if bool(paper) == bool(source):
        raise Refusal(422, "name either an arXiv paper or another source", "paper")
    try:
        arxiv_id = parse_arxiv_id(paper) if paper else ""
    except ValueError as error:
        raise Refusal(422, str(error), "paper") from None
    with transaction.atomic():
        pair = _source_pair(dream, source) if source else None
        if held := Paper.objects.filter(arxiv_id=arxiv_id).first():
            pair, _ = Pair.objects.get_or_create(dream=dream, paper=held)
        dispute, is_new = Dispute.objects.get_or_create(
            dream=dream,
            user=user,
            arxiv_id=arxiv_id,
            pair=pair,
            closed_at=None,
            defaults={"reason": reason},
        )
        if is_new:
            name = f"limit of {_MOST_A_DAY} reports a day"
            spend(f"disputes {user.registrant_id}", 1, _MOST_A_DAY, timedelta(days=1), name)
    return dispute


def _source_pair(dream: Dream, source: Source) -> Pair:
    # The start of the day, so that a doubt goes against the dream.
    published = datetime.combine(source.published, time.min, UTC)
    if source.published.year < 1000 or published > dream.received:
        raise Refusal(422, "a source outside arXiv must be earlier than the dream", "published")
    described = {
        "url": source.url,
        "title": source.title,
        "abstract": source.passage,
        "authors": "",
        "date": format_time(published),
    }
    same = dream.pairs.filter(source=described).first()
    return same or Pair.objects.create(dream=dream, source=described)


def fetch_reported_papers() -> None:
    for dispute in Dispute.objects.filter(pair=None, closed_at=None).order_by("pk"):
        try:
            held = Paper.objects.filter(arxiv_id=dispute.arxiv_id).first()
            paper = held or fetch_paper(dispute.arxiv_id)
        except UnknownPaper as error:
            dispute.closed_at, dispute.problem = timezone.now(), str(error)
        except Unreachable:
            continue
        else:
            dispute.pair, _ = Pair.objects.get_or_create(dream_id=dispute.dream_id, paper=paper)
        dispute.save(update_fields=["pair", "closed_at", "problem"])
