import json
from datetime import UTC, datetime, timedelta

from papers.records import PaperRecord

MAY = datetime(2024, 5, 1, 9, 30, tzinfo=UTC)
JUNE = datetime(2024, 6, 3, 12, 0, tzinfo=UTC)


def ago(days):
    return datetime.now(UTC).replace(microsecond=0) - timedelta(days=days)


def record(arxiv_id="2405.00001", **fields):
    usual = {"title": "Sparse probes", "abstract": "We probe sparsely.", "submitted_at": MAY}
    return PaperRecord(arxiv_id, **usual | fields)


def row(number=1, created=MAY, **fields):
    return {
        "id": f"{2405 + number // 100_000}.{number % 100_000:05}",
        "title": f"Paper {number}",
        "abstract": "We probe sparsely.",
        "categories": "cs.LG",
        "versions": [{"version": "v1", "created": str(created)}],
    } | fields


def jsonl(rows):
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in rows)


def daily_rows(first, last, number=0, **fields):
    """Five papers on each day from `first` days ago to `last` days ago."""
    days = [day for day in range(first, last - 1, -1) for _ in range(5)]
    return [row(number + index, ago(day), **fields) for index, day in enumerate(days)]
