"""Embedding, a day of arXiv, and the recall of retrieval."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import httpx
import psutil

from benchmarks.homes import ROOT, BenchHome
from benchmarks.rows import Row

PAPERS_A_DAY = 2000
_WATCHED_SECONDS = 10
# After so long, the time of the rest of the day's papers is extrapolated.
_EMBEDDING_SECONDS = 30


def measure(homes: Sequence[BenchHome]) -> list[Row]:
    data, days = str(homes[0].data), []
    with _two_cores(), tempfile.TemporaryDirectory() as scratch:
        speeds = homes[0].call("benchmarks.embedding.compare", data=data)
        places = {"data": data, "scratch": scratch}
        for home in homes:
            with home.copy() as copy, copy.database():
                copy.call("benchmarks.steady_state.prepare", **places)
                if home is homes[0]:
                    recall = copy.call("benchmarks.recall.measure", **places)
                day = copy.call(
                    "benchmarks.day.run", **places, embedding_seconds=_EMBEDDING_SECONDS
                )
                days.append(day | {"dreams": home.dreams, "service_bytes": _service_bytes(copy)})
    stock = PAPERS_A_DAY / speeds["stock"]
    rows = [row for day in days for row in _day_rows(day, stock)]
    return [_embedding_row(speeds), *rows, _recall_row(recall)]


@contextmanager
def _two_cores() -> Iterator[None]:
    """For this process and all that it starts."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _service_bytes(home: BenchHome) -> int:
    """The most that `serve` and its database hold at once, with shared pages counted once."""
    command = [sys.executable, ROOT / "manage.py", "serve", "--port", "0"]
    postmaster = int((home.root / "postgres" / "postmaster.pid").read_text().split()[0])
    with subprocess.Popen(
        command, env=home.environment, stdout=subprocess.PIPE, text=True
    ) as serve:
        try:
            found = (re.search(r"running at (\S+)", line) for line in serve.stdout or ())
            url, peak = next(filter(None, found))[1], 0
            for second in range(_WATCHED_SECONDS):
                page = ("", "dreams/", "dreams/?q=cache", "hits/", "stats/")[second % 5]
                httpx.get(url + page, timeout=120, trust_env=False)
                peak = max(peak, _tree_bytes(serve.pid) + _tree_bytes(postmaster))
                time.sleep(1)
        finally:
            serve.send_signal(signal.SIGINT)
    return peak


def _tree_bytes(pid: int) -> int:
    root, total = psutil.Process(pid), 0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def _embedding_row(found: dict[str, Any]) -> Row:
    ratio = found["ours"] / found["stock"]
    return Row(
        f"Embedding {found['texts']} real abstracts",
        f"{found['ours']:.1f} a second, {ratio:.2f} times as fast; mean cosine "
        f"{found['cosine']:.3f}; {found['moved']} vectors changed with their batch",
        f"{found['stock']:.1f} a second by stock sentence-transformers, fp32",
        "2.5 times; 0.98; none",
        ratio >= 2.5 and found["cosine"] >= 0.98 and not found["moved"],
    )


def _day_rows(day: dict[str, Any], stock: float) -> list[Row]:
    retrieved = day["import"] + day["embedding"] + day["search"]
    decided, memory = retrieved + day["verdicts"], day["service_bytes"] + day["worker_bytes"]
    baseline = f"{stock:.0f} s for stock to embed them, extrapolated from the row above"
    sample = f" (extrapolated from {day['embedded']:,})" if day["embedded"] < PAPERS_A_DAY else ""
    size = f"at {day['dreams']:,}"
    return [
        Row(
            f"A day of arXiv through retrieval, {size}",
            f"{retrieved:.0f} s, {retrieved / stock:.2f} times as long: import "
            f"{day['import']:.1f}, embedding {day['embedding']:.0f}{sample}, "
            f"search {day['search']:.1f}",
            baseline,
            "at most 1",
            retrieved <= stock,
        ),
        Row(
            f"That day through to verdicts, {size}",
            f"{decided:,.0f} s, {decided / stock:.1f} times as long, for {day['pairs']:,} pairs, "
            f"extrapolated from {day['sampled']:,}; at most {memory / 1e9:.1f} GB on two cores",
            "the same",
            "at most 10; 4 GB",
            decided <= 10 * stock and memory <= 4e9,
        ),
        Row(
            f"One new dream to its shortlist, and a turn of all five jobs with no work, {size}",
            f"{day['new_dream']:.2f} s ({day['first_dream']:.1f} s for a worker's first); "
            f"{day['idle'] * 1000:.0f} ms",
            "",
            "",
            None,
        ),
    ]


def _recall_row(found: dict[str, Any]) -> Row:
    return Row(
        f"Retrieval with date filters: {found['ideas']} real ideas, {found['papers']:,} papers",
        f"recall of the top 20 on each side of the date: {found['recall']:.3f}",
        "an exact search by PostgreSQL",
        "0.98",
        found["recall"] >= 0.98,
    )
