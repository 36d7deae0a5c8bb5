"""The headline figure beside its null, for pages other than /stats/."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from common.errors import Refusal
from scores import snapshots
from scores.exhibits import answer
from scores.report.shape import Headline

_HEADLINE = TypeAdapter(Headline)


@dataclass(frozen=True)
class Worded:
    # None while a large registry is first counted.
    figures: Headline | None
    verdict: str
    rate_beside_null: str = ""
    hits_beside_chance: str = ""


def headline() -> Worded:
    """One query, unless a small registry has changed since it was last counted."""
    try:
        stored = snapshots.read("headline", patient=False)
    except Refusal:
        return Worded(None, "The figures are being computed.")
    found = _HEADLINE.validate_python(stored.value)
    hits = answer.hits_beside_chance(found)
    if not stored.up_to_date:
        hits += f" As of {stored.as_of.day} {stored.as_of:%b %Y, %H:%M} UTC."
    beside_null = f"{answer.rate_beside_null(found)} {answer.with_donors(found)}".strip()
    return Worded(found, answer.verdict(found), beside_null, hits)
