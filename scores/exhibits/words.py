"""Figures in words. A missing figure is named as missing, and never shown as zero."""

from scores.report.rates import Finding, Lift, Rate

TOO_FEW = "too little data"
FINDINGS: dict[Finding, str] = {
    "too_few": TOO_FEW,
    "above": "above the null",
    "below": "below the null",
    "no_difference": "no difference shown",
    "open": "depends on unjudged candidates",
}
BASES = {"either": "machine or reviewed", "machine": "machine", "reviewed": "reviewed"}
OUTCOMES = {"discovery": "Independent discovery", "adoption": "Adoption"}
NULLS = {"decoys": "Decoys", "control_arm": "Own control arm", "mirror": "Mirror in time"}
MEASURES = {
    "strict": "same idea",
    "machine": "same idea, machine",
    "reviewed": "same idea, reviewed",
    "with_donors": "same idea, with donors",
    "loose": "same topic",
}


def number(value: float) -> str:
    """Three figures at most after the point, and no exponent."""
    size = abs(value)
    places = 0 if size >= 100 else 1 if size >= 10 else 2 if size >= 1 else 3 if size >= 0.01 else 5
    text = f"{value:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def percent(share: float | None) -> str:
    if share is None:
        return TOO_FEW
    if 0 < share < 0.0001:
        return "<0.01%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{100 * share:.{1 if share >= 0.01 else 2}f}".rstrip("0").rstrip(".") + "%"


def count(how_many: int, one: str, several: str = "") -> str:
    return f"{how_many:,} {one if how_many == 1 else several or one + 's'}"


def times(ratio: float | None) -> str:
    if ratio is None:
        return "∞"
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2f}" if ratio else "0"


def rate_parts(rate: Rate, *, per_year: bool = False) -> tuple[str, str]:
    """The figure, and what qualifies it. An open range is the figure where there is one."""

    def say(value: float | None) -> str:
        return number(value) if per_year and value is not None else percent(value)

    if rate.most is None:
        return TOO_FEW, ""
    interval = f"{say(rate.low)} to {say(rate.high)}"
    if not rate.is_open:
        return (say(rate.value), interval) if rate.value is not None else (TOO_FEW, "")
    judged = "none decided" if rate.value is None else f"as judged {say(rate.value)}, {interval}"
    return f"open: {say(rate.least)} to {say(rate.most)}", judged


def lift_parts(lift: Lift) -> tuple[str, str]:
    if lift.finding == "too_few" or (lift.low is None and not lift.is_open):
        return TOO_FEW, ""
    interval = f"{times(lift.low)} to {times(lift.high)}"
    if lift.value is not None:
        judged = f"{times(lift.value)}×"  # noqa: RUF001
    else:
        judged = "no match in the null" if lift.dreams.hits else "no match on either side"
    if not lift.is_open:
        return judged, interval if lift.dreams.hits or lift.null.hits else ""
    least = lift.least if lift.dreams.least else 0
    most = lift.most if lift.dreams.most else 0
    decided = lift.low is not None and (lift.dreams.hits or lift.null.hits)
    span = f"open: {times(least)} to {times(most)}"
    return span, f"as judged {judged}, {interval}" if decided else "no judged match"


def _joined(figure: str, note: str) -> str:
    return f"{figure} ({note})" if note else figure


def rate_text(rate: Rate) -> str:
    return _joined(*rate_parts(rate))


def lift_text(lift: Lift) -> str:
    return _joined(*lift_parts(lift))
