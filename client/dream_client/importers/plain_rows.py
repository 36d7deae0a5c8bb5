"""One row of a plain file: a dream, a residue, or an idea from a blog-idea miner."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, field

from dream_client.content import DreamContent
from dream_client.importers.export import CannotImport, Draft
from dream_client.importers.fields import build
from dream_client.importers.records import Record, as_record
from dream_client.importers.values import field_name, flag, is_blank

# For each field, the names that it may have in a file, in order of preference.
_DREAM: dict[str, tuple[str, ...]] = {name: (name,) for name in DreamContent.model_fields} | {
    "testable_implication": ("testable_implication", "implication"),
    "prompt_hash": ("prompt_hash", "prompt_sha"),
    "band": ("band", "distance_band"),
    "claimed_date": ("claimed_date", "published", "date"),
    "source_id": ("source_id", "id"),
    "confidence": ("confidence", "confidence_level"),
    "discard_reason": ("discard_reason", "reason_to_discard", "reason_to_discard_it"),
    "expires": ("expires", "expiry", "expires_at"),
}
_RESIDUE = _DREAM | {"title": ("title", "question"), "connection": ("connection", "changed_belief")}
# A miner's `source` is where its evidence came from.
_MINED = _DREAM | {
    "title": ("title", "topic", "question"),
    "connection": ("connection", "angle", "question"),
    "mechanism": ("mechanism", "why_now"),
    "source": (),
}
_SEALS = ("seal", "sealed")
_RUN_LABELS = ("arm", "control")
INHERITED_NAMES = {*_SEALS, *_RUN_LABELS}
_DECISIONS = ("decision", "status")
_STEERING = {"type", "kind", *_SEALS, *_DECISIONS}
_ACCEPTED = {"accepted", "accept", "approved", "published"}
_REJECTED = {"rejected", "reject", "declined", "discarded", "killed"}
_TELLING = {
    *("mechanism", "testable_implication", "generator", "changed_belief"),
    *("evidence", "demand", "why_now", "target_query"),
}
KNOWN_NAMES = _STEERING | {
    name for kind in (_DREAM, _RESIDUE, _MINED) for names in kind.values() for name in names
}


def holds_ideas(names: Set[str]) -> bool:
    mined = names & {"question", "angle"} and names & set(_DECISIONS)
    return bool(names & {"connection", "changed_belief"} or mined)


def surely_ideas(names: Set[str], connections: Iterable[object]) -> bool:
    """A program's settings and a list of contacts have a `connection` too."""
    if not holds_ideas(names):
        return False
    if names & _TELLING or {"question", "angle"} <= names:
        return True
    if "connection" not in names or not ("title" in names or names <= KNOWN_NAMES):
        return False
    try:
        return any(isinstance(text, str) and len(text.split()) > 1 for text in connections)
    except CannotImport:
        return True  # So that reading it names the bad row.


@dataclass
class RowReader:
    """Reads the rows of one run, and remembers what it left out."""

    # What the run says of all its dreams: see `inherited`.
    shared: Record = field(default_factory=dict)
    ignored: set[str] = field(default_factory=set)
    unaccepted: int = 0

    def read(self, row: Record, where: str) -> Draft | None:
        filled = {name: value for name, value in row.items() if not is_blank(value)}
        if not filled:
            return None
        if isinstance(filled.get("sealed"), dict):
            raise CannotImport(f"{where}: only the hash of a sealed dream; push its own file")
        residue = _is_residue(filled)
        mined = not residue and _is_mined(row, filled)
        decisions = _decisions(filled)
        if decisions & _REJECTED or (mined and not decisions & _ACCEPTED):
            self.unaccepted += 1
            return None
        names = _RESIDUE if residue else _MINED if mined else _DREAM
        given = {
            target: next((filled[name] for name in choices if name in filled), None)
            for target, choices in names.items()
        }
        if given["connection"] is None:
            wanted = "changed_belief" if residue else "connection"
            raise CannotImport(f"{where}: {wanted}: is missing or blank")
        if mined and given["title"] == given["connection"]:
            del given["title"]
        self.ignored |= filled.keys() - _STEERING - {n for each in names.values() for n in each}
        seal = self.shared.get("seal", False) | _asks_seal(filled, where, default=residue)
        given |= {name: self.shared.get(name) for name in _RUN_LABELS if given[name] is None}
        return Draft(build(DreamContent, given, where), seal=seal)

    def remarks(self) -> list[str]:
        remarks = []
        if self.ignored:
            remarks.append(f"fields that are not sent: {', '.join(sorted(self.ignored))}")
        if self.unaccepted:
            remarks.append(f"ideas left out as not accepted: {self.unaccepted}")
        return remarks


def inherited(record: Record, where: str, outer: Record) -> Record:
    """What a run, or a file of runs, hands down. The nearest label wins; no seal is undone."""
    labels = {name: record[name] for name in _RUN_LABELS if not is_blank(record.get(name))}
    build(DreamContent, {"connection": "-", **labels}, where)
    return outer | labels | {"seal": _asks_seal(record, where) or outer.get("seal", False)}


def _asks_seal(record: Record, where: str, *, default: bool = False) -> bool:
    try:
        said = [flag(record[name]) for name in _SEALS if not is_blank(record.get(name))]
    except ValueError as error:
        raise CannotImport(f"{where}: seal: {error}") from None
    return any(said) if said else default


def _is_residue(filled: Record) -> bool:
    declared = any(_word(filled.get(name)) == "residue" for name in ("type", "kind"))
    return declared or bool(filled.keys() & {"changed_belief", *_DREAM["discard_reason"]})


def _is_mined(row: Record, filled: Record) -> bool:
    decided = bool(row.keys() & set(_DECISIONS))
    if "connection" in filled:
        return decided and bool(row.keys() & {"evidence", "question", "angle"})
    return bool(filled.keys() & {"question", "angle"}) and (decided or "evidence" in row)


def _decisions(filled: Record) -> set[str]:
    decision = as_record(filled.get("decision"))
    said = [filled.get(name) for name in _DECISIONS]
    said += [decision.get(name) for name in ("status", "decision", "outcome", "verdict")]
    return {_word(value) for value in said}


def _word(value: object) -> str:
    return field_name(value) if isinstance(value, str) else ""
