"""Names, numbers and dates as people type them. A ValueError never quotes the value."""

import json
import math
import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime

from dream_client.importers.encoding import unix_lines

_YES = {"true", "yes", "y", "1", "x", "on", "t"}
_NO = {"false", "no", "n", "0", "off", "f"}
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_TIME_OF_DAY = re.compile(r"[ T]\d\d?:\d\d(:\d\d)?( ?[AP]M)?$", re.IGNORECASE)
_MONTH_NAMES = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. '_\xa0\u202f]\d{3})+")


def field_name(label: object) -> str:
    """`Testable implication:` and `testableImplication` are both `testable_implication`."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", str(label)))
    return "_".join(re.findall(r"[^\W_]+", re.sub("['\u2019]", "", words).lower()))


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, float):
        return math.isnan(value)  # How pandas writes an empty cell.
    return value is None or value == [] or value == {}


def text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    if not isinstance(value, str):
        raise ValueError("must be text")
    return unix_lines(value).strip()


def label(value: object) -> str:
    """Text that may well be a number, such as an id."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    return text(value)


def flag(value: object) -> bool:
    word = str(value).strip().lower() if isinstance(value, str | int) else None
    if word not in _YES | _NO:
        raise ValueError("must be true or false")
    return word in _YES


def number(value: object) -> float:
    written = label(value).lstrip("$") if isinstance(value, str | int | float) else ""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", written):
        raise ValueError("has a comma that could mark thousands or decimals; write it as 1234.5")
    try:
        return float(written.replace(",", "."))
    except ValueError:
        raise ValueError("must be a number, such as 0.62") from None


def count(value: object) -> int:
    written = label(value) if isinstance(value, str | int | float) else ""
    if _GROUPED.fullmatch(written) and not re.fullmatch(r"\d+\.\d+", written):
        written = re.sub(r"\D", "", written)
    whole = re.fullmatch(r"(\d{1,15})(\.00?)?", written)
    if not whole:
        raise ValueError("must be a whole number, such as 1200")
    return int(whole[1])


def items(value: object) -> list[str]:
    """A list, or a cell that holds one: as JSON, or parted by lines, semicolons or bars."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str):
        value = [re.sub(r"^\s*[-*+] ", "", item) for item in re.split(r"[\n;|]", value)]
    if not isinstance(value, list):
        raise ValueError("must be a list")
    return [label(item) for item in value if not is_blank(item)]


def iso_date(value: object) -> str:
    written = " ".join(label(value).split())
    if _ISO_DAY.match(written):
        with suppress(ValueError):
            moment = re.sub(" (UTC|GMT)$", "Z", written).replace(" ", "T", 1).replace(" ", "")
            datetime.fromisoformat(moment)
            return moment
    written = _TIME_OF_DAY.sub("", written)
    if found := _YEAR_LAST.fullmatch(written):
        first, second, year = map(int, found.groups())
        if first != second and max(first, second) <= 12:
            raise ValueError("could be day/month or month/day; write it as YYYY-MM-DD")
        with suppress(ValueError):
            return date(year, min(first, second), max(first, second)).isoformat()
    if found := _YEAR_FIRST.fullmatch(written):
        with suppress(ValueError):
            return date(*(int(part) for part in found.groups() if part)).isoformat()
    words = " ".join(re.sub("[-,.]", " ", written).split())
    for form in _MONTH_NAMES:
        with suppress(ValueError):
            return datetime.strptime(words, form).date().isoformat()  # noqa: DTZ007
    raise ValueError("must be a date, written as YYYY-MM-DD")
