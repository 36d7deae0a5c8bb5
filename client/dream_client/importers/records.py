"""JSON, JSON Lines and YAML. PyYAML's messages quote the text, so they are not passed on."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from dream_client.importers.export import CannotImport
from dream_client.importers.files import File
from dream_client.importers.values import field_name, is_blank

Record = dict[str, Any]
_NEXT_VALUE = re.compile(r"[^\s,]")


class _TextLoader(yaml.SafeLoader):
    """Leaves values as typed: YAML would read the arm `no` as false and the id `010` as 8."""

    yaml_implicit_resolvers = {
        first: [(tag, form) for tag, form in resolvers if tag.endswith(":null")]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def as_record(value: object) -> Record:
    """A mapping under our spelling of its keys; anything else is empty."""
    record: Record = {}
    for key, item in value.items() if isinstance(value, Mapping) else ():
        if is_blank(record.get(name := field_name(key))):
            record[name] = item
    return record


def json_values(file: File) -> Iterator[tuple[str, Any]]:
    """Each top-level value with its place, so one reader serves both JSON and JSON Lines."""
    text, decoder = file.text, json.JSONDecoder(strict=False)
    line, start, end = 1, 0, 0
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A line that was cut short is noticed only on a later one.
            at = line if file.suffix in (".jsonl", ".ndjson") else error.lineno
            raise CannotImport(f"{file}, line {at}: not valid JSON ({_cause(error)})") from None
        except (ValueError, RecursionError):
            raise CannotImport(
                f"{file}, line {line}: JSON is nested too deeply or holds a huge number"
            ) from None
        yield f"{file}, line {line}", value


def _cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
    if after.startswith(("//", "/*", "#")):
        return "comments are not allowed"
    if before.endswith(",") and after.startswith(("]", "}")):
        return "a comma stands before the closing bracket"
    if not after:
        return "the file ends too early"
    return error.msg.removesuffix(" at").removesuffix(" starting")


def json_records(file: File) -> Iterator[tuple[str, Record]]:
    for where, value in json_values(file):
        if isinstance(value, list):
            yield from listed_records(value, f"{file}, item")
        else:
            yield where, _object(value, where)


def listed_records(listed: list[Any], place: str) -> Iterator[tuple[str, Record]]:
    for position, item in enumerate(listed, 1):
        yield f"{place} {position}", _object(item, f"{place} {position}")


def _object(value: object, where: str) -> Record:
    if value is not None and not isinstance(value, dict):
        raise CannotImport(f"{where}: must be a JSON object with named fields")
    return as_record(value)


def yaml_record(text: str, where: str, first_line: int = 1) -> Record:
    # YAML forbids tabs in indentation; editors insert them all the same.
    text = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text).replace(":\xa0", ": ")
    try:
        return as_record(yaml.load(text, _TextLoader))
    except yaml.MarkedYAMLError as error:
        line = first_line + (error.problem_mark.line if error.problem_mark else 0)
        raise CannotImport(
            f"{where}, line {line}: not valid YAML; put quotes around a value that holds a colon"
        ) from None
    except Exception:  # A tag such as !!int or !!timestamp raises whatever its conversion does.
        raise CannotImport(f"{where}: not valid YAML") from None
