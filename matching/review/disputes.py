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
from matching.fulltexts import retry_now
from matching.models import Dispute, Pair
from matching.readable import still_readable
from papers.lookup import UnknownPaper, fetch_paper
from papers.models import Paper
from papers.records import parse_arxiv_id

_MOST_A_DAY = 20
_MOST_A_RUN = 5
_RETRY = timedelta(minutes=30)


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
    if bool(paper) == bool(source):
        raise Refusal(422, "name either an arXiv paper or another source", "paper")
    try:
        arxiv_id = parse_arxiv_id(paper) if paper else ""
    except ValueError as error:
        raise Refusal(422, str(error), "paper") from None
    with transaction.atomic():
        # Its lock also keeps two requests from making the same dispute.
        if not still_readable([dream.pk]):
            raise Refusal(409, "This dream's text is not public, so nothing can be compared.")
        pair = _source_pair(dream, source) if source else None
        if held := Paper.objects.filter(arxiv_id=arxiv_id).first():
            pair, _ = Pair.objects.get_or_create(dream=dream, paper=held)
        about = {"arxiv_id": arxiv_id} if arxiv_id else {"pair": pair}
        if repeated := dream.disputes.filter(user=user, closed_at=None, **about).first():
            return repeated
        name = f"limit of {_MOST_A_DAY} reports a day"
        spend(f"disputes {user.registrant_id}", 1, _MOST_A_DAY, timedelta(days=1), name)
        retry_now(Paper.objects.filter(arxiv_id=arxiv_id))
        fetch_at = timezone.now() if arxiv_id else None
        return dream.disputes.create(
            user=user, reason=reason, arxiv_id=arxiv_id, pair=pair, fetch_at=fetch_at
        )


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


def fetch_reported_papers(*, early: bool) -> None:
    """Held ones too: the report may be about a version that no harvest has brought."""
    owed = Dispute.objects.filter(fetch_at__isnull=False).order_by("fetch_at")
    for dispute in owed if early else owed.filter(fetch_at__lte=timezone.now())[:_MOST_A_RUN]:
        row, problem = Dispute.objects.filter(pk=dispute.pk), None
        try:
            paper: Paper | None = fetch_paper(dispute.arxiv_id)
        except (UnknownPaper, Unreachable) as error:
            paper, problem = Paper.objects.filter(arxiv_id=dispute.arxiv_id).first(), error
        with transaction.atomic():
            if paper and still_readable([dispute.dream_id]):
                # Settling it asks for the full text.
                pair, _ = Pair.objects.update_or_create(
                    dream_id=dispute.dream_id, paper=paper, defaults={"settle_at": timezone.now()}
                )
                row.update(pair=pair, fetch_at=None)
            elif isinstance(problem, UnknownPaper):
                row.update(closed_at=timezone.now(), problem=str(problem), fetch_at=None)
            else:
                row.update(fetch_at=timezone.now() + _RETRY)
