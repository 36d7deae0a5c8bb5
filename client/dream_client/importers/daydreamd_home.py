"""What daydreamd's home adds to a morning: arm, band, prompt hash, verdicts and unedited texts."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dream_client.importers.daydreamd_blocks import Block, Ticks, split_blocks
from dream_client.importers.export import CannotImport
from dream_client.importers.files import File, find
from dream_client.importers.records import Record, as_record, json_records, yaml_record

# Each dream's reviews, oldest first.
Verdicts = dict[str, list[Ticks]]


@dataclass
class RunRecords:
    generator: Any = None
    prompt_hash: Any = None
    units: dict[str, Record] = field(default_factory=dict)
    verdicts: Verdicts = field(default_factory=dict)
    # The dreams as the daemon wrote them.
    originals: list[Block] = field(default_factory=list)

    def labels(self, block: Block) -> Record:
        unit = self.units.get((block.dream_id or "").rpartition("/")[2], {})
        return unit | {"prompt_hash": self.prompt_hash}


def find_run_records(
    run_id: str | None, copies: list[File], verdict_files: dict[Path, Verdicts], notes: list[str]
) -> RunRecords:
    """`verdict_files` holds those already read: one file serves all of a home's nights."""
    records = RunRecords()
    if not run_id or "\0" in run_id or Path(run_id).name != run_id:
        return records
    beside = [copy.folder for copy in copies if copy.folder.name == run_id]
    homes = [folder.parent.parent for folder in beside] + [copy.folder for copy in copies]
    # Unlike Path.expanduser, this does not fail for a user who has no home.
    homes.append(Path(os.path.expanduser(os.getenv("DAYDREAMD_HOME") or "~/.daydreamd")))  # noqa: PTH111
    runs = beside + [home / "runs" / run_id for home in homes]
    for row in _rows(_first(runs, "generations.jsonl"), notes):
        labels = {name: row.get(name) for name in ("arm", "band", "distance")}
        records.units[str(row.get("unit_id"))] = labels
    if file := _first(homes, "verdicts.jsonl"):
        if file.path not in verdict_files:
            verdict_files[file.path] = _verdicts(file, notes)
        records.verdicts = verdict_files[file.path]
    if file := _first(runs, "morning.md"):
        try:
            records.originals = split_blocks(file.text)[1]
        except CannotImport as error:
            notes.append(f"{error}; what you cut from that night is not remembered")
    if file := _first(runs, "metadata.yaml"):
        try:
            metadata = yaml_record(file.text, str(file))
        except CannotImport as error:
            notes.append(f"{error}; the prompt hash is left out")
        else:
            generator = as_record(as_record(metadata.get("models")).get("generator"))
            records.generator = generator.get("model_id")
            records.prompt_hash = as_record(metadata.get("prompts")).get("generate_pair")
    return records


def _verdicts(file: File, notes: list[str]) -> Verdicts:
    verdicts: Verdicts = {}
    for row in _rows(file, notes):
        ticks = row.get("keep") is True, row.get("known") is True
        verdicts.setdefault(str(row.get("dream_id")), []).append(ticks)
    return verdicts


def _first(folders: list[Path], name: str) -> File | None:
    return next((file for folder in folders if (file := find(folder, name))), None)


def _rows(file: File | None, notes: list[str]) -> Iterator[Record]:
    # daydreamd appends to these, so a killed run leaves half a line.
    try:
        for _, row in json_records(file) if file else ():
            yield row
    except CannotImport as error:
        notes.append(f"{error}; the rest of that file is not used")
