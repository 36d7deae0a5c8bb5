"""The comparison in words, for a page or a terminal, and the figures as CSV."""

from dataclasses import asdict

from scores.backtest.shape import Comparison, Document, IdeaRow, Row
from scores.exhibits.tables import as_csv
from scores.exhibits.words import TOO_FEW, lift_text, rate_text

_RATES = ("known_share", "rate")
_LIFTS = ("over_decoys", "with_donors", "loose_over_decoys", "over_mirror", "loose_over_mirror")
_FIGURES = ("value", "low", "high", "least", "most")


def comparison_in_words(comparison: Comparison) -> list[list[str]]:
    """A column for each set, under a row of their names."""
    columns = [_in_words(row, comparison.days) for row in (*comparison.rows, comparison.together)]
    return [[label, *(column[label] for column in columns)] for label in columns[0]]


def _in_words(row: Row, days: int) -> dict[str, str]:
    ranks = " to ".join(map(str, dict.fromkeys(row.rank or ())))
    return {
        "Set": row.name,
        "Ideas (distinct)": f"{row.dreams:,} ({row.distinct:,})",
        "Already known": rate_text(row.known_share),
        "Hits, at any time": f"{row.hits:,}",
        f"Hit rate by day {days}": rate_text(row.rate),
        f"Decoys' rate by day {days}": rate_text(row.over_decoys.null),
        "Lift over decoys": lift_text(row.over_decoys),
        "The same, with donors' papers": lift_text(row.with_donors),
        "Lift over the mirror": lift_text(row.over_mirror),
        "Same topic: lift over decoys": lift_text(row.loose_over_decoys),
        "Same topic: lift over the mirror": lift_text(row.loose_over_mirror),
        "Decoys found too easy": {True: "yes", False: "no", None: TOO_FEW}[row.easy_null],
        "Rank that the intervals allow": ranks or "none",
    }


def comparison_csv(comparison: Comparison) -> str:
    rows = [_in_numbers(row, comparison.days) for row in (*comparison.rows, comparison.together)]
    return as_csv(list(rows[0]), [list(row.values()) for row in rows])


def _in_numbers(row: Row, days: int) -> dict[str, object]:
    cells = {"days": days, **row.model_dump(exclude={*_RATES, *_LIFTS, "rank"})}
    for name in (*_RATES, *_LIFTS):
        figures = asdict(getattr(row, name))
        cells |= {f"{name}_{part}": figures[part] for part in _FIGURES}
    best, worst = row.rank or (None, None)
    return {"name": row.name} | cells | {"best_rank": best, "worst_rank": worst}


def ideas_csv(document: Document) -> str:
    rows = [[each.name, *row.model_dump().values()] for each in document.sets for row in each.ideas]
    return as_csv(["set", *IdeaRow.model_fields], rows)
