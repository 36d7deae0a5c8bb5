"""One dream as a Markdown file: front matter, sections, or both."""

import re

from dream_client.importers.export import CannotImport
from dream_client.importers.fields import without_links
from dream_client.importers.files import File
from dream_client.importers.markdown import Section, sections, split_visible
from dream_client.importers.plain_rows import holds_ideas, surely_ideas
from dream_client.importers.records import Record, yaml_record
from dream_client.importers.values import field_name, is_blank

_IDEA = {"connection", "changed_belief"}
_SUPPORT = {"mechanism", "testable_implication", "implication"}
_HEADINGS = {
    *_IDEA,
    *_SUPPORT,
    *("title", "question", "confidence", "discard_reason", "reason_to_discard"),
    *("expiry", "expires", "public_sources"),
}
_PRIVATE_HEADINGS = {"source", "sources", "source_notes", "evidence", "notes", "private"}
_PROPERTY = re.compile(r"^[\"']?([\w -]{1,40})[\"']?:(.*)", re.MULTILINE)


def _split(file: File) -> tuple[dict[str, str], list[Section]]:
    # Looked at without parsing, so that another note's broken front matter stops nothing.
    front, body = split_visible(file.markdown)
    properties = {field_name(key): field_name(value) for key, value in _PROPERTY.findall(front)}
    return properties, sections(body, _HEADINGS)


def _declared(properties: dict[str, str]) -> bool:
    return bool({properties.get("type"), properties.get("kind")} & {"dream", "residue"})


def says_dream(file: File) -> bool:
    properties, parts = _split(file)
    return (
        _declared(properties)
        or holds_ideas(properties.keys())
        or bool(properties.keys() & _SUPPORT)
        or any(part.name in _IDEA for part in parts)
    )


def is_surely_dream(file: File) -> bool:
    """A router's manual has a Connection heading too, and a sleep journal has `type: dream`."""
    properties, parts = _split(file)
    title = _title(parts)
    headings = {part.name for part in parts[1:] if part is not title}
    names = properties.keys() | (headings & _HEADINGS)
    if "testable_implication" in properties:
        return True
    if _declared(properties):
        return bool(names & {"generator", *_HEADINGS} - {"title"})
    if "connection" in headings and headings <= _HEADINGS:
        return True
    # With nothing after the colon, the value is a block of text on the lines below.
    stated = [properties["connection"] or "several words"] if "connection" in properties else []
    return surely_ideas(names, [words.replace("_", " ") for words in stated])


def _title(parts: list[Section]) -> Section | None:
    first = parts[1] if len(parts) > 1 else None
    return first if first and first.level == 1 and first.name not in _HEADINGS else None


def read_record(file: File, notes: list[str]) -> Record:
    front, body = split_visible(file.text)
    if not front and re.match(r"\s*---[ \t]*\n[\w-]+:", body):
        # Read as text, it could lose a `seal: true`.
        raise CannotImport(f"{file}, line 1: the front matter has no closing --- line")
    # Unquoted, a wiki link would be read as a list in a list.
    front = re.sub(r"(?m)^([\w -]+:|[ \t]*-) +\[\[[^\[\]\n]*\]\][ \t]*$", r'\1 "[note]"', front)
    record = yaml_record(front, str(file), first_line=2)
    parts = sections(body, _HEADINGS)
    title = _title(parts)
    found = _field_sections([part for part in parts[1:] if part is not title], file, notes)
    if title:
        found.setdefault("title", title.heading)
    if all(is_blank((record | found).get(name)) for name in (*_IDEA, "angle", "question")):
        found["connection"] = (title or parts[0]).body
    elif (title or parts[0]).body:
        notes.append(f"{file}: text that is under no field's heading is not sent")
    return without_links(found | {k: v for k, v in record.items() if not is_blank(v)})


def _field_sections(parts: list[Section], file: File, notes: list[str]) -> Record:
    """A field takes in its own sub-headings, and ends at any other heading."""
    found: dict[str, Section] = {}
    current: Section | None = None
    for part in parts:
        if part.name in found:
            raise CannotImport(f"{file}: two headings are called {part.name}; a file is one dream")
        if part.name in _HEADINGS:
            current = found[part.name] = part
        elif current and part.level > current.level and part.name not in _PRIVATE_HEADINGS:
            current.lines += [f"{'#' * part.level} {part.heading}", *part.lines]
        else:
            current = None
            notes.append(f"{file}: sections under other headings than the fields' are not sent")
    return {name: part.body for name, part in found.items()}
