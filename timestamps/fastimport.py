"""The database's commits, entries and bodies as input for `git fast-import`."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from django.db.models import Exists, OuterRef

from dream_client import layout
from timestamps.models import Body, Commit, Entry
from timestamps.repository import COMMITTER, staging_ref


def _commit(
    branch: str,
    parent: str | None,
    at: datetime,
    message: str,
    files: Iterable[tuple[str, bytes]],
) -> Iterator[bytes]:
    text = f"{message}\n".encode()
    yield f"commit {staging_ref(branch)}\nmark :1\n".encode()
    yield f"committer {COMMITTER} {int(at.timestamp())} +0000\n".encode()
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


def bodies_commits(commits: Iterable[Commit], start: int, parent: str | None) -> Iterator[bytes]:
    """One for each checkpoint, so that only a redaction changes this branch's history."""
    for commit in commits:
        if commit.size > start:
            message, files = f"Bodies up to {commit.size}", _bodies(start, commit.size)
            yield from _commit(layout.BODIES_BRANCH, parent, commit.at, message, files)
            parent, start = None, commit.size


def _bodies(start: int, end: int) -> Iterator[tuple[str, bytes]]:
    """A sealed dream's body comes with the entry that reveals it, not with its own."""
    reveals = Entry.objects.filter(kind="reveal")
    later = reveals.filter(seq__gte=end, refers_to=OuterRef("entry__public_id"))
    own = Body.objects.filter(~Exists(later), entry_id__gte=start, entry_id__lt=end)
    revealed = Body.objects.filter(
        entry__public_id__in=reveals.filter(seq__gte=start, seq__lt=end).values("refers_to"),
        entry_id__lt=start,
    )
    for bodies in (revealed, own):
        for seq, data in bodies.order_by("entry_id").values_list("entry_id", "data").iterator(500):
            yield layout.body_path(seq), bytes(data)
