"""A report in a few lines, for the terminal."""

from scores.backtest.shape import Document, SetReport
from scores.backtest.tables import comparison_in_words
from scores.exhibits.words import lift_text


def summary(document: Document) -> str:
    blocks = [_of_set(each) for each in document.sets]
    if document.comparison:
        table = comparison_in_words(document.comparison)
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _of_set(found: SetReport) -> str:
    by_day = f" by day {found.statistics.days}" if found.statistics.days else ""
    lines = [
        f"{found.name}, frozen on {found.frozen:%Y-%m-%d}, with a margin of "
        f"{found.margin_days} days",
        f"Ideas: {found.dreams:,}. Already known: {found.already_known:,}. Hits: {found.hits:,}.",
        f"Lift over decoys{by_day}: {lift_text(found.statistics.lift('decoys'))}. "
        f"Over the mirror in time: {lift_text(found.statistics.lift('mirror'))}.",
        *found.caveats,
    ]
    return "\n  ".join(lines)
