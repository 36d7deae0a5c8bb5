"""Front matter and sections of a Markdown file."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from dream_client.importers.comments import without_comments
from dream_client.importers.values import field_name

# One line, such as a title, may stand above it if a property plainly follows.
_FRONT_MATTER = re.compile(
    r"\s*+(?:---[ \t]*\n|(?P<above>[^\n]+\n)\s*+---[ \t]*\n(?=[\w-]+:))"
    r"(?P<properties>.*?)^(?:---|\.\.\.)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_HEADING = re.compile(r" {0,3}(#{1,6})(\s*)(\S.*)")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
_LABEL = re.compile(r" {0,3}(?:\*\*([^*]{1,40})\*\*\s?:?|([^\W\d][^:]{1,40}):)(.*)")
_FENCE = re.compile(r" {0,3}(```|~~~)")
_RULE = re.compile(r"\s*(-{3,}|\*{3,}|_{3,})?\s*")
LABEL_LEVEL = 7


@dataclass
class Section:
    # 0 before the first heading, 1 to 6 for a heading, LABEL_LEVEL for a `**Label:**` line.
    level: int
    heading: str
    lines: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return field_name(self.heading).lstrip("0123456789_")

    @property
    def body(self) -> str:
        return trim("\n".join(self.lines))


def split_front_matter(text: str) -> tuple[str, str]:
    found = _FRONT_MATTER.match(text)
    if not found:
        return "", text
    return found["properties"], (found["above"] or "") + text[found.end() :]


def split_visible(text: str) -> tuple[str, str]:
    """Front matter, and the body less its comments. Marks in the former could swallow a `seal`."""
    front, body = split_front_matter(text)
    body = without_comments(body)
    return (front, body) if front else split_front_matter(body)


def trim(text: str) -> str:
    """Drop the rule that closes a section; rules inside it are the author's."""
    # Editors add and strip spaces at the ends of lines, which must not make a new dream.
    lines = [line.rstrip() for line in text.split("\n")]
    while lines and _RULE.fullmatch(lines[-1].strip()):
        lines.pop()
    return "\n".join(lines).strip()


def fenced_lines(lines: list[str]) -> set[int]:
    """Where code blocks lie. A fence that is never closed hides nothing."""
    fenced: set[int] = set()
    opened: tuple[int, str] | None = None
    for index, line in enumerate(lines):
        if found := _FENCE.match(line):
            if opened is None:
                opened = index, found[1]
            elif found[1] == opened[1]:
                fenced.update(range(opened[0], index + 1))
                opened = None
    return fenced


def without_code(text: str) -> str:
    """For recognising a format: a note that only quotes a daemon's template is not its output."""
    lines = text.split("\n")
    fenced = fenced_lines(lines)
    return "\n".join(line for index, line in enumerate(lines) if index not in fenced)


def sections(text: str, known: Collection[str] = (), labels: Collection[str] = ()) -> list[Section]:
    """Split at headings, and at the `labels` that open a line.

    The loose forms of a heading (`##Name`, or underlined with dashes) count only for `known` names,
    as they are otherwise a tag, or a paragraph before a rule.
    """
    lines = text.split("\n")
    fenced = fenced_lines(lines)
    found = [Section(0, "")]
    underline = -1
    for index, line in enumerate(lines):
        heading, label = _HEADING.fullmatch(line), _LABEL.fullmatch(line)
        below = _UNDERLINE.fullmatch(lines[index + 1]) if index + 1 < len(lines) else None
        if index == underline:
            continue
        if index in fenced:
            found[-1].lines.append(line)
        elif heading and (heading[2] or field_name(heading[3]) in known):
            found.append(Section(len(heading[1]), _less_closing_marks(heading[3])))
        elif below and line.strip() and (below[1][0] == "=" or field_name(line) in known):
            found.append(Section(1 if below[1][0] == "=" else 2, line.strip()))
            underline = index + 1
        elif label and field_name(label[1] or label[2]) in labels:
            found.append(Section(LABEL_LEVEL, label[1] or label[2], [label[3]]))
        else:
            found[-1].lines.append(line)
    return found


def _less_closing_marks(heading: str) -> str:
    bare = heading.strip().rstrip("#")
    return bare.strip() if bare.endswith(" ") else heading.strip()
