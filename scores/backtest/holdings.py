"""The papers held, as a backtest sees them: their texts, and the time that they cover."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Q

from matching.coverage import stretch_before
from matching.engine.texts import Article
from matching.outcomes import LISTING_DELAY, PRIOR_WORK_WINDOW
from matching.works import Work
from papers.coverage import spans
from papers.models import Paper
from papers.versions import version_date
from scores.backtest.ideas import Dates
from scores.backtest.matches import HeldPaper, Version


@dataclass(frozen=True)
class Reach:
    before: int
    in_margin: int
    after: int
    # Of gap-free coverage: back from the margin's end, and on from it less the listing delay.
    since: datetime | None
    followed_days: float
    # False if that coverage is only a sample of arXiv.
    complete: bool


def held_papers(keys: Collection[int]) -> dict[int, HeldPaper]:
    papers = Paper.objects.filter(pk__in=keys).prefetch_related("other_versions")
    return {paper.pk: _held(paper) for paper in papers}


def _held(paper: Paper) -> HeldPaper:
    texts = {row.version: Article(row.title, row.abstract) for row in paper.other_versions.all()}
    texts[paper.version] = Article(paper.title, paper.abstract)
    versions = [
        Version(number, version_date(paper, number), texts.get(number))
        for number in range(1, paper.version + 1)
    ]
    return HeldPaper(paper.arxiv_id, Work.of_paper(paper).url, versions)


def reach(dates: Dates) -> Reach:
    counts = Paper.objects.aggregate(
        before=Count("pk", filter=Q(submitted_at__lte=dates.frozen)),
        in_margin=Count(
            "pk", filter=Q(submitted_at__gt=dates.frozen, submitted_at__lte=dates.start)
        ),
        after=Count("pk", filter=Q(submitted_at__gt=dates.start)),
    )
    covered = spans()
    if not (stretch := stretch_before(covered, dates.start)):
        return Reach(**counts, since=None, followed_days=0, complete=False)
    followed = (stretch[1] - LISTING_DELAY - dates.start) / timedelta(days=1)
    complete = stretch_before([span for span in covered if span.complete], dates.start) == stretch
    return Reach(**counts, since=stretch[0], followed_days=max(followed, 0), complete=complete)


def caveats(held: Reach, dates: Dates) -> list[str]:
    """What these papers cannot show."""
    said = []
    if not held.before:
        said.append(
            "No paper held is older than the freeze date, so an idea that counts as a hit may "
            "have been known already, and there is no mirror."
        )
    elif held.since is None or dates.frozen - held.since < PRIOR_WORK_WINDOW:
        said.append(
            "The papers held cover less than two years before the freeze date without a gap, so "
            "more ideas may have been known than are counted."
        )
    if not held.after:
        said.append(
            f"No paper held is later than the margin, which ends on {dates.start:%Y-%m-%d}. So "
            "there can be no hit, and no hit is no miss."
        )
    elif not held.followed_days:
        said.append(
            "The papers held do not cover the time after the margin without a gap. Hits are "
            "counted, but no rate can be estimated."
        )
    elif not held.complete:
        said.append(
            "The papers held are a sample of arXiv. Rates are those in this sample; lifts compare "
            "like with like."
        )
    return said
