"""CSV and TSV as spreadsheets save them."""

import csv
import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from dream_client.importers.export import CannotImport
from dream_client.importers.files import File
from dream_client.importers.records import Record
from dream_client.importers.values import field_name

_HEADER_WITHIN_ROWS = 30
_NO_VALUE = {"NULL", "null", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "\\N", "-"}


@dataclass
class Header:
    delimiter: str
    row: int
    names: list[str]


def find_header(file: File, known: Collection[str]) -> Header | None:
    """The row and delimiter that give the most known columns. Titles may stand above it."""
    best, most = None, 0
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(file.text), delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):
            for number, cells in enumerate(islice(rows, _HEADER_WITHIN_ROWS), 1):
                names = [field_name(cell) for cell in cells]
                if (score := len({name for name in names if name in known})) > most:
                    best, most = Header(delimiter, number, names), score
    return best


def table_records(
    file: File, header: Header, known: Collection[str]
) -> Iterator[tuple[str, Record]]:
    names = header.names
    for name in names:
        if name in known and names.count(name) > 1:
            raise CannotImport(f"{file}, row {header.row}: two columns are called {name}")
    for number, cells in islice(_rows(file, header.delimiter), header.row, None):
        where = f"{file}, row {number}"
        filled = [cell for cell in cells if cell.strip()]
        is_comment = len(filled) == 1 and cells[0].startswith("# ")
        if not filled or is_comment or [field_name(cell) for cell in cells] == names:
            continue
        if field_name(filled[0]) in ("total", "totals", "grand_total"):
            raise CannotImport(f"{where}: a row of totals is not a dream; remove it")
        if any(cell.strip() for cell in cells[len(names) :]):
            raise CannotImport(
                f"{where}: has {len(cells)} cells, but the header has {len(names)}; "
                f"put quotes around text that holds {header.delimiter!r}"
            )
        cells = ["" if cell.strip() in _NO_VALUE else cell for cell in cells]
        cells += [""] * (len(names) - len(cells))
        yield where, {name: cell for name, cell in zip(names, cells, strict=False) if name}


def _rows(file: File, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # Read loosely, an unclosed quote would pull private columns and later rows into one cell.
    rows = csv.reader(
        io.StringIO(file.text), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    number = 0
    try:
        for number, cells in enumerate(rows, 1):
            yield number, cells
    except csv.Error as error:
        cause = (
            "a cell is far too long"
            if "field limit" in str(error)
            else "a quote is not closed, or a quote inside a quoted cell is not doubled"
        )
        raise CannotImport(f"{file}, row {number + 1}: {cause}") from None
