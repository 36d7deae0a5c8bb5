"""Writing and auditing the log."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.homes import BenchHome
from benchmarks.rows import Row
from benchmarks.web_server import web_server

_AUDIT_ROUNDS = 3
_FULL_SIZE = 100_000


def measure(homes: Sequence[BenchHome]) -> list[Row]:
    return [*_checkpoint_rows(homes), *map(_audit_row, homes)]


def _checkpoint_rows(homes: Sequence[BenchHome]) -> list[Row]:
    rows, times = [], []
    for home in homes:
        with home.copy() as copy:
            found = copy.call("benchmarks.log_writing.time_checkpoints", data=str(home.data))
        times.append(found["checkpoint"])
        ratio, full = found["baseline"] / found["checkpoint"], home.dreams >= _FULL_SIZE
        rows.append(
            Row(
                f"100 more dreams to a signed, committed checkpoint, at {home.dreams:,}",
                f"{found['checkpoint'] * 1000:.0f} ms, {ratio:.1f} times as fast; "
                f"taking them in took {found['intake'] * 1000:.0f} ms before that",
                f"{found['baseline'] * 1000:,.0f} ms through GitPython's index",
                "20 times as fast" if full else "",
                ratio >= 20 if full else None,
            )
        )
    if len(times) > 1:
        growth = times[-1] / times[0]
        work, measured = "That checkpoint at ten times the data", f"{growth:.2f} times as long"
        rows.append(Row(work, measured, "itself", "at most 1.5", growth <= 1.5))
    return rows


def _audit_row(home: BenchHome) -> Row:
    clones, audits, peak = [], [], 0
    with web_server(home) as url:
        for _ in range(_AUDIT_ROUNDS):
            with tempfile.TemporaryDirectory() as folder:
                clones.append(_timed(["git", "clone", "-q", f"{url}/log.git"], folder)[0])
                audit = ["audit", f"{url}/log.git", "--headers", home.root / "headers.json"]
                seconds, memory = _timed([sys.executable, "-m", "dream_client", *audit], folder)
            audits.append(seconds)
            peak = max(peak, memory)
    clone, audit_time = statistics.median(clones), statistics.median(audits)
    return Row(
        f"`dream audit URL`, its own clone included, at {home.dreams:,}",
        f"{audit_time:.1f} s, {audit_time / clone:.1f} times as long; "
        f"{peak / 1024:.0f} MB in its largest process",
        f"{clone:.1f} s for `git clone`",
        "at most 3",
        audit_time <= 3 * clone,
    )


def _timed(command: Sequence[str | Path], folder: str) -> tuple[float, int]:
    """Seconds, and the peak memory in kilobytes."""
    environment = {**os.environ, "DREAM_HOME": f"{folder}/owner"}
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss
