"""One table, worded for a page and spelled out for a spreadsheet."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from defusedcsv import csv

from scores.exhibits import words
from scores.report.rates import Lift, Rate


@dataclass(frozen=True)
class Cell:
    text: str
    note: str
    # Its columns in the CSV, by what they add to the header. All of a column have the same.
    fields: dict[str, object]
    is_number: bool = True


Value = Cell | Rate | Lift | str | int | float | None
_RATE_FIELDS = ("value", "low", "high", "least", "most", "hits", "of", "at_risk")
_LIFT_FIELDS = ("value", "low", "high", "least", "most", "finding")


def worded(value: object, text: str) -> Cell:
    return Cell(text, "", {"": value})


def share(value: float | None) -> Cell:
    return worded(value, "n/a" if value is None else words.percent(value))


def rate_cell(rate: Rate, *, per_year: bool = False) -> Cell:
    fields = {name: getattr(rate, name) for name in _RATE_FIELDS}
    return Cell(*words.rate_parts(rate, per_year=per_year), fields)


def cell(value: Value) -> Cell:
    match value:
        case Cell():
            return value
        case Rate():
            return rate_cell(value)
        case Lift():
            return Cell(*words.lift_parts(value), {n: getattr(value, n) for n in _LIFT_FIELDS})
        case str():
            return Cell(value, "", {"": value}, is_number=False)
        case None:
            return worded(None, "n/a")
    return worded(value, words.number(value))


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[Cell]]

    @classmethod
    def of(cls, header: Sequence[str], rows: Iterable[Sequence[Value]]) -> "Table":
        return cls(list(header), [[cell(value) for value in row] for row in rows])

    @property
    def columns(self) -> list[tuple[str, bool]]:
        """Each heading, and whether numbers stand under it."""
        numbers = [one.is_number for one in self.rows[0]] if self.rows else []
        return list(zip(self.header, numbers, strict=False))

    def csv(self) -> str:
        header = self.header
        if self.rows:
            columns = zip(self.header, self.rows[0], strict=True)
            header = [f"{h}: {part}" if part else h for h, one in columns for part in one.fields]
        values = ([value for one in row for value in one.fields.values()] for row in self.rows)
        return as_csv(header, values)


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text never becomes a formula, and numbers stay numbers, negative ones too."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerows([[_inert(value) for value in row] for row in (header, *rows)])
    return out.getvalue()


def _inert(value: object) -> object:
    # defusedcsv looks at the first character, but spreadsheets skip blanks before a formula.
    if isinstance(value, str) and value[:1].isspace():
        return f"'{value}"
    return value
