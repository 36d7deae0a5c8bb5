"""Arithmetic on stretches of time."""

from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

# arXiv lists nothing on weekends and holidays, so a pause of up to a week is no gap in a sample.
SAMPLE_GAP = timedelta(days=7)
_PAPERS_A_DAY = 5
_PAPERS_A_RUN = 100


class Interval(NamedTuple):
    start: datetime
    end: datetime


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def years_before(day: date, years: int) -> date:
    return day - timedelta(days=round(365.25 * years))


def join(intervals: Iterable[Interval], gap: timedelta = timedelta()) -> list[Interval]:
    """The union, oldest first, bridging gaps of up to `gap`."""
    runs: list[Interval] = []
    for interval in sorted(intervals):
        if runs and interval.start - runs[-1].end <= gap:
            runs[-1] = Interval(runs[-1].start, max(runs[-1].end, interval.end))
        else:
            runs.append(interval)
    return runs


def dense_runs(papers_by_day: Mapping[date, int]) -> list[Interval]:
    """The stretches with a steady flow of papers. Strays and handfuls cover nothing."""
    busy = {midnight(day): n for day, n in papers_by_day.items() if n >= _PAPERS_A_DAY}
    runs = join((Interval(day, day + timedelta(days=1)) for day in busy), SAMPLE_GAP)
    return [
        run
        for run in runs
        if sum(n for day, n in busy.items() if run.start <= day < run.end) >= _PAPERS_A_RUN
    ]
