"""How many dreams have had a hit by each day, and how long the hits took."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scores.estimates.intervals import Floats
from scores.report.rates import FEWEST_IDEAS, Rate, by_day, rounded
from scores.report.sample import Basis, Bounds, Outcome, Sample

KINDS: list[tuple[Outcome, Basis]] = [
    ("discovery", "either"),
    ("discovery", "machine"),
    ("discovery", "reviewed"),
    ("adoption", "either"),
    ("adoption", "machine"),
    ("adoption", "reviewed"),
]
_QUARTERS = (0.25, 0.5, 0.75)
_FEWEST_LEADS = 4


@dataclass(frozen=True)
class Point:
    days: int
    rate: Rate


@dataclass(frozen=True)
class Series:
    outcome: Outcome
    basis: Basis
    points: list[Point]
    # The days by which a quarter, a half and three quarters had a hit. None is "not reached".
    quartiles: list[float | None]


@dataclass(frozen=True)
class Leads:
    """The lead times seen, in whole days. Each idea has one: that of its earliest dream."""

    outcome: Outcome
    basis: Basis
    count: int
    # Hits by a paper later than the end of follow-up, which no rate counts yet.
    beyond_follow_up: int
    # Empty with too few leads.
    quartiles: list[float]
    bin_days: int
    histogram: list[int]


def series(dreams: Sample, outcome: Outcome, basis: Basis, horizons: Sequence[int]) -> Series:
    bounds = dreams.strict(outcome, basis)
    days = [bounds.judged.day_reaching(quarter) for quarter in _QUARTERS]
    # Once the last few dreams at risk have had a hit, the curve says nothing of the rest.
    sound = [rounded(day) if day is not None and _is_enough(bounds, day) else None for day in days]
    return Series(outcome, basis, curve(bounds, horizons), sound)


def _is_enough(bounds: Bounds, day: float) -> bool:
    return bounds.judged.ideas_followed(day) >= FEWEST_IDEAS


def curve(bounds: Bounds, days: Sequence[int]) -> list[Point]:
    return [Point(day, by_day(bounds, day).rate()) for day in days]


def curve_days(dreams: Sample) -> list[int]:
    """About twenty days, evenly spaced, up to the last that enough ideas have reached."""
    order = np.argsort(-dreams["followed"], kind="stable")
    _, firsts = np.unique(dreams["cluster"][order], return_index=True)
    if len(firsts) < FEWEST_IDEAS:
        return []
    last = int(dreams["followed"][order[np.sort(firsts)[FEWEST_IDEAS - 1]]])
    width = _width(last, 26)
    return sorted({*range(width, last, width), last}) if last > 0 else []


def _width(longest: float, most: int) -> int:
    fitting = (width for width in (1, 5, 15, 30, 90) if longest < width * most)
    return next(fitting, 365 * (math.floor(longest / (365 * most)) + 1))


def observed_leads(dreams: Sample, outcome: Outcome, basis: Basis = "either") -> Floats:
    first = dreams.first(outcome, basis)
    hit = np.isfinite(first)
    names, places = np.unique(dreams["cluster"][hit], return_inverse=True)
    longest = np.zeros(len(names))
    np.maximum.at(longest, places, np.floor(first[hit]))
    return longest


def quartiles(leads: Floats) -> list[float]:
    return np.quantile(leads, _QUARTERS).tolist() if len(leads) >= _FEWEST_LEADS else []


def leads(dreams: Sample) -> list[Leads]:
    seen = {kind: observed_leads(dreams, *kind) for kind in KINDS}
    longest = max(days.max(initial=-1) for days in seen.values())
    width = max(15, _width(longest, 18))
    found = []
    for (outcome, basis), days in seen.items():
        within = dreams.ideas(dreams.cohort(dreams.first(outcome, basis)).hit)
        bars = np.bincount((days // width).astype(int), minlength=int(longest // width) + 1)
        beyond = len(days) - within
        found.append(
            Leads(outcome, basis, len(days), beyond, quartiles(days), width, bars.tolist())
        )
    return found
