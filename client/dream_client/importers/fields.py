"""From the values that an importer picked to checked dreams and run details."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from dream_client.content import TEXT_FIELDS, Cost, Counts, DreamContent, RunDetails, explain
from dream_client.importers import values
from dream_client.importers.export import CannotImport, Draft
from dream_client.importers.links import hide_note_links

Model = TypeVar("Model", bound=BaseModel)

_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("connection", "mechanism", "testable_implication"), values.text),
    **dict.fromkeys(("claimed_date", "expires"), values.iso_date),
    **dict.fromkeys(("distance", "usd"), values.number),
    **dict.fromkeys(("tokens_in", "tokens_out", *Counts.model_fields), values.count),
    **dict.fromkeys(("counts", "cost"), lambda checked: checked),
    "control": values.flag,
    "public_sources": values.items,
    "parents": lambda value: re.findall(r"[^\s,]+", " ".join(values.items(value))),
}


def build(model: type[Model], given: Mapping[str, Any], where: str) -> Model:
    """Fill the model from its own fields in `given`; no other key is looked at."""
    fields = {}
    for name in model.model_fields:
        if not values.is_blank(given.get(name)):
            try:
                fields[name] = _READERS.get(name, values.label)(given[name])
            except ValueError as error:
                raise CannotImport(f"{where}: {name}: {error}") from None
    try:
        return model(**fields)
    except ValidationError as error:
        raise CannotImport(f"{where}: {explain(error)}") from None


def run_details(given: Mapping[str, Any], where: str) -> RunDetails:
    parts: dict[str, Any] = {}
    for name, model in (("counts", Counts), ("cost", Cost)):
        part = {} if values.is_blank(given.get(name)) else given[name]
        if not isinstance(part, Mapping):
            raise CannotImport(f"{where}: {name}: must hold {', '.join(model.model_fields)}")
        checked = build(model, {values.field_name(k): v for k, v in part.items()}, where)
        parts[name] = checked if checked.filled() else None
    return build(RunDetails, {**given, **parts}, where)


def usable(given: Mapping[str, Any], where: str, notes: list[str]) -> dict[str, Any]:
    """A daemon's optional labels, less any that the registry would refuse."""
    labels = {}
    for name, value in given.items():
        try:
            build(DreamContent, {"connection": "-", name: value}, where)
        except CannotImport as error:
            notes.append(f"{error}; the field is left out")
        else:
            labels[name] = value
    return labels


def daemon_draft(given: Mapping[str, Any], where: str, notes: list[str]) -> Draft | None:
    """One unfit dream is reported and passed over, so that it does not block every later night."""
    texts = without_links({name: given.get(name) for name in TEXT_FIELDS})
    labels = without_links({name: value for name, value in given.items() if name not in texts})
    try:
        return Draft(build(DreamContent, texts | usable(labels, where, notes), where))
    except CannotImport as error:
        notes.append(f"{error}; the dream is left out")
        return None


def without_links(given: Mapping[str, Any]) -> dict[str, Any]:
    def hide(value: Any) -> Any:
        return hide_note_links(value) if isinstance(value, str) else value

    return {
        name: [hide(item) for item in value] if isinstance(value, list) else hide(value)
        for name, value in given.items()
    }
