"""Finding files and reading each once."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dream_client.importers import encoding
from dream_client.importers.export import CannotImport
from dream_client.importers.values import field_name

MAX_FILE_BYTES = 128 * 2**20
MARKDOWN_SUFFIXES = {".md", ".markdown"}
JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
TABLE_SUFFIXES = {".csv", ".tsv"}
_SUFFIXES = MARKDOWN_SUFFIXES | JSON_SUFFIXES | TABLE_SUFFIXES | {".db", ".sqlite", ".sqlite3"}
_TOOL_FOLDERS = {"node_modules", "site-packages", "__pycache__", "__MACOSX"}
_BINARY_STARTS = (b"SQLite format 3\0", b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"%PDF-")
_JSON_START = re.compile(r'\s*(\{|\[\s*[{\]"])')
_JSON_KEY = re.compile(r'(?<!\\)"([^"\\\n]{1,60})"\s*:')


@dataclass
class File:
    path: Path
    # True if the owner pointed at this very file, not at a folder that holds it.
    named: bool = False

    def __str__(self) -> str:
        return str(self.path)

    @property
    def name(self) -> str:
        return self.path.name.lower()

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @cached_property
    def folder(self) -> Path:
        return self.path.parent.resolve()

    @cached_property
    def head(self) -> bytes:
        return self._read(2**16)

    @property
    def is_binary(self) -> bool:
        return self.head.startswith(_BINARY_STARTS)

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        if self.is_binary:
            return "", "binary"
        data = self._read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise CannotImport(f"{self}: larger than {MAX_FILE_BYTES // 2**20} MiB; split it")
        found = encoding.detect(data)
        return _unwrap(encoding.decode(data, found, str(self))), found

    @property
    def text(self) -> str:
        return self._decoded[0]

    @property
    def encoding_guessed(self) -> bool:
        return self._decoded[1] == encoding.WINDOWS

    @cached_property
    def is_json(self) -> bool:
        return self.suffix in JSON_SUFFIXES or bool(_JSON_START.match(self.text))

    @property
    def markdown(self) -> str:
        """The text, if it may be Markdown."""
        return "" if self.is_json or self.suffix in TABLE_SUFFIXES else self.text

    @cached_property
    def json_keys(self) -> set[str]:
        """Keys at any depth, found without parsing so that a broken file is still recognised."""
        found = set(_JSON_KEY.findall(self.text)) if self.is_json else set()
        return {field_name(key) for key in found}

    def beside(self, name: str) -> "File | None":
        return find(self.folder, name)

    def _read(self, size: int) -> bytes:
        try:
            with self.path.open("rb") as stream:
                return stream.read(size)
        except OSError as error:
            raise CannotImport(f"{self}: cannot be read ({error.strerror})") from None


def _unwrap(text: str) -> str:
    """Drop the code fence in which a chat model wraps a whole file. Line numbers stay."""
    first, _, rest = text.rstrip().partition("\n")
    if first.startswith("```") and rest.endswith("\n```") and rest.count("\n```") == 1:
        return "\n" + rest.removesuffix("```")
    return text


def files_in(folder: Path) -> list[File]:
    try:
        return [File(path) for path in sorted(folder.iterdir()) if path.is_file()]
    except OSError:
        return []


def find(folder: Path, name: str) -> File | None:
    return next((file for file in files_in(folder) if file.name == name), None)


def walk(root: Path, notes: list[str]) -> Iterator[File]:
    """Files that could hold dreams, by name. Hidden ones and linked folders are left alone."""

    def report(error: OSError) -> None:
        message = f"{error.filename}: cannot be read ({error.strerror})"
        if error.filename == str(root):
            raise CannotImport(message)
        notes.append(message)

    found: list[Path] = []
    for folder, folders, names in os.walk(root, onerror=report):
        folders[:] = [n for n in folders if not n.startswith(".") and n not in _TOOL_FOLDERS]
        found += (Path(folder, name) for name in names if not name.startswith("."))
    for path in sorted(found):
        # Unlike Path.is_file, this answers False for a file that may not be examined.
        if path.suffix.lower() in _SUFFIXES and os.path.isfile(path):  # noqa: PTH113
            yield File(path)
