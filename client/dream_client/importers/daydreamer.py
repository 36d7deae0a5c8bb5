"""The Daydreamer skill's `ideas/NNN-<slug>.md`."""

import re
from pathlib import Path

from dream_client.importers.export import Draft, Night, uncounted_night
from dream_client.importers.fields import daemon_draft
from dream_client.importers.files import File
from dream_client.importers.markdown import trim, without_code

FORMAT = "daydreamer"
_FLAGS = re.IGNORECASE | re.MULTILINE
_TITLE = re.compile(r"^\W{0,6}daydream\s*#\s*\d+\W*$", _FLAGS)
_SYNTHESIS = re.compile(
    r"^[ \t]*(?:#+[ \t]*synthesis\b[ \t:#]*$|\*\*synthesis:?\*\*:?|synthesis[ \t]*\n[-=]{3,})",
    _FLAGS,
)
# All that follows any of these quotes memories. They count inside a code block too.
_PRIVATE = re.compile(
    r"^[^\w\n]{0,8}(?:(?:memory\s+trail|cycle\s+log)[^\w\n]*$|seed\s+memory\W{0,2}:"
    r"|source\s*\|\s*memory\s*\||cycle \d+ \| mode)",
    _FLAGS,
)


def recognises(file: File) -> bool:
    text = without_code(file.markdown)
    marks = [_TITLE.search(text[:1000]), _SYNTHESIS.search(text), _PRIVATE.search(text)]
    return sum(map(bool, marks)) >= 2


def read(files: list[File], notes: list[str]) -> list[Night]:
    folders: dict[Path, list[Draft]] = {}
    for file in files:
        if dream := _dream(file, notes):
            folders.setdefault(file.folder, []).append(dream)
    return [uncounted_night(FORMAT, dreams) for dreams in folders.values()]


def _dream(file: File, notes: list[str]) -> Draft | None:
    start = _SYNTHESIS.search(file.text)
    if start is None:
        notes.append(f"{file}: left out, as it has no Synthesis heading")
        return None
    header, rest = file.text[: start.start()], file.text[start.end() :]
    if "inconclusive" in _labelled(header, "status").lower():
        notes.append(f"{file}: left out, as its status is Inconclusive")
        return None
    end = _PRIVATE.search(rest)
    given = {
        "connection": trim(rest[: end.start()] if end else rest),
        "claimed_date": _labelled(header, "generated"),
    }
    return daemon_draft(given, str(file), notes)


def _labelled(header: str, label: str) -> str:
    found = re.search(rf"^\W{{0,6}}{label}\**[ \t]*:\**(.*)", header, _FLAGS)
    return found[1].strip() if found else ""
