"""The database's commits, entries and bodies as input for `git fast-import`."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from django.db.models import Q

from dream_client import layout
from timestamps.models import Body, Commit, Entry
from timestamps.repository import staging_ref

# Part of every commit's hash: changing it would rewrite the history of a rebuilt repository.
_COMMITTER = "Dream Registry <log@dream-registry.invalid>"


def _commit(
    branch: str,
    parent: str | None,
    at: datetime,
    message: str,
    files: Iterable[tuple[str, bytes]],
) -> Iterator[bytes]:
    text = f"{message}\n".encode()
    yield f"commit {staging_ref(branch)}\nmark :1\n".encode()
    yield f"committer {_COMMITTER} {int(at.timestamp())} +0000\n".encode()
    yield b"data %d\n%s" % (len(text), text)
    if parent:
        yield f"from {parent}\n".encode()
    for path, data in files:
        yield b"M 100644 inline %s\ndata %d\n%s\n" % (path.encode(), len(data), data)
    yield b"\nget-mark :1\n"


def main_commits(commits: Iterable[Commit], after: Commit | None) -> Iterator[bytes]:
    """fast-import prints one hash for each commit."""
    parent, start = (after.sha, after.size) if after else (None, 0)
    for commit in commits:
        files = _files_of(commit, start)
        yield from _commit(layout.MAIN_BRANCH, parent, commit.at, commit.message, files)
        parent, start = None, commit.size


def _files_of(commit: Commit, start: int) -> Iterator[tuple[str, bytes]]:
    entries = Entry.objects.filter(seq__gte=start, seq__lt=commit.size).order_by("seq")
    for seq, data in entries.values_list("seq", "data").iterator():
        yield layout.entry_path(seq), bytes(data)
    for path, data in commit.files.values_list("path", "data"):
        yield path, bytes(data)


def bodies_commit(start: int, last: Commit, parent: str | None) -> Iterator[bytes]:
    """The bodies of the entries from `start` on, and of the dreams that those entries reveal."""
    reveals = Entry.objects.filter(kind="reveal", seq__gte=start, seq__lt=last.size)
    revealed = Entry.objects.filter(public_id__in=reveals.values("refers_to"), seq__lt=start)
    bodies = Body.objects.filter(
        Q(entry_id__gte=start, entry_id__lt=last.size)
        | Q(entry_id__in=list(revealed.values_list("seq", flat=True)))
    )
    rows = bodies.order_by("entry_id").values_list("entry_id", "data").iterator(500)
    files = ((layout.body_path(seq), bytes(data)) for seq, data in rows)
    return _commit(layout.BODIES_BRANCH, parent, last.at, f"Bodies up to {last.size}", files)
