"""Reading OAI-PMH lists into the store, a page at a time."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date

from django.utils import timezone

from common.http import Unreachable
from papers.formats.oai import OaiError, Page, parse_page
from papers.models import Listing
from papers.pacing import OAI, SCHEDULED, Manner, ask
from papers.store import Stored, mark_deleted, store_papers

logger = logging.getLogger(__name__)

STEP_PAGES = 20
_STEP_SECONDS = 30
_RESTARTS = 2
# So many unreadable records with no good one mean that the format changed.
_BROKEN_PAGE = 10


class Rejected(Unreachable):
    """The server answered with an OAI-PMH error."""

    def __init__(self, error: OaiError) -> None:
        super().__init__(f"{OAI.url} answered with the error {error}")
        self.code = error.code


@dataclass
class Run:
    """One call of a job: how it asks, when it must stop, and what it has got."""

    manner: Manner = SCHEDULED
    bounded: bool = True
    on_records: Callable[[int], object] = lambda _: None
    began: float = field(default_factory=time.monotonic)
    stored: Stored = field(default_factory=Stored)
    pages: int = 0
    deleted: int = 0
    unreadable: int = 0

    @property
    def spent(self) -> bool:
        overdue = time.monotonic() - self.began > _STEP_SECONDS
        return self.bounded and (self.pages >= STEP_PAGES or overdue)


def ask_page(params: Mapping[str, str], manner: Manner = SCHEDULED) -> Page:
    reply = ask(OAI, params=params, max_bytes=64 << 20, manner=manner)
    if reply.status != 200:
        raise Unreachable(f"{OAI.url} answered HTTP {reply.status}")
    try:
        return parse_page(reply.body)
    except OaiError as error:
        raise Rejected(error) from None
    except ValueError as error:
        raise Unreachable(f"the reply of {OAI.url} is of no use: {error}") from None


def read_list(job: str, set_spec: str, start: date, until: date | None, run: Run) -> Listing | None:
    """Store a set's records that changed in these days. None if the run is spent before the end.

    A later call for the same days goes on where this one stopped. The caller holds the job's lock.
    """
    saved = Listing.objects.filter(job=job, set_spec=set_spec)
    saved.exclude(start=start, until=until).delete()
    listing = saved.first() or Listing(job=job, set_spec=set_spec, start=start, until=until)
    restarts = 0
    tokens_seen = {listing.token} - {""}
    while not run.spent:
        asked_at = timezone.now()
        try:
            page = ask_page(_params(listing), run.manner)
        except Rejected as error:
            # Whatever the error, this token is of no more use.
            saved.delete()
            if error.code != "badResumptionToken" or restarts == _RESTARTS:
                raise
            restarts += 1
            listing.pk, listing.token, tokens_seen = None, "", set()
            continue
        _store(page, run)
        if not listing.token:
            # Later pages cannot vouch for what changed behind them while the list was read.
            listing.asked_at, listing.answered_at = asked_at, min(page.answered_at, timezone.now())
        if not page.token:
            saved.delete()
            return listing
        if page.token in tokens_seen:
            saved.delete()
            raise Unreachable(f"{OAI.url} sent the same resumption token twice")
        tokens_seen.add(page.token)
        listing.token = page.token
        listing.save()
    return None


def _params(listing: Listing) -> dict[str, str]:
    if listing.token:
        return {"verb": "ListRecords", "resumptionToken": listing.token}
    return {
        "verb": "ListRecords",
        "metadataPrefix": "arXivRaw",
        "set": listing.set_spec,
        "from": listing.start.isoformat(),
        **({"until": listing.until.isoformat()} if listing.until else {}),
    }


def _store(page: Page, run: Run) -> None:
    if len(page.problems) >= _BROKEN_PAGE and not page.records:
        raise Unreachable(f"no record from {OAI.url} can be read; the first is {page.problems[0]}")
    for problem in page.problems:
        logger.warning("Skipped the record %s", problem)
    now = timezone.now()
    for record in page.records:
        if record.submitted_at > now:
            logger.warning("%s is dated in the future (%s)", record.arxiv_id, record.submitted_at)
    run.stored += store_papers(page.records)
    run.deleted += mark_deleted(page.deleted)
    run.unreadable += len(page.problems)
    run.pages += 1
    run.on_records(len(page.records))
