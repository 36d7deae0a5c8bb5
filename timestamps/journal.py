"""The default branch's commits, recorded in the database before git sees them."""

from collections.abc import Mapping
from datetime import datetime

from django.utils import timezone

from common.locks import lock_transaction
from timestamps.models import Commit, CommitFile


def record_commit(
    message: str, files: Mapping[str, bytes], size: int = 0, at: datetime | None = None
) -> None:
    """Call it in the transaction that makes the files true."""
    lock_transaction("journal")
    last = Commit.objects.order_by("id").last()
    commit = Commit.objects.create(
        at=(at or timezone.now()).replace(microsecond=0),
        message=message,
        size=max(size, last.size if last else 0),
    )
    CommitFile.objects.bulk_create(
        CommitFile(commit=commit, path=path, data=data) for path, data in files.items()
    )


def changed(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Those of these files that the branch does not hold as they are."""

    def held(path: str) -> bytes | None:
        file = CommitFile.objects.filter(path=path).order_by("commit_id").last()
        return bytes(file.data) if file else None

    return {path: data for path, data in files.items() if held(path) != data}
