"""The headline rate and its null, as two bars on one scale."""

from dataclasses import dataclass

from scores.exhibits.words import percent
from scores.report.rates import Rate
from scores.report.shape import Headline


@dataclass(frozen=True)
class Bar:
    label: str
    figure: str
    note: str
    # Shares of the full width. Between the first two lies what unjudged candidates leave open.
    least: float
    most: float
    low: float
    high: float


def bars(headline: Headline | None) -> list[Bar]:
    """None without a null: a rate alone would say more than is known."""
    if headline is None or headline.days is None or headline.lift.finding == "too_few":
        return []
    rates = {"Dreams": headline.lift.dreams, "Decoys": headline.lift.null}
    scale = max(end or 0 for rate in rates.values() for end in (rate.most, rate.high)) or 1
    return [_bar(label, rate, scale) for label, rate in rates.items()]


def _bar(label: str, rate: Rate, scale: float) -> Bar:
    figure = percent(rate.value)
    note = f"95% interval {percent(rate.low)} to {percent(rate.high)}"
    if rate.is_open:
        figure = f"{percent(rate.least)} to {percent(rate.most)}"
        note = "some candidates are unjudged"
    ends = (rate.least, rate.most, *((None, None) if rate.is_open else (rate.low, rate.high)))
    return Bar(label, figure, note, *(round(100 * (end or 0) / scale, 1) for end in ends))
