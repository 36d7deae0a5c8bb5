"""The dream blocks of a `morning.md`."""

import re
from dataclasses import dataclass

from dream_client.importers.markdown import trim

Ticks = tuple[bool, bool]  # KEEP, KNOWN

_HEADING = re.compile(r" {0,3}#{2,4}\s*(k?\d{1,6})[.)](?!\d)(.*)", re.IGNORECASE)
_COMMENT = re.compile(r"<!--\s*dream:\s*([^\s|]+)", re.IGNORECASE)
_LABEL = re.compile(
    r"\s*(?:\*\*|__|#{3,5} )(mechanism|check this week)(?:[.:]?(?:\*\*|__)[.:]?|[.:]?\s*$)(.*)",
    re.IGNORECASE,
)
_SOURCES = re.compile(r"\W{0,6}sources?\W{0,2}:", re.IGNORECASE)
_SOURCE_MARKS = re.compile(r"`|\[\[|\.md\b|\bdistance \d|\bcritic:", re.IGNORECASE)
_BOX = re.compile(r"\s*(?:[-*+]\s*)?\[([^\]]{0,3})\]\W{0,4}(keep|known)\b", re.IGNORECASE)
_PART = re.compile(
    r"\s*(#+\s*(killed by the critic|declined by the generator)|</?details|<summary)", re.IGNORECASE
)
_FIELDS = {"mechanism": "mechanism", "check this week": "testable_implication"}


@dataclass
class Block:
    number: str
    dream_id: str | None
    critic: str | None
    fields: dict[str, str]
    has_sources: bool
    close_to_note: bool
    ticks: Ticks


def split_blocks(text: str) -> tuple[str, list[Block]]:
    """The text above the first dream, and the dreams."""
    lines = text.split("\n")
    header: list[str] = []
    groups: list[list[str]] = []
    current, in_text = header, False
    for index, line in enumerate(lines):
        # A model may write a numbered heading inside a field; no comment follows that one.
        if _HEADING.match(line) and (not in_text or _comment_follows(lines[index + 1 : index + 9])):
            current, in_text = [], True
            groups.append(current)
        elif _PART.match(line):
            current, in_text = [], False
        elif _BOX.match(line) or (_SOURCES.match(line) and _SOURCE_MARKS.search(line)):
            in_text = False
        current.append(line)
    return "\n".join(header), [_block(group) for group in groups]


def _comment_follows(lines: list[str]) -> bool:
    for line in lines:
        if _HEADING.match(line) or _LABEL.match(line):
            break
        if _COMMENT.search(line):
            return True
    return False


def _block(lines: list[str]) -> Block:
    heading = _HEADING.match(lines[0])
    assert heading
    end = _end_of_text(lines)
    tail = " ".join(" ".join(lines[end:]).lower().split())
    body = "\n".join([heading[2], *lines[1:end]])
    comment = ""
    if found := _COMMENT.search(body):
        # The critic's reason is free text, and may span lines.
        comment, _, rest = body[found.start() :].partition("-->")
        body = body[: found.start()] + rest
    parts: dict[str, list[str]] = {"connection": []}
    current = parts["connection"]
    for line in body.split("\n"):
        if label := _LABEL.match(line):
            current, line = parts.setdefault(_FIELDS.get(label[1].lower(), ""), []), label[2]
        current.append(line)
    fields = {name: trim("\n".join(part)) for name, part in parts.items() if name}
    if distance := re.search(r"\W distance (\d[.,]\d+)", tail):
        fields["distance"] = distance[1]
    critic = re.search(r"critic: ?(\w+)", comment.lower()) or re.search(r"critic: (\w+)", tail)
    ticked = {box[2].lower() for line in lines if (box := _BOX.match(line)) and box[1].strip()}
    number = heading[1].lower()
    return Block(
        number=number,
        dream_id=found[1] if found else None,
        critic="kill" if number.startswith("k") else critic[1] if critic else None,
        fields=fields,
        has_sources=any(_SOURCES.match(line) for line in lines[end:]),
        close_to_note="close to a note" in tail,
        ticks=("keep" in ticked, "known" in ticked),
    )


def _end_of_text(lines: list[str]) -> int:
    """Where the private tail begins. A field may itself have a line that opens with `Sources:`."""
    boxes = next((i for i, line in enumerate(lines) if _BOX.match(line)), len(lines))
    sources = [i for i, line in enumerate(lines[:boxes]) if _SOURCES.match(line)]
    naming_notes = [i for i in sources if _SOURCE_MARKS.search(lines[i])]
    return min([boxes, *sources[-1:], *naming_notes])
