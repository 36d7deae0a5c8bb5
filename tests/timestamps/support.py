"""Ways to grow the registry's log and to look at it from outside."""

from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.db import transaction

from dream_client.audit import audit_log
from dream_client.clone import Clone
from tests.client.proofs.support import git
from timestamps.headers import CheckedHeaders
from timestamps.log import appending
from timestamps.publishing import checkpoint


def append(count=1):
    with appending() as log:
        return [log.add("dream", {"connection": f"Idea {number}"}) for number in range(count)]


def batch(count=1):
    records = append(count)
    checkpoint()
    return records


def audited(folder=None):
    audit = audit_log(Clone(Path(folder or settings.LOG_REPOSITORY)), CheckedHeaders())
    assert audit.faults == []
    return audit


def branches(folder=None):
    return git(folder or settings.LOG_REPOSITORY, "rev-parse", "main", "bodies").decode().split()


def copy_of_log(folder):
    git(folder.parent, "clone", "--bare", "--no-local", settings.LOG_REPOSITORY, folder)
    return folder


def every_object(folder):
    return git(folder, "cat-file", "--batch-all-objects", "--batch")


def new_mirror(folder):
    git(folder.parent, "init", "--bare", "--initial-branch=main", folder)
    return str(folder)


@contextmanager
def lost_from_the_database():
    """Afterwards the database is as a backup from before would have it. Files stay."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
