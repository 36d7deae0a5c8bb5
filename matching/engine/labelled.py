"""Reading a labelled set: a folder of dreams.jsonl, papers.jsonl and labels.jsonl."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .texts import Article, Idea

LABELS = ("same_idea", "same_topic", "contradicts", "unrelated")


class BadLabelledSet(Exception):
    """The message names the file, and the line where there is one."""


@dataclass(frozen=True)
class Label:
    dream: str
    paper: str
    label: str
    by: str  # Who wrote the dream, in sets that say.


@dataclass(frozen=True)
class LabelledSet:
    ideas: dict[str, Idea]
    articles: dict[str, Article]
    labels: list[Label]


@dataclass(frozen=True)
class _Row:
    place: str
    fields: dict[str, Any]

    def error(self, problem: str) -> BadLabelledSet:
        return BadLabelledSet(f"{self.place}: {problem}")

    def required(self, name: str) -> str:
        value = self.optional(name)
        if not value.strip():
            raise self.error(f"`{name}` is missing or empty")
        return value

    def optional(self, name: str) -> str:
        value = self.fields.get(name)
        if value is not None and not isinstance(value, str):
            raise self.error(f"`{name}` must be a string")
        return value or ""


def read_labelled_set(directory: Path) -> LabelledSet:
    dreams, papers = _by_id(directory / "dreams.jsonl"), _by_id(directory / "papers.jsonl")
    ideas = {
        key: Idea(
            row.required("connection"),
            row.optional("title"),
            row.optional("mechanism"),
            row.optional("testable_implication"),
        )
        for key, row in dreams.items()
    }
    articles = {
        key: Article(row.optional("title"), row.required("abstract")) for key, row in papers.items()
    }
    labels: dict[tuple[str, str], Label] = {}
    for row in _rows(directory / "labels.jsonl"):
        dream, paper, label = map(row.required, ("dream", "paper", "label"))
        if dream not in ideas:
            raise row.error(f"the dream {dream!r} is not in dreams.jsonl")
        if paper not in articles:
            raise row.error(f"the paper {paper!r} is not in papers.jsonl")
        if label not in LABELS:
            raise row.error(f"`label` is {label!r}, not one of {', '.join(LABELS)}")
        if (dream, paper) in labels:
            raise row.error("this pair already has a label")
        by = row.optional("by") or dreams[dream].optional("by") or "all"
        labels[dream, paper] = Label(dream, paper, label, by)
    if not labels:
        raise BadLabelledSet(f"{directory / 'labels.jsonl'}: holds no labels")
    return LabelledSet(ideas, articles, list(labels.values()))


def _by_id(path: Path) -> dict[str, _Row]:
    found: dict[str, _Row] = {}
    for row in _rows(path):
        key = row.required("id")
        if found.setdefault(key, row) is not row:
            raise row.error(f"the id {key!r} is used twice")
    return found


def _rows(path: Path) -> Iterator[_Row]:
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise BadLabelledSet(f"{path}: {error.strerror}") from error
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise BadLabelledSet(f"{place}: not valid JSON ({error})") from error
        if not isinstance(fields, dict):
            raise BadLabelledSet(f"{place}: not a JSON object")
        yield _Row(place, fields)
