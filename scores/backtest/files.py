"""Write a backtest's folder."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from common.errors import RegistryError
from scores.backtest import candidates, page, tables
from scores.backtest.answers import read_answers
from scores.backtest.shape import Document
from scores.exhibits import present
from scores.exhibits.tables import as_csv

REPORT_JSON = "report.json"


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = error.filename if error.filename and Path(error.filename).exists() else folder
        raise RegistryError(f"{place} cannot be written: {error.strerror}") from None


def prepare(folder: Path) -> None:
    """Fail before the long work, not after it."""
    if folder.exists() and not folder.is_dir():
        raise RegistryError(f"{folder} is a file, and the report needs a folder")
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()


def write_report(folder: Path, document: Document) -> None:
    texts = {
        "report.html": page.self_contained(document),
        REPORT_JSON: json.dumps(document.as_json(), indent=1) + "\n",
        "ideas.csv": tables.ideas_csv(document),
    }
    if document.comparison:
        texts["comparison.csv"] = tables.comparison_csv(document.comparison)
    for each in document.sets:
        for name, exhibit in present(each.statistics).exhibits.items():
            texts[f"figures/{each.name}/{name}.csv"] = exhibit.csv()
    with _writing(folder):
        for name, text in texts.items():
            _write(folder / name, text)


def write_candidates(folder: Path, rows: Sequence[dict[str, Any]]) -> list[Path]:
    """Returns the files. One in which somebody has begun to answer is never written over."""
    forms: dict[str, Callable[[Sequence[dict[str, Any]]], str]] = {
        "jsonl": candidates.as_lines,
        "csv": _as_table,
    }
    for number in count(1):
        stem = "candidates" if number == 1 else f"candidates-{number}"
        paths = {folder / f"{stem}.{suffix}": form for suffix, form in forms.items()}
        if not any(map(_worked_on, paths)):
            break
    if not rows and number > 1 and not any(path.exists() for path in paths):
        return []
    with _writing(folder):
        for path, form in paths.items():
            _write(path, form(rows))
    return list(paths)


def _as_table(rows: Sequence[dict[str, Any]]) -> str:
    cells = [[row.get(name) for name in candidates.COLUMNS] for row in rows]
    # Without the mark, Excel misreads UTF-8.
    return "\ufeff" + as_csv(candidates.COLUMNS, cells)


def _worked_on(path: Path) -> bool:
    try:
        return path.exists() and bool(read_answers([path]))
    except RegistryError:
        return True


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="replace", newline="")
