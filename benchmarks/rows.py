"""The lines of the performance table."""

from collections.abc import Iterable
from dataclasses import dataclass

_VERDICTS = {True: "yes", False: "**no**", None: ""}


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    baseline: str
    target: str
    # None where the row only informs, or needs a size that this run left out.
    met: bool | None


def table(rows: Iterable[Row]) -> str:
    lines = ["| Work | Measured | Baseline | Target | Met |", "|---|---|---|---|---|"]
    for row in rows:
        cells = row.work, row.measured, row.baseline, row.target, _VERDICTS[row.met]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
