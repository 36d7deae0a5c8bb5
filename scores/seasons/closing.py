"""Close a season: log its table, and the figures that the table gives."""

import json
from collections import defaultdict
from dataclasses import asdict, replace
from datetime import datetime
from statistics import fmean

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from common.locks import job_lock
from dreams.models import Dream, Run
from matching.controls.models import Decoy, DecoyPair
from matching.coverage import matched_spans, stretch_before
from matching.models import Protocol, Search, Verdict
from matching.outcomes import LISTING_DELAY
from scores.gathering import gather, reviews
from scores.nights import nights
from scores.reading import one_moment
from scores.report import METHOD, as_json
from scores.seasons import table
from scores.seasons.declaring import dreams_of, seasons
from scores.seasons.terms import Season
from scores.trials import Trial
from timestamps.log import appending, log_size


def awaited(season: Season) -> str | None:
    """What the season still waits for, in words. None once it can be closed."""
    terms = season.terms
    # Papers dated in the future can take coverage past the present.
    if timezone.now() < terms.closes:
        return f"It takes dreams until {terms.closes:%Y-%m-%d}."
    needed = terms.ends + LISTING_DELAY
    stretch = stretch_before(matched_spans(), terms.opens)
    if not stretch or stretch[1] < needed:
        wanted = f"from {terms.opens:%Y-%m-%d} to {needed:%Y-%m-%d}"
        reached = f", and have been to {stretch[1]:%Y-%m-%d}" if stretch else ""
        return f"Papers must be matched without a gap {wanted}{reached}."
    return "Its decoys are still being matched." if _decoys_lag(dreams_of(season)) else None


def _decoys_lag(dreams: QuerySet[Dream]) -> bool:
    """Logged coverage speaks for dreams alone, and a finale cannot be completed later."""
    decoys = Decoy.objects.filter(dream__in=dreams, closed=False)
    owed = Q(protocol=None) | Q(settle_at__lte=timezone.now())
    return (
        decoys.filter(through__lt=F("dream__search__through")).exists()
        or DecoyPair.objects.filter(owed, decoy__in=decoys, aside_until=None).exists()
    )


def close_due(*, wait: bool = False, example_time: datetime | None = None) -> list[str]:
    """Returns the names of the seasons that it closed."""
    with job_lock("seasons", wait=wait):
        due = [season for season in seasons() if not season.finale and not awaited(season)]
        for season in due:
            _close(season, example_time)
    return [season.terms.name for season in due]


def _close(season: Season, example_time: datetime | None) -> None:
    terms, dreams = season.terms, dreams_of(season)
    with one_moment():
        trials = _without_prose(gather(dreams, until=terms.ends))
        bodies = table.parts(trials, nights(_runs(season)))
        reviewed, used, size = reviews(), _protocols(dreams), log_size()
    report = as_json(table.report_of(bodies, reviewed, terms.horizons))
    # RFC 8785 has no integers past 2**53, and daemons' counts may add up to more.
    content = {
        "report": json.loads(json.dumps(report), parse_int=float),
        "reviews": asdict(reviewed),
    }
    # One transaction: the whole finale is logged, or none of it.
    with appending(example_time) as log:
        about = season.declaration.id
        for body in bodies:
            log.add("season", body, refers_to=about, facts={"stage": "table"})
        facts = {
            "stage": "closed",
            "parts": len(bodies),
            "size": size,
            "method": METHOD,
            "protocols": used,
        }
        log.add("season", content, refers_to=about, facts=facts)


def _without_prose(trials: list[Trial]) -> list[Trial]:
    """A band's name is in a dream's body, which can be redacted, while this table cannot.

    So bands are numbered, by their mean distance.
    """
    distances: dict[str, list[float]] = defaultdict(list)
    for trial in trials:
        if band := trial.labels.get("band"):
            distances[band] += [] if trial.distance is None else [trial.distance]
    order = sorted(distances, key=lambda band: fmean(distances[band] or [float("inf")]))
    names = {band: f"band {place}" for place, band in enumerate(order, 1)}
    return [
        replace(trial, labels={**trial.labels, "band": names.get(trial.labels.get("band", ""), "")})
        for trial in trials
    ]


def _runs(season: Season) -> QuerySet[Run]:
    terms = season.terms
    runs = Run.objects.filter(
        pk__gt=season.declaration.seq, received__gte=terms.opens, received__lt=terms.closes
    )
    if not terms.generator:
        return runs
    own = Q(details__generator=terms.generator) | Q(pk__in=dreams_of(season).values("run"))
    return runs.filter(own)


def _protocols(dreams: QuerySet[Dream]) -> dict[str, str]:
    """The role of each protocol that searched for these dreams or gave one of them a verdict."""
    searches = Search.objects.filter(dream__in=dreams).values("protocol")
    verdicts = Verdict.objects.filter(pair__dream__in=dreams).values("protocol")
    used = Protocol.objects.filter(Q(pk__in=searches) | Q(pk__in=verdicts))
    return dict(used.values_list("public_id", "description__role"))
