"""Notice a database that is older than what was published, before it can fork the log."""

from weakref import WeakSet

from django.conf import settings
from django.db import connection

from dream_client import layout
from dream_client.notes import TreeHead, VerifierKey
from dream_client.record import Malformed
from timestamps import keys
from timestamps.models import Checkpoint, Commit, Identity
from timestamps.repository import Repository

BEHIND_GIT = (
    "its git repository has checkpoints or proofs that the database lacks. "
    "The operator must restore from that repository (docs/log-operations.md)."
)
BEHIND_MIRROR = (
    "its mirror has checkpoints or proofs that the database lacks. "
    "The operator must restore from the mirror (docs/log-operations.md)."
)
FROM_BACKUP = (
    "it was restored from a backup, and may have published more since. "
    "The operator must let it catch up (docs/log-operations.md)."
)
_checked_connections: WeakSet[object] = WeakSet()


def is_behind_git() -> bool:
    return is_behind(Repository(settings.LOG_REPOSITORY))


def is_behind(repository: Repository) -> bool:
    tip = repository.head(layout.MAIN_BRANCH)
    if not tip or Commit.objects.filter(sha=tip).exists():
        return False
    try:
        key = VerifierKey.parse(repository.read(layout.CURRENT_KEY))
        head = TreeHead.open(repository.read(layout.LATEST_CHECKPOINT), key)
    except Malformed:
        return False
    current, *earlier = keys.all_keys()
    if head.origin in {given_up.name for given_up in earlier} - {current.name}:
        return False
    if not Checkpoint.objects.filter(size=head.size, root=head.root).exists():
        return True
    return repository.count_own_commits() > Commit.objects.count()


def hold_if_behind_git() -> None:
    if is_behind_git():
        Identity.objects.filter(hold="").update(hold=BEHIND_GIT)


def check_new_connection() -> None:
    """Putting a backup in place ends all connections, so one look for each of them is enough."""
    connection.ensure_connection()
    if connection.connection not in _checked_connections:
        hold_if_behind_git()
        keys.open_identity()
        _checked_connections.add(connection.connection)
