"""daydreamd's registry entries: `registry/entries/<date>_<slug>/dreams.jsonl`."""

import re

from dream_client.importers.export import Draft, Night, make_key
from dream_client.importers.fields import daemon_draft, run_details, usable
from dream_client.importers.files import File
from dream_client.importers.records import Record, as_record, json_records, yaml_record
from dream_client.importers.values import is_blank

FORMAT = "daydreamd-registry"
_TEXTS = ("connection", "mechanism", "testable_implication")
# Read as an entry, a plain file would lose these.
_PLAIN_ONLY = {"title", "seal", "sealed", "control", "published", "public_sources", "parents"}
_ENTRY_NAME = re.compile(r"(\d{4}-\d\d-\d\d)_.+")
_METADATA_KEY = re.compile(r"^\W{0,8}(entry|submitted_by|pipeline)\W?\s*:", re.I | re.MULTILINE)


def recognises(file: File) -> bool:
    keys = file.json_keys
    if "dreams" in keys:
        return False
    is_row = {"connection", "sources"} <= keys and keys & {"needs", "distance_band", "prompt_sha"}
    if is_row and not keys & _PLAIN_ONLY:
        return True
    return file.name == "dreams.jsonl" and _metadata_file(file) is not None


def read(files: list[File], notes: list[str]) -> list[Night]:
    return [_entry(file, notes) for file in files if file.folder.name != "_TEMPLATE"]


def _metadata_file(file: File) -> File | None:
    found = file.beside("metadata.yaml") or file.beside("metadata.yml")
    return found if found and _METADATA_KEY.search(found.text) else None


def _entry(file: File, notes: list[str]) -> Night:
    source = _metadata_file(file)
    metadata = yaml_record(source.text, str(source)) if source else {}
    pipeline = as_record(metadata.get("pipeline"))
    name = file.folder.name
    if not _ENTRY_NAME.fullmatch(name):
        name = _scalar(metadata.get("entry"))
    dated = _ENTRY_NAME.fullmatch(name)
    shared = {"generator": pipeline.get("generator_snapshot"), "claimed_date": dated and dated[1]}
    shared = usable(shared, str(source or file), notes)
    defaults = shared | {"prompt_hash": as_record(pipeline.get("prompt_shas")).get("generator")}
    dreams = [
        dream
        for where, row in json_records(file)
        if not all(is_blank(row.get(field)) for field in _TEXTS)
        and (dream := _dream(row, defaults, where, notes))
    ]
    if source is None:
        notes.append(f"{file}: no metadata.yaml lies beside it, so the run has no counts")
        details = run_details(shared, str(file))
        return Night(make_key(FORMAT, [dream.texts for dream in dreams]), dreams, details)
    totals = {part: metadata.get(part) for part in ("counts", "cost")}
    details = run_details(shared | totals, str(source))
    totalled = (part.filled().values() for part in (details.counts, details.cost) if part)
    if not any(map(any, totalled)):
        details.counts = details.cost = None  # The template's zeros, not yet filled in.
    # The texts are not in the key: taking a secret out of a dream does not make a new night.
    corpus = as_record(metadata.get("corpus"))
    origin = (
        corpus.get("snapshot_sha256") or corpus.get("description"),
        as_record(metadata.get("submitted_by")).get("github"),
        as_record(pipeline.get("sampling")).get("seed"),
        details.generator,
    )
    identity = name if dated else [name, details.filled(), [dream.texts for dream in dreams]]
    return Night(make_key(FORMAT, identity, *map(_scalar, origin)), dreams, details)


def _dream(row: Record, defaults: Record, where: str, notes: list[str]) -> Draft | None:
    given = {name: row.get(name) for name in (*_TEXTS, "arm", "claim_class", "generator")}
    given |= {"band": row.get("distance_band"), "prompt_hash": row.get("prompt_sha")}
    given["distance"] = row.get("distance")
    filled = {name: value for name, value in given.items() if not is_blank(value)}
    return daemon_draft(defaults | filled, where, notes)


def _scalar(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""
