"""Warnings about text that its owner may not mean to publish.

These are guesses, to be read in the preview. Every pattern is bounded or starts at a word's edge,
so the time taken is linear in the length of the text.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from dream_client.importers.links import find_wiki_link
from dream_client.note_paths import find_note_path


@dataclass(frozen=True)
class Risk:
    field: str
    kind: str
    # Enough to find the place, never the whole of what was found.
    hint: str


_KNOWN_KEY = re.compile(
    r"""(?<![A-Za-z0-9_-])(?:
        sk-(?=[\w-]{0,200}[\dA-Z])[\w-]{20}
      | [sr]k_(?:live|test)_\w{10}
      | (?:gh[pousr]|hf|npm|gsk|whsec)_[A-Za-z0-9]{20}
      | (?:github_pat_|glpat-|pypi-AgE|AIza|ya29\.|xox[abeprs]-)[\w-]{10}
      | dream_[0-9a-f]{48}
      | A[KS]IA[A-Z0-9]{16}
      | eyJ[\w-]{8,2000}\.eyJ
      | (?i:bearer)\ (?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16}
    )
    | -----BEGIN\ [A-Z ]{0,30}PRIVATE\ KEY
    | ://[^\s/:@]{0,100}:[^\s/@]{1,200}@
    | hooks\.slack\.com/services/\w""",
    re.VERBOSE,
)
_ASSIGNED = re.compile(
    r"""(?P<name>pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private)[ _-]?key)
    ["']?(?P<sign>\ {0,3}[:=]\ {0,3}|\ is\ )["'`]?(?P<value>[^\s"'`]{6,200})""",
    re.IGNORECASE | re.VERBOSE,
)
_LONG_WORD = re.compile(r"[A-Za-z0-9+/_-]{32,}")
_EMAIL_ADDRESS = re.compile(r"(?<=[\w+-])@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}(?![\w-])")
_HOME_PATH = re.compile(
    r"""(?<![\w.~-])(?:
        (?:/var|/usr|/export|/mnt/[a-z]|/[a-z]|/cygdrive/[a-z])?/(?:home|Users|root)/[\w.]
      | (?i:[a-z]:[\\/]{1,2}(?:users|documents\ and\ settings)[\\/]{1,2}\w)
      | (?<!/)~(?:[a-z][\w-]{0,31})?/[\w.] | ~\\[\w.]
      | \$\{?HOME\}?/ | (?i:%(?:userprofile|homepath|appdata)%)
    ) | \\(?:home|Users)\\\w""",
    re.VERBOSE,
)
_COMMENT = re.compile("%%|<!--")


def find_risks(payload: Mapping[str, Any]) -> list[Risk]:
    """At most one risk of each kind for each string in a dream's or a run's JSON."""
    risks = []
    for field, text in _strings(payload, ""):
        is_hash = field.rpartition(".")[2] == "prompt_hash"
        found = {
            "key or password": _find_secret(text) or (None if is_hash else _find_random(text)),
            "e-mail address": _EMAIL_ADDRESS.search(text),
            "home path": _HOME_PATH.search(text),
            "wiki link": find_wiki_link(text),
            "note path": find_note_path(text),
            "hidden comment": _COMMENT.search(text),
        }
        for kind, match in found.items():
            if match:
                hint = f"{match[0][:4]!r}... at character {match.start() + 1}"
                risks.append(Risk(field, kind, hint))
    return risks


def before_risks(text: str) -> str:
    """The whole words that come before anything worth a warning: safe to quote in a report."""
    finders = (
        _find_secret,
        _find_random,
        _EMAIL_ADDRESS.search,
        _HOME_PATH.search,
        find_wiki_link,
        find_note_path,
        _COMMENT.search,
    )
    while starts := [found.start() for find in finders if (found := find(text))]:
        text = " ".join((text[: min(starts)] + "_").split()[:-1])
    return text


def _strings(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _strings(item, f"{path}.{key}" if path else str(key))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from _strings(item, f"{path}[{index}]")


def _find_secret(text: str) -> re.Match[str] | None:
    return _KNOWN_KEY.search(text) or next(filter(_is_secret, _ASSIGNED.finditer(text)), None)


def _is_secret(assigned: re.Match[str]) -> bool:
    """Ideas about language models speak of tokens all the time, so the value must be no word."""
    value = assigned["value"].rstrip(".,;:!?)")
    mixed = bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
    if assigned["sign"].lower() == " is " and (not mixed or "-" in value):
        return False
    if assigned["name"].lower().startswith("pass"):
        return True
    is_code = bool(re.search(r"[(\[{<\\]", value))
    return mixed and not is_code and len(value) >= (8 if "key" in assigned["name"].lower() else 12)


def _find_random(text: str) -> re.Match[str] | None:
    return next((word for word in _LONG_WORD.finditer(text) if _is_random(word[0])), None)


def _is_random(word: str) -> bool:
    """Keys change between cases and digits far more often than names, paths or hex hashes do."""
    kinds = [(char.isupper(), char.isdigit()) for char in word if char.isalnum()]
    if len(set(kinds)) < 3:
        return False
    upper = sum(is_upper for is_upper, _ in kinds)
    changes = sum(before != after for before, after in pairwise(kinds))
    return upper > 0.2 * len(kinds) and changes > 0.45 * len(kinds)
