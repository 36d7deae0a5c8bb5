"""Declare a season, and read seasons back from the registry's own log."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import QuerySet
from pydantic import ValidationError

from common.errors import RegistryError
from dream_client.content import Labels, explain
from dreams.models import Dream
from matching.models import Protocol
from scores.report import HORIZONS
from scores.seasons.terms import NAME_PATTERN, Season, Terms, seasons_in
from timestamps.log import appending
from timestamps.models import Entry

_LONGEST_HORIZON = 36_500


def seasons() -> list[Season]:
    entries = Entry.objects.filter(kind="season").order_by("seq")
    return seasons_in([entry.record for entry in entries])


def dreams_of(season: Season) -> QuerySet[Dream]:
    """Control arms too."""
    terms = season.terms
    dreams = Dream.objects.filter(
        pk__gt=season.declaration.seq, received__gte=terms.opens, received__lt=terms.closes
    )
    return dreams.filter(generator=terms.generator) if terms.generator else dreams


def declare(
    name: str,
    *,
    closes: datetime,
    ends: datetime,
    protocol: str,
    opens: datetime | None = None,
    generator: str = "",
    horizons: Sequence[int] = HORIZONS,
    example_time: datetime | None = None,
) -> Season:
    """Without `opens`, it opens at once."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise RegistryError("a season's name is up to 40 of a-z, 0-9 and -, such as spring-2027")
    try:
        generator = Labels(generator=generator).generator or ""
    except ValidationError as error:
        raise RegistryError(explain(error)) from None
    if not Protocol.objects.filter(public_id=protocol, description__role="matcher").exists():
        raise RegistryError(f"{protocol} is not a matcher protocol of this log")
    with appending(example_time) as log:
        times = (moment.replace(microsecond=0) for moment in (opens or log.received, closes, ends))
        opens, closes, ends = times
        terms = Terms(name, opens, closes, ends, protocol, sorted(set(horizons)), generator)
        _check(terms, log.received)
        if any(season.terms.name == name for season in seasons()):
            raise RegistryError(f"there is a season named {name} already, and none can be changed")
        return Season(log.add("season", facts=terms.facts()), [], None)


def _check(terms: Terms, now: datetime) -> None:
    if terms.opens < now:
        raise RegistryError(
            "a season must be declared beforehand, and this one would open in the past. "
            "To score earlier ideas, use backtest"
        )
    if not terms.opens < terms.closes <= terms.ends:
        raise RegistryError("a season must open before it closes, and close no later than it ends")
    if not terms.horizons or terms.horizons[0] < 1:
        raise RegistryError("a horizon is a positive number of days")
    if terms.horizons[0] > (days := (terms.ends - terms.opens) // timedelta(days=1)):
        raise RegistryError(
            f"the season lasts {days} days, so no dream could reach its first horizon of "
            f"{terms.horizons[0]}. Let it end later, or give a shorter horizon"
        )
    if terms.horizons[-1] > _LONGEST_HORIZON:
        raise RegistryError(f"a horizon is at most {_LONGEST_HORIZON:,} days")
