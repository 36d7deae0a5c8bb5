"""What the bulk download says of each dream.

Only the dream's own body can be redacted here: no handle, reason or quotation is included.
"""

import gzip
import io
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from defusedcsv import csv
from django.conf import settings
from django.db.models import F

from dream_client.content import TEXT_FIELDS
from dream_client.record import format_time
from dreams.models import Dream
from matching.models import CLAIMED
from matching.standing import Standing, shown_pairs, standings
from timestamps.proofs import ProofState, proof_states

Row = dict[str, Any]
COLUMNS = (
    *("id", "url", "seq", "body_sha256", "received", "timestamp_status", "proven_time"),
    *("registrant", "run", "generator", "arm", "control", "field", "duplicate_of"),
    *("sealed", "withdrawn", "redacted", *TEXT_FIELDS, "hits", "verdicts", "details"),
)


def rows_between(start: int, end: int) -> list[Row]:
    dreams = list(
        Dream.objects.filter(pk__gte=start, pk__lt=end)
        .select_related("entry")
        .annotate(
            owner=F("registrant__registrant_id"),
            night=F("run__public_id"),
            field=F("search__field"),
            original=F("twin__original__public_id"),
        )
        .order_by("pk")
    )
    proofs, verdicts = proof_states(dream.pk for dream in dreams), defaultdict(list)
    claims = shown_pairs().filter(CLAIMED, dream_id__gte=start, dream_id__lt=end)
    for standing in standings(claims.order_by("pk")):
        verdicts[standing.pair.dream_id].append(standing)
    return [_row(dream, proofs[dream.pk], verdicts[dream.pk]) for dream in dreams]


def _row(dream: Any, proof: ProofState, verdicts: list[Standing]) -> Row:
    return {
        "id": dream.public_id,
        "url": f"{settings.REGISTRY_URL}{dream.get_absolute_url()}",
        "seq": dream.seq,
        "body_sha256": dream.entry.record.body_sha256.hex(),
        "received": _time(dream.received),
        "timestamp_status": proof.status,
        "proven_time": _time(proof.proven_time),
        "registrant": dream.owner,
        "run": dream.night,
        "generator": dream.generator or None,
        "arm": dream.arm or None,
        "control": dream.control,
        "field": None if dream.redacted_at else dream.field or None,
        "duplicate_of": dream.original,
        "sealed": dream.is_sealed,
        "withdrawn": dream.withdrawn_at is not None,
        "redacted": dream.redacted_at is not None,
        **{name: getattr(dream, name) or None for name in TEXT_FIELDS},
        "hits": sum(standing.is_hit for standing in verdicts),
        "verdicts": [*map(_verdict, verdicts)],
        "details": dream.details,
    }


def _verdict(standing: Standing) -> Row:
    verdict, paper = standing.verdict, standing.pair.paper
    return {
        "id": verdict.entry.public_id if verdict and verdict.entry else None,
        "paper": paper.arxiv_id if paper else None,
        "outcome": standing.outcome,
        "basis": standing.basis,
        "hit": standing.is_hit,
        "lead_days": standing.lead_days,
        "provisional": bool(standing.doubts),
    }


def _time(moment: datetime | None) -> str | None:
    return format_time(moment) if moment else None


def as_jsonl(rows: Sequence[Row]) -> bytes:
    # In ASCII, since some readers also end a line at U+2028.
    return _packed("".join(f"{json.dumps(row)}\n" for row in rows))


def as_csv(rows: Sequence[Row]) -> bytes:
    return _csv([_cell(row[name]) for name in COLUMNS] for row in rows)


def csv_header() -> bytes:
    return _csv([COLUMNS])


def _cell(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict | bool) else value


def _csv(lines: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(lines)
    return _packed(text.getvalue())


def _packed(text: str) -> bytes:
    return gzip.compress(text.encode(), compresslevel=6, mtime=0)
