"""The one writer of papers."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from itertools import count, islice

from django.db import transaction
from django.db.models import Max

from common.locks import lock_transaction
from papers.merging import first_seen, merge
from papers.models import Paper, PaperCount, PaperVersion
from papers.records import PaperRecord

_FIELDS = [field.name for field in fields(PaperRecord)]
_BATCH = 1000


@dataclass(frozen=True)
class Stored:
    new: int = 0
    changed: int = 0
    unchanged: int = 0

    def __add__(self, other: "Stored") -> "Stored":
        return Stored(
            self.new + other.new, self.changed + other.changed, self.unchanged + other.unchanged
        )


def store_papers(records: Iterable[PaperRecord]) -> Stored:
    """Add or update papers. Storing a record again changes nothing."""
    stored, waiting = Stored(), iter(records)
    while batch := list(islice(waiting, _BATCH)):
        stored += _store_batch(batch)
    return stored


@transaction.atomic
def mark_deleted(arxiv_ids: Iterable[str]) -> int:
    """Mark papers that arXiv dropped as withdrawn. They stay, since verdicts may cite them."""
    lock_transaction("papers")
    rows = Paper.objects.filter(arxiv_id__in=list(arxiv_ids), withdrawn=False).values(*_FIELDS)
    return store_papers([PaperRecord(**{**row, "withdrawn": True}) for row in rows]).changed


def count_papers() -> int:
    return _count_at(last_change())


def last_change() -> int:
    return Paper.objects.aggregate(last=Max("change"))["last"] or 0


def _count_at(change: int) -> int:
    known = PaperCount.objects.filter(change=change).first()
    return known.count if known else Paper.objects.count()


@transaction.atomic
def _store_batch(records: list[PaperRecord]) -> Stored:
    # Held until commit, so change numbers become visible in rising order.
    lock_transaction("papers")
    rows = Paper.objects.filter(arxiv_id__in=[record.arxiv_id for record in records])
    before = {row["arxiv_id"]: PaperRecord(**row) for row in rows.values(*_FIELDS)}
    after = dict(before)
    other_texts: dict[tuple[str, int], PaperRecord] = {}
    for record in map(first_seen, records):
        held = after.get(record.arxiv_id, record)
        merged = after[record.arxiv_id] = merge(held, record)
        for text in (record, held):
            if text.version != merged.version:
                other_texts[text.arxiv_id, text.version] = text

    written = [record for key, record in after.items() if record != before.get(key)]
    new = len(after) - len(before)
    if written:
        _write(written, new)
    _keep_texts(list(other_texts.values()))
    return Stored(new, len(written) - new, len(records) - len(written))


def _write(records: list[PaperRecord], new: int) -> None:
    last = last_change()
    total = _count_at(last) + new
    changes = count(last + 1)
    Paper.objects.bulk_create(
        [Paper(**vars(record), change=next(changes)) for record in records],
        update_conflicts=True,
        unique_fields=["arxiv_id"],
        update_fields=[*_FIELDS[1:], "change"],
    )
    PaperCount(pk=1, change=last + len(records), count=total).save()


def _keep_texts(texts: list[PaperRecord]) -> None:
    rows = Paper.objects.filter(arxiv_id__in=[text.arxiv_id for text in texts])
    keys = dict(rows.values_list("arxiv_id", "pk"))
    PaperVersion.objects.bulk_create(
        [
            PaperVersion(
                paper_id=keys[text.arxiv_id],
                version=text.version,
                title=text.title,
                abstract=text.abstract,
                comments=text.comments,
            )
            for text in texts
        ],
        ignore_conflicts=True,
    )
