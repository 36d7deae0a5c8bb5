"""Vault Daydream's notes and digests. A model writes them from a template, so labels drift."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from dream_client.importers.files import File
from dream_client.importers.markdown import (
    sections,
    split_front_matter,
    split_visible,
    trim,
    without_code,
)
from dream_client.importers.values import field_name, iso_date

_FLAGS = re.IGNORECASE | re.MULTILINE
_SYNTHESIS = {"synthesis", "connection", "insight"}
_IMPLICATION = {"implication", "implications", "testable_implication"}
_CRITIC = re.compile(
    r"^[^\w\n]{0,8}(?:critic\W?s? notes?|critique|critic)(?:[^\w\n]*$|\W{0,2}:|\.?\*\*)", _FLAGS
)
_SOURCE_QUOTE = re.compile(r"^[ \t]*>\W{0,4}connection\s+between\b", _FLAGS)
_SOURCE_LINE = re.compile(
    r"\W{0,6}(?:(?:connecting|sources?|source notes)\W{0,2}:|connecting\*\*"
    r"|connection between\W{0,4}\[\[)",
    re.IGNORECASE,
)
_DAY = re.compile(r"\d{4}-?\d\d-?\d\d")


@dataclass
class Note:
    title: str
    synthesis: str
    implication: str


@dataclass
class Digest:
    counts: dict[str, int] = field(default_factory=dict)
    # Each insight's one-sentence connection, by its title in `field_name` form.
    sentences: dict[str, str] = field(default_factory=dict)


def _property(file: File, name: str) -> str | None:
    # Not parsed as YAML: an unquoted [[link]] or a stray colon must not cost the dream.
    front, _ = split_front_matter(file.markdown)
    found = re.search(rf"^[ \t\"']*{name}[ \t\"']*:(.*)", front, _FLAGS)
    return found[1].strip() if found else None


def is_digest(file: File) -> bool:
    return field_name(_property(file, "type")) == "daydream_digest" or bool(
        re.match(r"\s*#\s*daydream digest", split_front_matter(file.markdown)[1], re.IGNORECASE)
    )


def is_note(file: File) -> bool:
    """One mark is not enough: an ordinary note may have a Critic's Note too."""
    text = without_code(file.markdown)
    marks = [
        field_name(_property(file, "type")) == "daydream",
        _property(file, "source_notes") is not None,
        _SOURCE_QUOTE.search(text),
        _CRITIC.search(text),
        file.folder.name.lower() == "daydreams" and _DAY.match(file.name),
    ]
    has_implication = re.search(r"^[#* \t]{1,8}implication", text, _FLAGS)
    return sum(map(bool, marks)) >= 2 or bool(marks[0] and has_implication)


def day_of(file: File) -> str:
    for written in (file.name[:10], _property(file, "created_date"), _property(file, "date")):
        if found := _DAY.search(written or ""):
            with suppress(ValueError):
                return iso_date(found[0])
    return ""


def read_note(file: File) -> Note:
    _, text = split_visible(file.text)
    # Cut out by line, not by section, so that a stray code fence cannot hide the heading.
    while critic := _CRITIC.search(text):
        rest = text[critic.end() :]
        resume = re.search(r"^#+[ \t]*implication", rest, _FLAGS)
        text = text[: critic.start()] + (rest[resume.start() :] if resume else "")
    parts = sections(text, _SYNTHESIS | _IMPLICATION, labels=_IMPLICATION | {"synthesis"})
    named = _SYNTHESIS | _IMPLICATION
    top = parts[1] if len(parts) > 1 and parts[1].name not in named else None
    if top and top.level > 1 and parts[0].body:
        top = None
    # The quoted sources stand under the true title, whatever was put above it.
    quoting = (part for part in parts[1:] if _SOURCE_QUOTE.search(part.body))
    top = next((part for part in quoting if part.name not in named), top)
    synthesis = [top or parts[0], *(part for part in parts if part.name in _SYNTHESIS)]
    implication = next((part.lines for part in parts if part.name in _IMPLICATION), [])
    return Note(
        title=top.heading if top else "",
        synthesis="\n\n".join(filter(None, (_less_sources(part.lines) for part in synthesis))),
        implication=_less_sources(implication),
    )


def _less_sources(lines: list[str]) -> str:
    kept: list[str] = []
    in_sources = False
    for line in lines:
        if _SOURCE_QUOTE.match(line) or _SOURCE_LINE.match(line):
            in_sources = True
        elif not (in_sources and line.lstrip().startswith((">", "- ", "* ", "[["))):
            in_sources = False
            kept.append(line if line.strip() else "")
    return trim("\n".join(kept))


def read_digest(file: File) -> Digest:
    def stat(label: str) -> int | None:
        pattern = rf"^\W{{0,6}}{label}(?: \([^)\n]*\))?\W{{0,2}}[:|][ \t*\"']*(\d[\d,]{{0,12}})"
        found = re.search(pattern, file.text, _FLAGS)
        return int(found[1].replace(",", "")) if found else None

    digest = Digest()
    if (pairs := stat("pairs[ _]sampled")) is not None:
        digest.counts["pairs_sampled"] = pairs
    generated, accepted = stat("(?:insights[ _])?generated"), stat("(?:insights[ _])?accepted")
    if generated is not None and accepted is not None and generated >= accepted:
        digest.counts["critic_kills"] = generated - accepted
    for part in sections(split_visible(file.text)[1]):
        if part.level >= 3:
            title = re.sub(
                r"^\d+[.)]|\((?:avg|average|score)\b[^()]*\)$", "", part.heading, flags=re.I
            )
            title = re.sub(r"\[\[[^\[\]|]*\|", "", title)
            digest.sentences[field_name(title)] = _less_sources(part.lines).partition("\n\n")[0]
    return digest
