"""The registry's own forms: JSON, JSON Lines, CSV, TSV and Markdown."""

from collections import Counter
from dataclasses import dataclass, field

from dream_client.content import Cost, Counts, RunDetails
from dream_client.importers import plain_markdown
from dream_client.importers.export import CannotImport, Night, make_key
from dream_client.importers.fields import run_details
from dream_client.importers.files import MARKDOWN_SUFFIXES, TABLE_SUFFIXES, File
from dream_client.importers.plain_rows import (
    INHERITED_NAMES,
    KNOWN_NAMES,
    RowReader,
    holds_ideas,
    inherited,
    surely_ideas,
)
from dream_client.importers.records import Record, as_record, json_records, listed_records
from dream_client.importers.tables import Header, find_header, table_records
from dream_client.importers.values import is_blank

FORMAT = "plain"


@dataclass
class Run:
    file: File
    where: str
    rows: list[tuple[str, Record]]
    given: Record = field(default_factory=dict)
    # What the top of a file of several runs hands down.
    outer: Record = field(default_factory=dict)


def recognises(file: File) -> bool:
    """Whether a file that was merely found in a folder is surely meant as dreams."""
    if file.is_json:
        names = file.json_keys
        if "counts" in names and names & {"dreams", *Counts.model_fields}:
            return True
        if {"dreams", "connection"} <= names:
            return True
        return surely_ideas(names, (row.get("connection") for _, row in json_records(file)))
    if file.suffix in TABLE_SUFFIXES and (header := _header(file)):
        rows = table_records(file, header, KNOWN_NAMES)
        return surely_ideas(set(header.names) - {""}, (row.get("connection") for _, row in rows))
    return plain_markdown.is_surely_dream(file)


def resembles(file: File) -> bool:
    if file.suffix in TABLE_SUFFIXES:
        return _header(file) is not None
    return holds_ideas(file.json_keys) or plain_markdown.says_dream(file)


def read(files: list[File], notes: list[str]) -> list[Night]:
    runs: list[Run] = []
    folders: dict[object, Run] = {}
    for file in files:
        if file.suffix in (".jsonl", ".ndjson") and not file.is_binary and not file.text.strip():
            notes.append(f"{file}: the file is empty")  # No lines is how JSON Lines says none.
        elif file.is_json and file.text.strip():
            runs += _json_runs(file, notes)
        elif plain_markdown.says_dream(file):
            # A Markdown file is one dream, so its folder is the run.
            if file.folder not in folders:
                runs.append(folders.setdefault(file.folder, Run(file, str(file), [])))
            folders[file.folder].rows.append((str(file), plain_markdown.read_record(file, notes)))
        elif file.suffix not in MARKDOWN_SUFFIXES and (header := _header(file)):
            runs.append(Run(file, str(file), list(table_records(file, header, KNOWN_NAMES))))
        else:
            raise CannotImport(f"{file}: {_why_unknown(file)}")
    alike: Counter[str] = Counter()
    return [_night(run, alike, notes) for run in runs]


def _header(file: File) -> Header | None:
    header = find_header(file, KNOWN_NAMES)
    return header if header and holds_ideas(set(header.names)) else None


def _why_unknown(file: File) -> str:
    if file.is_binary or "\0" in file.text:
        return "not a text file. Unpack an archive first; save a spreadsheet as CSV"
    if not file.text.strip():
        return "the file is empty"
    if file.suffix in TABLE_SUFFIXES:
        return "no header row has a column called connection"
    if file.suffix in MARKDOWN_SUFFIXES:
        return "not a dream: it has no Connection heading, and no connection in its front matter"
    return "not in a known format; docs/formats.md lists them"


def _json_runs(file: File, notes: list[str]) -> list[Run]:
    runs, loose = [], []
    for where, record in json_records(file):
        if "connection" in record:
            loose.append((where, record))
        elif "runs" in record:
            outer = inherited(record, where, {})
            if ignored := record.keys() - {"runs", *INHERITED_NAMES}:
                notes.append(f"{file}: fields that are not sent: {', '.join(sorted(ignored))}")
            for place, run in _listed(record, "runs", where, f"{file}, run"):
                rows = _listed(run, "dreams", place, f"{place}, dream")
                runs.append(Run(file, place, rows, run, outer))
        elif "dreams" in record or "counts" in record:
            rows = _listed(record, "dreams", where, f"{where}, dream")
            runs.append(Run(file, where, rows, record))
        else:
            loose.append((where, record))
    return [*runs, Run(file, str(file), loose)]


def _listed(record: Record, name: str, where: str, place: str) -> list[tuple[str, Record]]:
    listed = record.get(name)
    if listed is None and "counts" in record:
        return []
    if not isinstance(listed, list):
        raise CannotImport(f"{where}: {name}: must be a list")
    return list(listed_records(listed, place))


def _night(run: Run, alike: Counter[str], notes: list[str]) -> Night:
    reader = RowReader(inherited(run.given, run.where, run.outer))
    dreams = [dream for where, row in run.rows if (dream := reader.read(row, where))]
    given = run.given | {"claimed_date": run.given.get("claimed_date") or run.given.get("date")}
    details = run_details(given, run.where)
    used = {"id", "date", "dreams", *INHERITED_NAMES, *RunDetails.model_fields}
    reader.ignored |= run.given.keys() - used
    for name, model in (("counts", Counts), ("cost", Cost)):
        extra = as_record(run.given.get(name)).keys() - model.model_fields.keys()
        reader.ignored |= {f"{name}.{key}" for key in extra}
    notes += (f"{run.file}: {remark}" for remark in reader.remarks())
    if not is_blank(run.given.get("id")):
        key = make_key(FORMAT, str(run.given["id"]), details.generator, details.claimed_date)
    elif dreams:
        key = make_key(FORMAT, details.filled(), [dream.content.connection for dream in dreams])
    else:
        # Empty nights can read alike. Then only the file's name and their order tell them apart.
        key = make_key(FORMAT, details.filled(), run.file.name)
        alike[key] += 1
        key = make_key(key, alike[key])
        if details.counts and not details.claimed_date:
            notes.append(
                f"{run.where}: give an empty night an id or a claimed_date, or a later one with "
                "the same file name and counts will be taken for it"
            )
    return Night(key, dreams, details)
