"""daydreamd's `morning.md`: one night, of which there is often a second copy under its home."""

import re
from dataclasses import dataclass
from pathlib import Path

from dream_client.importers.daydreamd_blocks import Block, Ticks, split_blocks
from dream_client.importers.daydreamd_home import RunRecords, Verdicts, find_run_records
from dream_client.importers.export import Draft, Night, make_key
from dream_client.importers.fields import daemon_draft, run_details, usable
from dream_client.importers.files import File
from dream_client.importers.markdown import without_code

FORMAT = "daydreamd-morning"
_MARKER = re.compile(
    r"^[ \t]*(#\s*morning\.md,|<!--\s*daydreamd run:|<!--\s*dream:[^|\n]*\|\s*critic:)",
    re.IGNORECASE | re.MULTILINE,
)
_COUNT_LABELS = {
    "pairs_sampled": "pairs asked",
    "none_outputs": "none",
    "critic_kills": "killed by the critic",
    "corpus_duplicates": "already close to a note",
}


@dataclass
class Morning:
    file: File
    header: str
    blocks: list[Block]

    def find(self, pattern: str) -> str | None:
        found = re.search(pattern, self.header, re.IGNORECASE)
        return found[1] if found else None

    def count(self, label: str) -> str | None:
        return self.find(rf"\b{label}\W{{0,2}}:\W{{0,3}}(\d+(?:,\d{{3}})*)")

    @property
    def run_id(self) -> str | None:
        return self.find(r"daydreamd run: ?([^ |]+)")

    @property
    def key(self) -> str:
        if self.run_id:
            return make_key(FORMAT, self.run_id, self.find(r"corpus_sha: ?(\w+)"))
        return make_key(FORMAT, self.header.lower())


def recognises(file: File) -> bool:
    return bool(_MARKER.search(without_code(file.markdown)))


def read(files: list[File], notes: list[str]) -> list[Night]:
    copies: dict[str, list[Morning]] = {}
    for file in files:
        for text in _split_nights(file.text):
            header, blocks = split_blocks(text)
            morning = Morning(file, " ".join(header.split()), blocks)
            copies.setdefault(morning.key, []).append(morning)
    verdict_files: dict[Path, Verdicts] = {}
    nights = [_night(same, verdict_files, notes) for same in copies.values()]
    return sorted(nights, key=lambda night: night.details.claimed_date or "")


def _split_nights(text: str) -> list[str]:
    """An owner may collect the mornings in one file, since each overwrites the last."""
    starts = [found.start() for found in re.finditer(r"(?im)^#\s*morning\.md,", text)][1:]
    return [text[start:end] for start, end in zip([0, *starts], [*starts, None], strict=True)]


def _night(copies: list[Morning], verdict_files: dict[Path, Verdicts], notes: list[str]) -> Night:
    # The working copy is the one that the owner reads, and may have edited or cut.
    copies.sort(key=lambda copy: copy.file.folder.name == copy.run_id)
    morning = copies[0]
    where = str(morning.file)
    records = find_run_records(morning.run_id, [copy.file for copy in copies], verdict_files, notes)
    shared = {
        "generator": morning.find(r"models\W.{0,400}?\bgenerator `([^`]+)`") or records.generator,
        "claimed_date": morning.find(r"(?:morning\.md,|daydreamd run:) ?(\d{4}-\d\d-\d\d)"),
    }
    shared = usable(shared, where, notes)
    counts = {name: morning.count(label) for name, label in _COUNT_LABELS.items()}
    cost = {"usd": morning.find(r"\bcost\b[^$]{0,40}\$ ?(\d+(?:\.\d+)?)")}
    details = run_details(shared | {"counts": counts, "cost": cost}, where)
    marked = sum(block.close_to_note for block in morning.blocks)
    unmarked = details.counts is None or (details.counts.corpus_duplicates or 0) > marked
    dreams = []
    for block in morning.blocks:
        place = f"{where}, dream {block.number}"
        if block.critic == "kill":
            continue
        if block.critic != "keep":
            notes.append(f"{place}: left out, as the critic's verdict is not keep")
        elif block.close_to_note:
            notes.append(f"{place}: left out, as it is already close to a note")
        elif unmarked and not block.has_sources:
            notes.append(f"{place}: left out, as only its Sources line can say if it is a note's")
        elif dream := daemon_draft(shared | records.labels(block) | block.fields, place, notes):
            dream.keep, dream.known = _ticks(block, copies, records) or (None, None)
            dream.key = _dream_key(morning, block)
            dreams.append(dream)
    found = sum(block.critic == "keep" for block in morning.blocks)
    if (stated := morning.count("survivors")) and stated != str(found):
        notes.append(f"{where}: counts {stated} survivors, but holds {found}")
    return Night(morning.key, dreams, details, _cut(morning, records))


def _dream_key(morning: Morning, block: Block) -> str | None:
    """A reworded dream stands for its original. A block that was copied stands for itself."""
    first = next(twin for twin in morning.blocks if twin.dream_id == block.dream_id)
    if not block.dream_id or first is not block:
        return None
    # An id that holds its run's is enough, and outlasts an edit of the header.
    return make_key(FORMAT, None if "/" in block.dream_id else morning.key, block.dream_id)


def _cut(morning: Morning, records: RunRecords) -> list[Draft]:
    """Originals that the owner took out or reworded. With no key, only that wording is barred."""

    def drafts(blocks: list[Block]) -> list[Draft]:
        kept = (block for block in blocks if block.critic == "keep" and not block.close_to_note)
        return [draft for block in kept if (draft := daemon_draft(block.fields, "", []))]

    left = {draft.texts for draft in drafts(morning.blocks)}
    return [draft for draft in drafts(records.originals) if draft.texts not in left]


def _ticks(block: Block, copies: list[Morning], records: RunRecords) -> Ticks | None:
    twins = (twin for copy in copies for twin in copy.blocks if twin.number == block.number)
    ticked = next((twin.ticks for twin in twins if any(twin.ticks)), None)
    reviews = records.verdicts.get(block.dream_id or "", [])
    # Ticks that no review has recorded were made since the last one.
    if ticked and ticked not in reviews:
        return ticked
    return reviews[-1] if reviews else None
