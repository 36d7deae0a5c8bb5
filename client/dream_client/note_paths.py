"""Find the names of local files in a text, in linear time. Public addresses are passed over."""

import re

_PUBLIC = re.compile(
    r"""(?<![\w./-])(?:
        (?:https?|ftp)://
      | (?:[a-z0-9-]{1,63}\.){1,4}(?:com|org|net|io|edu|gov|dev|ai|co)/
      | [\w.-]{1,100}/[\w.-]{1,100}@[0-9a-f]{7,40}:
    )[^\s<>()\[\]`"]*""",
    re.IGNORECASE | re.VERBOSE,
)
_NOTE_SUFFIX = re.compile(
    r"""(?<=[^\s*`'"(/])(?<!(?<![\w/\\])readme)\.(?:md|markdown)(?!\w)""", re.IGNORECASE
)
# A name may hold spaces, so only a folder before it shows where it begins.
_PATH = re.compile(r"[^\s/\\`(]+[/\\][^\n`]*\Z|[^\s`(]*\Z")
_PATH_REACH = 120
_LOCAL = r"(?![<\s]{0,3}(?:\0|\#|//|mailto:|doi:|arxiv:))"
# `f[i](x)` is code: after a word, only a target with a file's suffix counts.
_LINK = re.compile(
    rf"""(?:!|(?<![\w\])]))\[[^\[\]\n]{{0,300}}\]\({_LOCAL}(?=[^()\n]{{0,300}}?[^\W\d]{{2}})
      | \]\({_LOCAL}[^()\[\n]{{1,300}}\.[a-z]\w{{1,4}}[)>\#\ ]
      | ^\[[^\[\]\n]{{1,300}}\]:\ {{1,3}}{_LOCAL}\S{{1,300}}\.[a-z]\w{{1,4}}>?$
      | \b(?:src|href)=["']{_LOCAL}[\w./]
      | \bobsidian://""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def find_note_path(text: str) -> re.Match[str] | None:
    """The first path of a note, or link to a local file."""
    text = _PUBLIC.sub(lambda address: "\0" * len(address[0]), text)
    found = [_LINK.search(text)]
    if suffix := _NOTE_SUFFIX.search(text):
        found.append(_PATH.search(text, max(0, suffix.start() - _PATH_REACH), suffix.end()))
    return min(filter(None, found), key=lambda match: match.start(), default=None)
