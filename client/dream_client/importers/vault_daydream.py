"""Vault Daydream: joins each day's notes to that day's digest."""

from pathlib import Path

from dream_client.importers.export import CannotImport, Draft, Night, make_key
from dream_client.importers.fields import daemon_draft, run_details
from dream_client.importers.files import MARKDOWN_SUFFIXES, File, files_in, find
from dream_client.importers.records import as_record, json_records
from dream_client.importers.values import field_name
from dream_client.importers.vault_pages import (
    Digest,
    day_of,
    is_digest,
    is_note,
    read_digest,
    read_note,
)

FORMAT = "vault-daydream"


def recognises(file: File) -> bool:
    return is_digest(file) or is_note(file)


def read(files: list[File], notes: list[str]) -> list[Night]:
    days: dict[tuple[Path, str], list[File]] = {}
    for file in files:
        in_digests = is_digest(file) and file.folder.name.lower() == "digests"
        folder = file.folder.parent if in_digests else file.folder
        days.setdefault((folder, day_of(file)), []).append(file)
    return [_night(folder, day, days[folder, day], notes) for folder, day in sorted(days)]


def _night(folder: Path, day: str, files: list[File], notes: list[str]) -> Night:
    digests = [file for file in files if is_digest(file)]
    pages = [file for file in files if not is_digest(file)]
    counted = bool(digests)
    # Each holds half of a dream, so the one is looked up when only the other is pushed.
    digests = digests or [file for file in _of_day(folder / "digests", day) if is_digest(file)]
    pages = pages or [f for f in _of_day(folder, day) if is_note(f) and not is_digest(f)]
    digest = read_digest(digests[-1]) if digests else Digest()
    dreams = [dream for page in pages if (dream := _dream(page, day, digest, notes))]
    if not counted:
        key = make_key(FORMAT, day, [dream.key for dream in dreams])
        return Night(key, dreams, run_details({"claimed_date": day}, str(files[0])))
    if len(digest.sentences) > len(pages):
        notes.append(f"{digests[-1]}: lists insights whose notes are missing; they are left out")
    details = run_details({"claimed_date": day, "counts": digest.counts}, str(digests[-1]))
    run = list(digest.sentences) or _history(folder.parent, day)
    return Night(make_key(FORMAT, day, digest.counts, run), dreams, details)


def _of_day(folder: Path, day: str) -> list[File]:
    prefixes = (day, day.replace("-", ""))
    files = (file for file in files_in(folder) if file.suffix in MARKDOWN_SUFFIXES)
    return [file for file in files if day and file.name.startswith(prefixes)]


def _dream(file: File, day: str, digest: Digest, notes: list[str]) -> Draft | None:
    note = read_note(file)
    connection, mechanism = digest.sentences.get(field_name(note.title)), note.synthesis
    if not connection:
        connection, _, mechanism = note.synthesis.partition("\n\n")
    given = {
        "title": note.title,
        "connection": connection,
        "mechanism": mechanism,
        "testable_implication": note.implication,
        "claimed_date": day,
    }
    if dream := daemon_draft(given, str(file), notes):
        # A second run that day overwrites the digest, and with it this dream's connection.
        dream.key = make_key(FORMAT, note.title, note.synthesis, note.implication)
    return dream


def _history(vault: Path, day: str) -> list[object]:
    """Empty digests all read alike. Only the pairs sampled that day tell their runs apart."""
    file = find(vault / "ai-research" / "daydream", "history.json")
    try:
        history = next(json_records(file), ("", {}))[1] if file else {}
    except CannotImport:
        return []
    return [
        item
        for name in ("runs", "sampled_pairs")
        if isinstance(listed := history.get(name), list)
        for item in listed
        if str(as_record(item).get("date")).replace("-", "") == day.replace("-", "")
    ]
