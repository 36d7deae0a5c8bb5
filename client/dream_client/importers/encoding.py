"""Bytes to text, however an editor or a spreadsheet saved them."""

import codecs
import re

from dream_client.importers.export import CannotImport

# UTF-32 comes first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_UTF8_CHARACTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")
# Western text has an accent here and there; Cyrillic, Greek and Asian code pages have whole words.
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{5}")
WINDOWS = "cp1252"


def detect(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
    if max(even, odd) > min(len(data), 4096) // 20 + 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        # Damaged UTF-8 must fail as such: a wrong guess would be registered for good.
        if not _UTF8_CHARACTER.search(data) and not _OTHER_SCRIPT.search(data):
            return WINDOWS
    return "utf-8"


def decode(data: bytes, encoding: str, where: str) -> str:
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CannotImport(
            f"{where}, line {line}: the text is damaged or its encoding is unknown; "
            "save it as UTF-8"
        ) from None
    # Joined files have a mark at each seam, and DOS tools end a file with Ctrl-Z.
    return unix_lines(text).replace("\n\ufeff", "\n").lstrip("\ufeff").rstrip("\x1a")


def unix_lines(text: str) -> str:
    # CR CR LF is what Python's csv module writes on Windows to a file opened as text.
    return re.sub(r"\r\r\n|\r\n?", "\n", text)
