"""SVG elements and axes. Widths are in percent, so a plot fits any screen and keeps its type size.

There is no style attribute: static/scores.css has the colours, and the CSP allows nothing else.
"""

import math
from collections.abc import Iterable
from html import escape


def tag(name: str, inside: str = "", **attributes: object) -> str:
    """`inside` is markup. In a name, _ stands for -, and `kind` is the class."""
    written = "".join(
        f' {"class" if key == "kind" else key.replace("_", "-")}="{_value(value)}"'
        for key, value in attributes.items()
    )
    return f"<{name}{written}>{inside}</{name}>" if inside else f"<{name}{written}/>"


def _value(value: object) -> str:
    return f"{round(value, 2):g}" if isinstance(value, float) else escape(str(value))


def text(words: str, x: object, y: float, kind: str = "", anchor: str = "start") -> str:
    return tag("text", escape(words), x=x, y=y, kind=kind, text_anchor=anchor)


def across(share: float) -> str:
    return f"{round(100 * share, 2):g}%"


def plot(description: str, height: int, parts: Iterable[str]) -> str:
    size = {"width": "100%", "height": height}
    return tag("svg", "".join(parts), kind="plot", role="img", aria_label=description, **size)


def ticks(top: float, whole: bool = False) -> list[float]:
    """From zero to a round number at or above `top`, in at most five steps."""
    top = top if top > 0 else 1
    unit = 10.0 ** math.floor(math.log10(top / 5))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size * 5 >= top)
    step = max(step, 1) if whole else step
    return [step * n for n in range(math.ceil(top / step - 1e-9) + 1)]


def tick_label(words: str, share: float, y: float) -> str:
    anchor = "start" if share < 0.02 else "end" if share > 0.98 else "middle"
    return text(words, across(share), y, "tick", anchor)
