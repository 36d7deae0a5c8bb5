"""One dream as a Markdown file: front matter, sections, or both."""

import re

from dream_client.importers.export import CannotImport
from dream_client.importers.fields import without_links
from dream_client.importers.files import File
from dream_client.importers.markdown import Section, sections, split_front_matter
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
_PROPERTY = re.compile(r"^[\"']?([\w -]{1,40})[\"']?:(.*)", re.MULTILINE)


def _split(file: File) -> tuple[dict[str, str], list[Section]]:
    # Looked at without parsing, so that another note's broken front matter stops nothing.
    front, body = split_front_matter(file.markdown)
    properties = {field_name(key): field_name(value) for key, value in _PROPERTY.findall(front)}
    return properties, sections(body, _HEADINGS)


def _declared(properties: dict[str, str]) -> bool:
    return bool({properties.get("type"), properties.get("kind")} & {"dream", "residue"})


def says_dream(file: File) -> bool:
    properties, parts = _split(file)
    names = properties.keys() | {part.name for part in parts}
    mined = {"angle", "status"} <= properties.keys() or {
        "question",
        "evidence",
    } <= properties.keys()
    return (
        _declared(properties) or bool(names & _IDEA) or mined or bool(properties.keys() & _SUPPORT)
    )


def is_surely_dream(file: File) -> bool:
    """A router's manual has a Connection heading too, and a sleep journal has `type: dream`."""
    if not says_dream(file):
        return False
    properties, parts = _split(file)
    headings = [part.name for part in parts[1:] if part is not _title(parts)]
    names = properties.keys() | set(headings)
    if names & {"changed_belief", "testable_implication", "angle"}:
        return True
    if _declared(properties):
        return bool(names & {"generator", *_HEADINGS} - {"title"})
    if "connection" in properties:
        # In a note about a person or a machine, it is a word or two.
        return properties["connection"].count("_") != 0 or not properties["connection"]
    return "connection" in names and bool(names & _SUPPORT or set(headings) <= _HEADINGS)


def _title(parts: list[Section]) -> Section | None:
    first = parts[1] if len(parts) > 1 else None
    return first if first and first.level == 1 and first.name not in _HEADINGS else None


def read_record(file: File, notes: list[str]) -> Record:
    front, body = split_front_matter(file.text)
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
    """A field runs to the next heading. Any other heading may open something private."""
    found: Record = {}
    for part in parts:
        if part.name not in _HEADINGS:
            notes.append(f"{file}: sections under other headings than the fields' are not sent")
        elif part.name in found:
            raise CannotImport(f"{file}: two headings are called {part.name}; a file is one dream")
        else:
            found[part.name] = part.body
    return found
