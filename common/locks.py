"""PostgreSQL advisory locks: they hold across machines and end when their holder dies."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error, connection

from common.errors import RegistryError


class Busy(RegistryError):
    """Another process is doing this job."""


def _call(function: str, name: str) -> object:
    number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s)", [number])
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
