"""What goes wrong. Only processes of the drill's own registry are killed."""

import os
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.drill.outside import Outside
from tests.live import LiveRegistry
from tests.standins.server import StandIn

Fault = Callable[[], AbstractContextManager[None]]
_BAD_REPLIES = [(500, "Internal error"), (503, "Busy", {"Retry-After": "2"}), (200, b"\0garbage")]


def faults(registry: LiveRegistry, outside: Outside, chance: random.Random) -> dict[str, Fault]:
    """Each lasts while its block does. The drill restarts nothing: `serve` must."""

    def child(*words: str) -> Fault:
        return lambda: _killed(lambda: _child(registry, words))

    return {
        "web server killed": child("gunicorn"),
        "log and notice worker killed": child("worker", "notices"),
        "matching worker killed": child("worker", "matching"),
        "schedule killed": child("beat"),
        "broker killed": child("valkey-server"),
        "database killed": lambda: _killed(lambda: _postmaster(registry.home)),
        "git unwritable": lambda: _unwritable(registry.home / "log.git"),
        "calendars failing": lambda: _failing(outside.calendars, chance.choice(_BAD_REPLIES)),
        "arXiv failing": lambda: _failing([outside.arxiv], chance.choice(_BAD_REPLIES)),
    }


def _child(registry: LiveRegistry, words: tuple[str, ...]) -> psutil.Process | None:
    for process in psutil.Process(registry.process.pid).children():
        if all(word in " ".join([*process.cmdline(), process.name()]) for word in words):
            return process
    return None


def _postmaster(home: Path) -> psutil.Process | None:
    data = home / "postgres"
    process = psutil.Process(int((data / "postmaster.pid").read_text().split()[0]))
    return process if str(data) in process.cmdline() else None


@contextmanager
def _killed(find: Callable[[], psutil.Process | None]) -> Iterator[None]:
    """One that is still down from the last fault is waited for, so that every kill is real."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(psutil.Error, OSError, IndexError):
            if process := find():
                family = [process, *process.children(recursive=True)]
                break
        time.sleep(0.2)
    else:
        raise RuntimeError("a killed process was not started again")
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    yield


@contextmanager
def _unwritable(folder: Path) -> Iterator[None]:
    # Modes do not stop root.
    as_root = os.geteuid() == 0
    lock, unlock = (
        (["chattr", "+i"], ["chattr", "-i"]) if as_root else (["chmod", "u-w"], ["chmod", "u+w"])
    )
    folders = [folder, *(path for path in folder.rglob("*") if path.is_dir())]
    try:
        subprocess.run([*lock, *folders], capture_output=True)
        if os.access(folder, os.W_OK):
            raise RuntimeError(f"{folder} could not be made unwritable; run as an ordinary user")
        yield
    finally:
        subprocess.run([*unlock, *folders], capture_output=True)


@contextmanager
def _failing(hosts: list[StandIn], reply: tuple[object, ...]) -> Iterator[None]:
    for host in hosts:
        host.override = lambda _: reply
    try:
        yield
    finally:
        for host in hosts:
            host.override = None
