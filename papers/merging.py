"""What to hold when a second record of a paper arrives. Records can come in any order."""

from dataclasses import replace

from papers.records import PaperRecord, is_notice


def first_seen(record: PaperRecord) -> PaperRecord:
    """The record with its v1 time among its versions."""
    if "1" in record.versions:
        return record
    return replace(record, versions={"1": record.submitted_at.isoformat(), **record.versions})


def merge(held: PaperRecord, new: PaperRecord) -> PaperRecord:
    if held == new:
        return held
    ahead = _latest(new) - _latest(held)
    dated = new if _has_better_date(held, new, ahead) else held
    text, other = (new, held) if _has_better_text(held, new) else (held, new)
    newer, older = (held, new) if ahead < 0 else (new, held)
    versions = {**older.versions, **newer.versions}
    versions["1"] = dated.versions.get("1", dated.submitted_at.isoformat())
    # Some sources have no authors or comments at all, so a blank erases nothing of its version.
    same_version = held.version == new.version
    return replace(
        text,
        authors=text.authors or other.authors,
        categories=text.categories or other.categories,
        comments=text.comments or (other.comments if same_version else ""),
        submitted_at=dated.submitted_at,
        date_basis=dated.date_basis,
        versions=versions,
        # Only a later version undoes a withdrawal.
        withdrawn=newer.withdrawn or (ahead == 0 and older.withdrawn),
    )


def _latest(record: PaperRecord) -> int:
    return max([record.version, *map(int, record.versions)])


def _has_better_date(held: PaperRecord, new: PaperRecord, ahead: int) -> bool:
    if held.date_basis != new.date_basis:
        return new.date_basis == "v1"
    if new.date_basis == "listed":
        return new.submitted_at < held.submitted_at
    return ahead >= 0


def _has_better_text(held: PaperRecord, new: PaperRecord) -> bool:
    if _only_notice(held) != _only_notice(new):
        return _only_notice(held)
    if held.version != new.version:
        return new.version > held.version
    # arXiv corrects text without a new version, but a saved listing is never the fresher one.
    return not (new.date_basis == "listed" and held.date_basis == "v1")


def _only_notice(record: PaperRecord) -> bool:
    return record.withdrawn and record.version == _latest(record) and is_notice(record.abstract)
