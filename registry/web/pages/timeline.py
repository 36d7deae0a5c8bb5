"""What happened to a dream, in order."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from matching.outcomes import Outcome
from matching.standing import Standing
from registry.web.described import Described

Kind = Literal["received", "anchored", "revealed", "withdrawn", "corrected", "redacted", "paper"]
# A candidate or a loose match is no event: nothing is known to have happened.
_UNEVENTFUL = (Outcome.CANDIDATE, Outcome.SAME_TOPIC, Outcome.UNRELATED)


@dataclass(frozen=True)
class Event:
    at: datetime
    kind: Kind
    standing: Standing | None = None


def timeline(item: Described) -> list[Event]:
    dream = item.dream
    moments: list[tuple[datetime | None, Kind]] = [
        (dream.received, "received"),
        (item.proof.proven_time, "anchored"),
        (dream.revealed_at, "revealed"),
        (dream.withdrawn_at, "withdrawn"),
        (dream.redacted_at, "redacted"),
    ]
    moments += [(later.received, "corrected") for later in dream.corrections.all()]
    events = [Event(at, kind) for at, kind in moments if at]
    events += [
        Event(standing.paper_date, "paper", standing)
        for standing in item.standings
        if standing.outcome not in _UNEVENTFUL
    ]
    return sorted(events, key=lambda event: event.at)
