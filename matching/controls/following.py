"""Each idea's clock, and how far the papers after it have been matched."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import datetime

from matching.controls.models import Round
from matching.coverage import from_facts, stretch_before
from matching.outcomes import LISTING_DELAY
from papers.intervals import Interval
from timestamps.models import Entry, Stamp
from timestamps.proofs import proof_states


class ProvenTimes:
    """For any number of entries in a few queries: all between two stamps share one time."""

    def __init__(self) -> None:
        stamps = Stamp.objects.filter(unbeaten=True, pk__gt=0).order_by("pk")
        self._sizes = list(stamps.values_list("pk", flat=True))
        states = proof_states(size - 1 for size in self._sizes)
        self._times = [*(states[size - 1].proven_time for size in self._sizes), None]

    def of(self, seq: int) -> datetime | None:
        return self._times[bisect_right(self._sizes, seq)]


class Stretches:
    """The gap-free stretches of one coverage entry."""

    def __init__(self, entry: Entry | None = None) -> None:
        self._spans = from_facts(entry.record.facts["spans"]) if entry else []
        self._starts = sorted({span.start for span in self._spans})
        self._found: dict[int, Interval | None] = {}

    def around(self, moment: datetime) -> Interval | None:
        """It ends early by the listing delay: its last papers may not all be listed yet."""
        place = bisect_right(self._starts, moment)
        if place not in self._found:
            found = stretch_before(self._spans, moment)
            self._found[place] = found and Interval(found[0], found[1] - LISTING_DELAY)
        stretch = self._found[place]
        return stretch if stretch and stretch.end > moment else None


class Matched:
    """The coverage that holds for ideas whose search has come to these paper change numbers.

    That is the last one logged before any dream's search went further.
    """

    def __init__(self, cursors: Iterable[int] = ()) -> None:
        entries = Entry.objects.filter(kind="coverage").order_by("seq")
        seqs = list(entries.values_list("seq", flat=True))
        rounds = list(Round.objects.order_by("pk").values_list("pk", "log_size"))
        stops = [through for through, _ in rounds]
        places = {}
        for cursor in set(cursors) - {0}:
            further = bisect_right(stops, cursor)
            passed = further < len(rounds)
            places[cursor] = bisect_right(seqs, rounds[further][1] - 1) if passed else len(seqs)
        wanted = {seqs[place - 1]: place for place in (*places.values(), len(seqs)) if place}
        read = {wanted[entry.seq]: Stretches(entry) for entry in entries.filter(seq__in=wanted)}
        self._none = Stretches()
        self._at = {cursor: read.get(place, self._none) for cursor, place in places.items()}
        self.latest = read.get(len(seqs), self._none)

    def at(self, cursor: int | None) -> Stretches:
        return self._at.get(cursor or 0, self._none)
