"""Whether a registrant may be among a paper's authors. Names are ambiguous: a reviewer decides."""

import re
import unicodedata
from collections.abc import Iterable

# Letters that are no base letter with an accent, in TeX and in Unicode.
_TEX_LETTER = re.compile(r"\\(ss|ae|oe|dj|[olij])(?![a-z]) ?|\\a(a)(?![a-z]) ?", re.I)
_TEX_ACCENT = re.compile(r"\\(?:[a-zA-Z](?=\{)|[^a-zA-Z])|[{}]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "\u0131": "i", "đ": "dj", "ß": "ss", "æ": "ae", "œ": "oe"}
)


def _parts(name: str) -> list[str]:
    name = _TEX_ACCENT.sub("", _TEX_LETTER.sub(lambda found: found[1] or found[2], name))
    plain = unicodedata.normalize("NFKD", name.lower().translate(_PLAIN_LETTERS))
    letters = "".join(char for char in plain if not unicodedata.combining(char))
    return [part for part in re.findall(r"[^\W\d_]+", letters.lower()) if part not in ("jr", "sr")]


def _same_person(declared: list[str], author: list[str]) -> bool:
    if not declared or not author or declared[-1] != author[-1]:
        return False
    short, long = sorted([declared[0], author[0]], key=len)
    return short == long or (len(short) == 1 and long.startswith(short))


def shared_author(declared_names: Iterable[str], authors: str) -> str | None:
    """The first author, in arXiv's free-form list, who has one of these names."""
    listed = re.split(r"[,;]|\band\b", re.sub(r"\([^()]*\)", "", authors))
    for name in declared_names:
        declared = _parts(" ".join(reversed(name.split(",", 1))))
        for author in listed:
            if _same_person(declared, _parts(author)):
                return author.strip()
    return None
