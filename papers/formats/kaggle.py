"""One line of the Kaggle arXiv snapshot."""

import json
from contextlib import suppress
from datetime import date, datetime
from typing import Any, NamedTuple

from papers.records import (
    PaperRecord,
    iso_times,
    parse_arxiv_id,
    parse_time,
    parse_version,
    says_withdrawn,
)


class Line(NamedTuple):
    record: PaperRecord
    # The day of the last change, which is what OAI-PMH selects on.
    modified: date


def parse_line(text: str) -> Line:
    """Raises ValueError, with a message that names the field at fault."""
    row = _object(text)
    arxiv_id = parse_arxiv_id(_text(row, "id", required=True))
    times = _times(row.get("versions"))
    date_basis = _text(row, "date_basis").strip().lower() or "v1"
    if date_basis not in ("v1", "listed"):
        raise ValueError(f'"date_basis" must be "v1" or "listed", not {date_basis[:60]!r}')
    abstract, comments = _text(row, "abstract", required=True), _text(row, "comments")
    record = PaperRecord(
        arxiv_id=arxiv_id,
        title=_text(row, "title", required=True),
        abstract=abstract,
        submitted_at=times[1],
        authors=_text(row, "authors", separator=", "),
        comments=comments,
        categories=_text(row, "categories", separator=" "),
        date_basis=date_basis,
        version=max(times),
        versions=iso_times(times),
        withdrawn=says_withdrawn(abstract, comments),
    )
    for name in ("title", "abstract"):
        if not getattr(record, name):
            raise ValueError(f'"{name}" is empty')
    modified = max(times.values()).date()
    with suppress(ValueError, TypeError):
        modified = max(modified, date.fromisoformat(row.get("update_date", "")))
    return Line(record, modified)


def _object(text: str) -> dict[str, Any]:
    try:
        row = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON ({error.msg}, column {error.pos + 1})") from None
    except RecursionError:
        raise ValueError("not JSON (nested too deeply)") from None
    if not isinstance(row, dict):
        raise ValueError("not a JSON object; each line must hold one paper")
    return row


def _text(row: dict[str, Any], name: str, *, required: bool = False, separator: str = "") -> str:
    value = row.get(name)
    if value is None:
        if required:
            raise ValueError(f'"{name}" is missing')
        return ""
    if separator and isinstance(value, list) and all(isinstance(item, str) for item in value):
        return separator.join(value)
    # An id read as a number has lost its zeros: 0704.0010 and 704.001 are the same number.
    if not isinstance(value, str):
        raise ValueError(f'"{name}" must be text in quotes')
    return value


def _times(versions: object) -> dict[int, datetime]:
    shape = '"versions" must be a list like [{"version": "v1", "created": "2024-05-01T09:30:00Z"}]'
    if not isinstance(versions, list):
        raise ValueError(shape)
    times = {}
    for item in versions:
        if not isinstance(item, dict) or not isinstance(item.get("created"), str):
            raise ValueError(shape)
        try:
            times[parse_version(str(item.get("version")))] = parse_time(item["created"])
        except ValueError as error:
            raise ValueError(f'"versions": {error}') from None
    if 1 not in times:
        raise ValueError('"versions" lacks v1, whose time is the date of the paper')
    return times
