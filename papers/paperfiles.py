"""Finding paper files and reading their lines, whatever the compression and encoding."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path

from papers.formats.kaggle import Line, parse_line

# The longest real lines list thousands of authors, in some 200 kB.
_MAX_LINE = 2_000_000
_UNDECODED = re.compile("[\udc80-\udcff]")


class BadFile(Exception):
    """The file, or the rest of it, cannot be read."""


def find_files(path: Path) -> list[Path]:
    """The file itself, or the paper files in and below a folder."""
    try:
        if not path.is_dir():
            if not path.exists():
                raise BadFile("no such file or folder")
            return [path]
        found = sorted(filter(_holds_papers, path.rglob("*")))
    except OSError as error:
        raise BadFile(error.strerror) from None
    if not found:
        raise BadFile("no paper files (.jsonl, .ndjson or .json, gzip too) in this folder")
    return found


def _holds_papers(path: Path) -> bool:
    name = path.name.lower().removesuffix(".gz")
    if name.startswith(".") or not path.is_file():
        return False
    if not name.endswith(".json"):
        return name.endswith((".jsonl", ".ndjson"))
    # The Kaggle snapshot is named .json, and so are files that have nothing to do with papers.
    try:
        with closing(read_lines(path, lambda _: None)) as lines:
            parse(next(filter(str.strip, lines), ""))
    except ValueError:
        return False
    except BadFile:
        pass  # The import will say what is wrong with it.
    return True


def read_lines(path: Path, on_position: Callable[[int], object]) -> Generator[str, None, None]:
    """Each line, cut short if it is overlong. `on_position` is told the bytes read now and then."""
    try:
        with path.open("rb") as file, _as_text(file) as text:
            for number, line in enumerate(_bounded_lines(text)):
                if number % 500 == 0 and file.seekable():
                    on_position(file.tell())
                if line.startswith("{") and not line.endswith("\n") and _is_cut(line):
                    raise BadFile(f"the file is cut short, in line {number + 1:,}")
                yield line
    except EOFError:
        raise BadFile("the gzip file is cut short; download it again") from None
    except (gzip.BadGzipFile, zlib.error, UnicodeError) as error:
        raise BadFile(f"the file is damaged ({error})") from None
    except OSError as error:
        raise BadFile(error.strerror or str(error)) from None


def parse(line: str) -> Line:
    if len(line) > _MAX_LINE:
        raise ValueError(f"longer than {_MAX_LINE:,} characters; each line must hold one paper")
    if not line.isascii() and _UNDECODED.search(line):
        raise ValueError("not UTF-8; save the file in that encoding")
    # Files joined with `cat` carry their byte-order marks into the middle.
    return parse_line(line.removeprefix("\ufeff"))


def _as_text(file: io.BufferedReader) -> io.TextIOWrapper:
    start = file.peek(4)
    if start.startswith(b"PK\x03\x04"):
        raise BadFile("this is a zip archive; unzip it first")
    data = gzip.GzipFile(fileobj=file) if start.startswith(b"\x1f\x8b") else file
    if data.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return io.TextIOWrapper(data, "utf-16")
    return io.TextIOWrapper(data, "utf-8-sig", errors="surrogateescape")


def _bounded_lines(text: io.TextIOWrapper) -> Iterator[str]:
    while line := text.readline(_MAX_LINE + 1):
        rest = line
        while len(rest) > _MAX_LINE and not rest.endswith("\n"):
            rest = text.readline(_MAX_LINE + 1)
        yield line


def _is_cut(last_line: str) -> bool:
    try:
        json.JSONDecoder(strict=False).raw_decode(last_line)
    except (ValueError, RecursionError):
        return len(last_line) <= _MAX_LINE
    return False
