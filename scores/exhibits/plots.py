"""The four kinds of plot: curves, intervals, a histogram and bars."""

import math
from collections.abc import Callable, Sequence

from scores.exhibits import words
from scores.exhibits.svg import across, plot, tag, text, tick_label, ticks
from scores.report.rates import Lift, Rate
from scores.report.waiting import Point

_TOP, _BOTTOM, _HEIGHT = 20, 250, 292
# The share of the width that is left to the labels of the vertical axis.
_LEFT = 0.06
_ROW = 44
_LONGEST_LABEL = 34


def _frame(marks: list[float], say: Callable[[float], str], caption: str) -> list[str]:
    parts = [text(caption, "50%", _HEIGHT - 4, "tick", "middle")]
    for mark in marks:
        y = _down(mark / marks[-1])
        parts.append(tag("line", x1=0, x2="100%", y1=y, y2=y, kind="grid" if mark else "axis"))
        parts.append(text(say(mark), 0, y - 4, "tick") if mark else "")
    return parts


def _down(share: float) -> float:
    return _BOTTOM - (_BOTTOM - _TOP) * min(1.0, share)


def _right(share: float) -> float:
    return _LEFT + (1 - _LEFT) * share


def _day_labels(last: int, unit: int) -> list[str]:
    step = unit * math.ceil(last / unit / 6)
    days = range(0, last + 1, step)
    return [tick_label(f"{day:,}", _right(day / last), _BOTTOM + 17) for day in days]


def curves(description: str, lines: Sequence[tuple[str, list[Point]]]) -> str:
    """Each line with its interval as a band, and dashed where unjudged candidates could take it."""
    points = [point for _, line in lines for point in line if point.rate.most is not None]
    if not points:
        return ""
    last = max(point.days for point in points)
    # The interval flares where few dreams are left. That should not flatten the lines.
    top = max(point.rate.most or 0 for point in points)
    highest = max(point.rate.high or 0 for point in points)
    marks = ticks(min(highest, 2 * top) if highest > top > 0 else max(top, highest))

    def path(line: list[Point], name: str) -> list[str]:
        known = [(p.days, value) for p in line if (value := getattr(p.rate, name)) is not None]
        spots = [(0, 0.0), *known]
        return [f"{100 * _right(d / last):.2f},{_down(v / marks[-1]):.1f}" for d, v in spots]

    shapes = []
    for kind, line in lines:
        band = path(line, "high") + path(line, "low")[::-1]
        shapes.append(tag("polygon", points=" ".join(band), kind=f"band {kind}"))
        shapes.append(tag("polyline", points=" ".join(path(line, "value")), kind=f"line {kind}"))
        for end in ("least", "most"):
            if any(getattr(point.rate, end) != point.rate.value for point in line):
                spots = " ".join(path(line, end))
                shapes.append(tag("polyline", points=spots, kind=f"line open {kind}"))
    box = {"viewBox": f"0 0 100 {_HEIGHT}", "preserveAspectRatio": "none"}
    parts = _frame(marks, words.percent, "Days from the dream's time")
    parts += _day_labels(last, 30 if last >= 90 else 5 if last >= 10 else 1)
    parts.append(tag("svg", "".join(shapes), width="100%", height=_HEIGHT, **box))
    return plot(description, _HEIGHT, parts)


def histogram(description: str, width: int, stacks: Sequence[tuple[str, list[int]]]) -> str:
    totals = [sum(counts) for counts in zip(*(counts for _, counts in stacks), strict=True)]
    if not any(totals):
        return ""
    marks, bins = ticks(max(totals), whole=True), max(len(totals), 6)
    parts = _frame(marks, words.number, "Lead time in days") + _day_labels(bins * width, width)
    for place in range(len(totals)):
        below = 0
        size = {"x": across(_right((place + 0.05) / bins)), "width": across(0.85 / bins)}
        for kind, counts in stacks:
            top, base = _down((below + counts[place]) / marks[-1]), _down(below / marks[-1])
            if counts[place]:
                parts.append(tag("rect", y=top, height=base - top, kind=f"bar {kind}", **size))
            below += counts[place]
    return plot(description, _HEIGHT, parts)


def _row_labels(label: str, figure: str, y: int) -> str:
    short = label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
    return text(short, 0, y + 14, "label") + text(figure, "100%", y + 14, "figure", "end")


def bars(description: str, rows: Sequence[tuple[str, float, str]]) -> str:
    """Each row is a label, a size and that size in words."""
    if not (longest := max((size for _, size, _ in rows), default=0)):
        return ""
    parts = []
    for place, (label, size, figure) in enumerate(rows):
        width = across(max(size / longest, 0.002) if size else 0)
        parts.append(_row_labels(label, figure, place * _ROW))
        parts.append(tag("rect", x=0, y=place * _ROW + 21, width=width, height=12, kind="bar one"))
    return plot(description, len(rows) * _ROW, parts)


def rates(description: str, rows: Sequence[tuple[str, Rate]]) -> str:
    rows = [(label, rate) for label, rate in rows if rate.most is not None]
    marks = ticks(max((max(rate.high or 0, rate.most or 0) for _, rate in rows), default=0))
    axis = [(mark / marks[-1], words.percent(mark), "grid") for mark in marks]
    labelled = [(label, words.rate_parts(rate)[0], rate) for label, rate in rows]
    return _intervals(description, labelled, axis, lambda value: value / marks[-1])


def lifts(description: str, rows: Sequence[tuple[str, Lift]]) -> str:
    """On a scale of ratios, with no difference in the middle."""
    rows = [(label, lift) for label, lift in rows if lift.dreams.most or lift.null.most]
    rows = [(label, lift) for label, lift in rows if lift.finding != "too_few"]
    sizes = [abs(math.log(lift.value)) for _, lift in rows if lift.value]
    end = next((end for end in (4, 16) if math.log(end / 2) >= max(sizes, default=0)), 100)

    def place(ratio: float) -> float:
        return 0.5 + math.log(ratio, end) / 2 if ratio else 0

    root = math.isqrt(end)
    marks = {1 / end: f"1/{end}", 1 / root: f"1/{root}", 1: "1", root: f"{root}", end: f"{end}"}
    axis = [(place(at), label, "axis" if at == 1 else "grid") for at, label in marks.items()]
    labelled = [(label, words.lift_parts(lift)[0], lift) for label, lift in rows]
    return _intervals(description, labelled, axis, place)


def _intervals(
    description: str,
    rows: Sequence[tuple[str, str, Rate | Lift]],
    axis: list[tuple[float, str, str]],
    place: Callable[[float], float],
) -> str:
    if not rows:
        return ""

    def x(value: float | None) -> str:
        return across(1 if value is None else min(1, max(0, place(value))))

    parts = [tick_label(label, at, len(rows) * _ROW + 14) for at, label, _ in axis]
    for row, (label, figure, one) in enumerate(rows):
        y = row * _ROW + 28
        parts.append(_row_labels(label, figure, row * _ROW))
        for at, _, kind in axis:
            parts.append(tag("line", x1=across(at), x2=across(at), y1=y - 9, y2=y + 9, kind=kind))
        if one.is_open:
            parts.append(tag("line", x1=x(one.least or 0), x2=x(one.most), y1=y, y2=y, kind="span"))
        if one.low is not None:
            parts.append(tag("line", x1=x(one.low), x2=x(one.high), y1=y, y2=y, kind="line one"))
        if one.value is not None:
            parts.append(tag("circle", cx=x(one.value), cy=y, r=5, kind="bar one"))
    return plot(description, len(rows) * _ROW + 20, parts)
