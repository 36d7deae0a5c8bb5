"""Progress bars for long work."""

import sys
from typing import NoReturn

from tqdm import tqdm


def progress_bar(label: str, total: int | None, unit: str, *, show: bool) -> "tqdm[NoReturn]":
    """A bar on stderr, redrawn seldom where that is a file or a pipe."""
    return tqdm(
        desc=label,
        total=total,
        unit=unit,
        unit_scale=unit == "B",
        disable=not show or total == 0,
        mininterval=0.2 if sys.stderr.isatty() else 10,
    )
