"""PostgreSQL advisory locks: they hold across machines and end when their holder dies."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from django.db import Error, connection

from common.errors import RegistryError


class Busy(RegistryError):
    """Another process is doing this job."""


def _number(name: str, size: int) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:size], signed=True)


def _call(function: str, name: str) -> object:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s)", [_number(name, 8)])
        return cursor.fetchone()[0]


def lock_transaction(name: str) -> None:
    """Wait for the lock and hold it until the current transaction ends."""
    if not connection.in_atomic_block:
        raise RuntimeError(f"the {name} lock needs a transaction")
    _call("pg_advisory_xact_lock", name)


@contextmanager
def job_lock(name: str, *, wait: bool = True) -> Iterator[None]:
    """Hold the lock across transactions. Its holder may take it again."""
    if wait:
        _call("pg_advisory_lock", name)
    elif not _call("pg_try_advisory_lock", name):
        raise Busy(f"another process is running {name}")
    try:
        yield
    finally:
        # A connection that broke has lost the lock already.
        with suppress(Error):
            _call("pg_advisory_unlock", name)


@contextmanager
def claiming(name: str, keys: Sequence[int], most: int) -> Iterator[list[int]]:
    """Hold the first few of these pieces of a job that no other process holds. It never waits."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT key FROM unnest(%s::int[]) key WHERE pg_try_advisory_lock(%s, key) LIMIT %s",
            [list(keys), _number(name, 4), most],
        )
        claimed = [key for (key,) in cursor.fetchall()]
    try:
        yield claimed
    finally:
        with suppress(Error), connection.cursor() as cursor:
            cursor.execute(
                "SELECT pg_advisory_unlock(%s, key) FROM unnest(%s::int[]) key",
                [_number(name, 4), claimed],
            )
