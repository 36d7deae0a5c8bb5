"""Child processes that are restarted when they die, and found again after a killed run."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from dream_client.files import write_private

_GRACE_SECONDS = 4
_RESTART_SECONDS = 3


@dataclass
class Child:
    name: str
    command: Sequence[str | Path]
    options: dict[str, Any] = field(default_factory=dict)
    stops_last: bool = False
    process: "subprocess.Popen[bytes] | None" = None
    started: float = 0.0


class Children:
    def __init__(self, record: Path) -> None:
        self._record = record
        self._children: list[Child] = []

    def end_leftovers(self) -> None:
        """End what a killed run started. The start time tells it from a reused process id."""
        if not self._record.exists():
            return
        leftovers = []
        for pid, created in json.loads(self._record.read_text()):
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if abs(process.create_time() - created) < 2:
                    leftovers.append(process)
        _end(leftovers)
        self._record.unlink()

    def start(self, child: Child) -> None:
        self._children.append(child)
        self._launch(child)

    def restart_dead(self) -> None:
        for child in self._children:
            code = child.process.poll() if child.process else None
            if child.process and code is not None and _seconds_since(child) > _RESTART_SECONDS:
                print(f"The {child.name} ended ({code}); starting it again.", file=sys.stderr)
                _signal_group(child.process.pid, signal.SIGKILL)
                self._launch(child)

    def stop(self) -> None:
        for last in (False, True):
            started = [child.process for child in self._children if child.stops_last == last]
            running = [process for process in started if process and process.poll() is None]
            _end([psutil.Process(process.pid) for process in running])
            for process in running:
                process.wait()
        self._record.unlink(missing_ok=True)

    def _launch(self, child: Child) -> None:
        child.process = subprocess.Popen(
            child.command, stdin=subprocess.DEVNULL, start_new_session=True, **child.options
        )
        child.started = time.monotonic()
        running = []
        for other in self._children:
            if other.process:
                with suppress(psutil.Error):
                    pid = other.process.pid
                    running.append((pid, psutil.Process(pid).create_time()))
        write_private(self._record, json.dumps(running).encode())


def _seconds_since(child: Child) -> float:
    return time.monotonic() - child.started


def _signal_group(leader: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _end(leaders: list[psutil.Process]) -> None:
    """Ask, then insist: every job may be killed without losing anything."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        for leader in leaders:
            _signal_group(leader.pid, number)
        deadline = time.monotonic() + _GRACE_SECONDS
        while any(map(_is_alive, leaders)) and time.monotonic() < deadline:
            time.sleep(0.05)
