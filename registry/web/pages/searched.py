"""What is known of the work before a dream, and how far the search for it went."""

from dataclasses import dataclass
from datetime import datetime

from matching.coverage import matched_spans, stretch_before
from matching.models import Pair
from matching.outcomes import Outcome
from matching.standing import Standing
from registry.web.described import Described


@dataclass(frozen=True)
class Searched:
    papers: int
    # The unbroken stretch of papers around or before the dream.
    stretch: tuple[datetime, datetime] | None
    days_before: int
    is_sample: bool
    # Papers that were retrieved, and that the matcher has yet to read beside the dream.
    unread: int


def searched_for(item: Described) -> Searched:
    spans, received = matched_spans(), item.dream.received
    stretch = stretch_before(spans, received)
    days_before = (received - stretch[0]).days if stretch else 0
    is_sample = not all(span.complete for span in spans)
    unread = item.dream.pairs.filter(paper__isnull=False, protocol=None, verdict=None).count()
    return Searched(item.papers_searched, stretch, days_before, is_sample, unread)


def came_first(standing: Standing) -> bool:
    return standing.paper_date <= standing.clock.received


def closest_earlier(item: Described) -> tuple[Pair, Outcome] | None:
    """Prior work if there is any; else the best of the shortlist, however loose it is."""
    if item.dream.redacted_at:
        return None
    for standing in item.standings:
        if standing.outcome == Outcome.ALREADY_KNOWN and came_first(standing):
            return standing.pair, standing.outcome
    earlier = item.dream.pairs.filter(paper__submitted_at__lte=item.dream.received)
    # A paper whose later version is the match is no earlier work.
    earlier = earlier.exclude(verdict__paper_date__gt=item.dream.received).exclude(protocol=None)
    pair = earlier.select_related("paper", "verdict").order_by("-score", "pk").first()
    if pair is None:
        return None
    outcomes = {standing.pair.pk: standing.outcome for standing in item.standings}
    return pair, outcomes.get(pair.pk, Outcome.UNRELATED)
