"""A trial for each dream, each daemon's control and each decoy."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet

from dreams.models import Dream
from matching.controls.following import Matched, ProvenTimes, Stretches
from matching.controls.models import DecoyPair, Reflection
from matching.models import Pair, Twin
from matching.outcomes import Clock
from scores.gathering import rows
from scores.gathering.claims import (
    Findings,
    donors_pairs,
    findings,
    first_match,
    first_stated,
    read_claims,
)
from scores.gathering.pairs import Dates, first_dates, mirror_sides
from scores.trials import Firsts, Mirror, Side, State, Trial

_DAY = timedelta(days=1)
_NOTHING = Dates()


def gather(only: QuerySet[Dream] | None = None, until: datetime | None = None) -> list[Trial]:
    """Of all dreams or `only` some. With `until`, later dreams and papers are left out."""
    dreams = Dream.objects.all() if only is None else only
    found = rows.dream_rows(dreams.filter(received__lte=until) if until else dreams)
    return list(_Gathering(found, until).trials()) if found else []


class _Gathering:
    def __init__(self, dreams: list[Any], until: datetime | None) -> None:
        self.dreams, self.until = dreams, until
        proven = ProvenTimes()
        self.clocks = {
            row.pk: Clock(
                row.received, proven.of(row.pk), row.revealed_at if row.was_sealed else row.received
            )
            for row in dreams
        }
        self.decoys = rows.decoy_rows()
        # Before the pairs: a search that goes on meanwhile then adds no follow-up without them.
        self.matched = Matched(row.through or 0 for row in (*dreams, *self.decoys.values()))
        self.reflections = Reflection.objects.filter(papers__gt=0).in_bulk()
        self.sides = mirror_sides()
        self.ratings, self.withheld = rows.ratings(), rows.first_withheld()
        self.reported = rows.helped_by_reports()

        self.claims, self.decoy_claims = read_claims(Pair), read_claims(DecoyPair)
        self.apart = donors_pairs(self.claims)
        self.dates = first_dates(self.clocks)
        with_decoys = {seq: self.clocks[seq] for seq in self.decoys if seq in self.clocks}
        self.decoy_dates = first_dates(with_decoys, decoys=True, apart=self.apart)

        # Prior work against one near-duplicate applies to all.
        originals = dict(Twin.objects.values_list("pk", "original_id"))
        self.stated = _earliest(
            (originals.get(seq, seq), first_stated(claims)) for seq, claims in self.claims.items()
        )
        self.open = _earliest(
            (originals.get(seq, seq), dates.open_since) for seq, dates in self.dates.items()
        )

    def trials(self) -> Iterator[Trial]:
        for row in self.dreams:
            # No null gets the help of an owner who reveals only winners, or of a user's report.
            chosen = row.was_sealed and self.withheld.get(row.registrant_id, row.pk) < row.pk
            helped = chosen or row.pk in self.reported
            decoy = None if helped else self.decoys.get(row.pk)
            trial = self._dream(row, decoy, mirrored=not helped)
            yield trial
            if decoy:
                yield self._decoy(row, decoy, trial)

    def _dream(self, row: Any, decoy: Any, *, mirrored: bool) -> Trial:
        clock, claims = self.clocks[row.pk], self.claims.get(row.pk, ())
        found = findings(claims, clock, self.stated.get(row.family))
        dates = self.dates.get(row.pk, _NOTHING)
        labels = {
            "generator": row.generator,
            "arm": row.arm,
            "band": row.band,
            "field": row.field,
            "run": row.night,
        }
        texts = decoy and (
            decoy.title,
            decoy.connection,
            decoy.mechanism,
            decoy.testable_implication,
        )
        return Trial(
            id=row.public_id,
            cluster=row.original or row.public_id,
            kind="control" if row.control else "dream",
            state=_state(row, found),
            followed_days=self._followed(clock, self._stretches(row, row.through), dates),
            firsts=self._firsts(clock, found, dates),
            prior_unjudged=_is_earlier(self.open.get(row.family), clock),
            mirror=self._mirror(row.pk) if mirrored else None,
            words=len(" ".join(texts).split()) if texts else 0,
            closeness=_number(decoy and decoy.real_closeness),
            labels={name: label for name, label in labels.items() if label},
            registrant=row.owner,
            distance=_number(row.distance),
            useful=self._useful(row.pk, first_match(claims, clock)),
        )

    def _decoy(self, row: Any, decoy: Any, dream: Trial) -> Trial:
        clock, claims = self.clocks[row.pk], self.decoy_claims.get(row.pk, ())
        found = findings(claims, clock, first_stated(claims), self.apart)
        dates = self.decoy_dates.get(row.pk, _NOTHING)
        donor_match = self._days(clock, found.firsts.pop("donor_match", None))
        # Nobody can cite a decoy.
        found.firsts.pop("open_citation", None)
        return replace(
            dream,
            id=f"{dream.id}-decoy",
            kind="decoy",
            state=_state(row, found),
            followed_days=self._followed(clock, self._stretches(row, decoy.through), dates),
            firsts=self._firsts(clock, found, dates),
            prior_unjudged=_is_earlier(dates.open_since, clock),
            mirror=None,
            stands_for=dream.id,
            donor_match=donor_match,
            words=0 if row.redacted_at else decoy.words,
            closeness=_number(decoy.closeness),
            useful=None,
        )

    def _stretches(self, row: Any, through: int | None) -> Stretches:
        """What cannot be searched is followed like the rest, and finds nothing."""
        unreadable = row.redacted_at or (row.was_sealed and not row.revealed_at)
        return self.matched.latest if unreadable else self.matched.at(through)

    def _followed(self, clock: Clock, stretches: Stretches, dates: Dates) -> float:
        if (stretch := stretches.around(clock.received)) is None:
            return 0.0
        waiting = dates.unassessed and dates.unassessed - timedelta(seconds=1)
        return max(0.0, (min(filter(None, (stretch.end, self.until, waiting))) - clock.time) / _DAY)

    def _days(self, clock: Clock, date: datetime | None) -> float | None:
        return (
            None
            if date is None or (self.until and date > self.until)
            else (date - clock.time) / _DAY
        )

    def _firsts(self, clock: Clock, found: Findings, dates: Dates) -> Firsts:
        for name in ("loose", "unjudged", "unreviewed"):
            if date := getattr(dates, name):
                found.note(name, date)
        return Firsts(**{name: self._days(clock, date) for name, date in found.firsts.items()})

    def _mirror(self, seq: int) -> Mirror | None:
        taken = self.reflections.get(seq)
        if taken is None or (self.until and taken.ends > self.until):
            return None
        before, after = (self.sides.get((seq, later), Side()) for later in (False, True))
        return Mirror(taken.papers, before, after) if before and after else None

    def _useful(self, seq: int, matched: datetime | None) -> bool | None:
        end = min(filter(None, (matched, self.until)), default=None)
        blind = [useful for at, useful in self.ratings.get(seq, ()) if end is None or at < end]
        return blind[-1] if blind else None


def _earliest(dated: Iterable[tuple[int, datetime | None]]) -> dict[int, datetime]:
    found = defaultdict(list)
    for family, date in dated:
        if date:
            found[family].append(date)
    return {family: min(dates) for family, dates in found.items()}


def _is_earlier(date: datetime | None, clock: Clock) -> bool:
    return date is not None and not clock.precedes(date)


def _state(row: Any, found: Findings) -> State:
    """Withdrawing a dream does not undo that it was known."""
    if found.known:
        return "already_known"
    if row.redacted_at:
        return "redacted"
    if row.withdrawn_at:
        return "withdrawn"
    return "unrevealed" if row.was_sealed and not row.revealed_at else "open"


def _number(text: str | None) -> float | None:
    return float(text) if text else None
