"""What a subscriber is owed, and when. Plain functions."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

# After each failure, in order: about three days in all.
RETRY_DELAYS = [
    timedelta(seconds=seconds)
    for seconds in (5, 15, 60, 300, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 86400, 86400)
]
_LEAST_PATIENCE = sum(RETRY_DELAYS, timedelta())
# More notices than this, due together, go as one summary.
MOST_SINGLY = 5
_A_MONDAY_MORNING = datetime(2024, 1, 1, 8, tzinfo=UTC)


def levels_met(*, provisional: bool, basis: str) -> set[str]:
    met = {"all": True, "settled": not provisional, "reviewed": basis == "reviewed"}
    return {level for level, is_met in met.items() if is_met}


def next_notice(*, believed: str | None, outcome: str | None, told: bool, wanted: bool) -> str:
    """The kind of notice that brings a subscriber up to date, or nothing.

    `believed` and `outcome` are the hit's outcome as last told and as it is; None is "no hit".
    `wanted` is whether it meets the subscription today. A correction does not wait for that.
    """
    if believed == outcome:
        return ""
    if believed:
        return "changed" if outcome else "reversed"
    return ("restored" if told else "found") if wanted else ""


def retry_delay(failures: int, asked_seconds: int = 0) -> timedelta:
    """A receiver may ask for longer, up to the longest of our own delays."""
    asked = timedelta(seconds=min(asked_seconds, RETRY_DELAYS[-1].total_seconds()))
    return max(RETRY_DELAYS[min(failures, len(RETRY_DELAYS)) - 1], asked)


def is_hopeless(failures: int, age: timedelta) -> bool:
    """Tries that somebody brought forward by hand do not shorten a delivery's life."""
    return failures > len(RETRY_DELAYS) and age >= _LEAST_PATIENCE


def last_digest_time(now: datetime) -> datetime:
    """The latest Monday, 08:00 UTC."""
    return now - (now - _A_MONDAY_MORNING) % timedelta(weeks=1)


def delivery_id(subscription: str, about: Iterable[str]) -> str:
    """Derived, so that a database put back from a backup resends under the same id."""
    digest = hashlib.sha256("\n".join([subscription, *sorted(about)]).encode())
    return f"msg_{digest.hexdigest()[:32]}"
