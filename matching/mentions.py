"""Find where a paper names a dream or the registry."""

import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import unquote

# Under this key: the registry's address, with no dream's id.
REGISTRY = ""
_CONTEXT_CHARS = 300
# What typesetting puts inside a word: a hyphen, a line break or both, or something invisible.
_BREAK = r"(?:[-\u00ad\u2010\u2011]\s{0,12}|[ \t]{0,4}\r?\n\s{0,12}|[\u200b-\u200d\u2060])?"
# A digit may touch an id on either side: that is how a footnote's mark reads.
_ID = re.compile(rf"(?<![a-z])d{_BREAK}r{_BREAK}m(?:{_BREAK}[a-z2-7]){{13}}", re.I | re.A)
# Abstracts come with their line breaks turned into spaces.
_SPACED_ID = re.compile(r"(?<![a-z])(drm[a-z2-7]{0,12}) ([a-z2-7]{1,13})(?![a-z])", re.I | re.A)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z\[])|\n\s*\n")


def find_mentions(text: str, links: Iterable[str] = (), registry_host: str = "") -> dict[str, str]:
    """The sentence around the first mention of each id. Ids that no dream has are among them."""
    # Folds the ligatures of a PDF: "fi" and "ff" can occur in an id.
    text = unicodedata.normalize("NFKC", text)
    found: dict[str, str] = {}
    spaced = (m for m in _SPACED_ID.finditer(text) if len(m[1]) + len(m[2]) == 16)
    for match in (*_ID.finditer(text), *spaced):
        if not text[match.end() : match.end() + 1].isalpha():
            dream_id = re.sub("[^a-z2-7]", "", match[0].lower())
            found.setdefault(dream_id, _sentence_around(text, match))
    if registry_host:
        host = re.compile(
            rf"(?<![\w.-])(?:www\.)?{_BREAK.join(map(re.escape, registry_host))}(?!\w)", re.I
        )
        if named := host.search(text):
            found[REGISTRY] = _sentence_around(text, named)
    for link in links:
        for name in find_mentions(unquote(link), (), registry_host):
            found.setdefault(name, _printable(f"A link to {link[:_CONTEXT_CHARS]}"))
    return found


def _sentence_around(text: str, match: re.Match[str]) -> str:
    before = _SENTENCE_END.split(text[max(0, match.start() - _CONTEXT_CHARS) : match.start()])[-1]
    after = _SENTENCE_END.split(text[match.end() : match.end() + _CONTEXT_CHARS])[0]
    return _printable(f"{before}{match[0]}{after}")


def _printable(text: str) -> str:
    return "".join(char for char in " ".join(text.split()) if char.isprintable())
