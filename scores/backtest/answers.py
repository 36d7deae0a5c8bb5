"""Read the answers to a file of candidates: JSON lines, a JSON list, or CSV."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common.errors import RegistryError
from matching.judge.prompt import QUESTIONS, Judgement

_SAID = {"true": True, "yes": True, "y": True, "1": True}
_SAID |= {"false": False, "no": False, "n": False, "0": False}
_MOST_FAULTS_NAMED = 10
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Answerer:
    name: str
    # "person", "model", "judge", "matcher" or "unstated". Only a person's word counts as reviewed.
    kind: str


@dataclass(frozen=True)
class Answer:
    judgement: Judgement
    by: Answerer


UNSTATED = Answerer("somebody who gave no name", "unstated")


def read_answers(paths: Sequence[Path]) -> dict[str, Answer]:
    """By pair. A row with no answer is skipped; one that is half answered is a fault."""
    answers: dict[str, Answer] = {}
    places: dict[str, str] = {}
    faults = []
    for path in paths:
        by = UNSTATED
        for line, row in _rows(path):
            place = f"{path}, {line}"
            try:
                if not isinstance(row, dict):
                    raise ValueError("is not a JSON object")
                by = _answerer(row) or by
                if judgement := _judgement(row):
                    pair = _pair(row)
                    _keep(answers, pair, Answer(judgement, by), places.setdefault(pair, place))
            except ValueError as error:
                faults.append(f"{place}: {error}")
    if faults:
        more = len(faults) - _MOST_FAULTS_NAMED
        named = faults[:_MOST_FAULTS_NAMED] + [f"and {more} more"] * (more > 0)
        raise RegistryError("\n  ".join(["The answers cannot be used:", *named]))
    return answers


def _keep(answers: dict[str, Answer], pair: str, new: Answer, first_place: str) -> None:
    old = answers.setdefault(pair, new)
    # As in the registry, a person's answer supersedes a machine's.
    if (old.by.kind == "person") != (new.by.kind == "person"):
        answers[pair] = new if new.by.kind == "person" else old
    elif old.judgement != new.judgement:
        raise ValueError(f"answers {pair} otherwise than {first_place}")


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    try:
        # Only names and answers are read, so a spreadsheet's own encoding does no harm.
        text = path.read_bytes().decode("utf-8-sig", "replace")
    except OSError as error:
        raise RegistryError(f"{path} cannot be read: {error.strerror}") from None
    if text.lstrip().startswith("[") and isinstance(listed := _json(text), list):
        yield from ((f"item {number}", row) for number, row in enumerate(listed, 1))
    elif text.lstrip().startswith(("{", "[")):
        lines = enumerate(text.split("\n"), 1)
        yield from ((f"line {number}", _json(line)) for number, line in lines if line.strip())
    else:
        yield from _table(path, text)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _table(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    table = csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter)
    try:
        if lacking := [
            name for name in ("pair", *QUESTIONS) if name not in (table.fieldnames or ())
        ]:
            raise RegistryError(
                f"{path} is neither JSON lines nor a CSV file with the columns {', '.join(lacking)}"
            )
        yield from ((f"row {number}", row) for number, row in enumerate(table, 2))
    except csv.Error as error:
        raise RegistryError(f"{path}, line {table.line_num}: {error}") from None


def _text(value: object) -> str:
    return "" if value is None else " ".join(str(value).split())


def _pair(row: dict[str, Any]) -> str:
    if not (pair := _text(row.get("pair"))):
        raise ValueError("has answers but no `pair`")
    return pair


def _answerer(row: dict[str, Any]) -> Answerer | None:
    name, kind = _text(row.get("answered_by")), _text(row.get("answerer")).lower()
    if not name and not kind:
        return None
    if kind not in ("person", "model"):
        raise ValueError('`answerer` must be "person" or "model"')
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        raise ValueError(f"`answered_by` must be a name of at most {_LONGEST_NAME} characters")
    return Answerer(name, kind)


def _judgement(row: dict[str, Any]) -> Judgement | None:
    said = {name: _text(row.get(name)).lower() for name in QUESTIONS}
    if not any(said.values()):
        return None
    if blank := [name for name, word in said.items() if not word]:
        raise ValueError(f"leaves {' and '.join(blank)} unanswered; answer all three or none")
    if odd := [name for name, word in said.items() if word not in _SAID]:
        raise ValueError(f"{' and '.join(odd)} must be true or false (or yes or no)")
    return Judgement(quote="", **{name: _SAID[word] for name, word in said.items()})
