"""One line of the performance table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    baseline: str
    target: str
    # None where the row only informs, or needs a size that this run left out.
    met: bool | None
