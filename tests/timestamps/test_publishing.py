"""Git follows the database, the mirror follows git, and neither is ever forked."""

import os
import shutil
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.db import DatabaseError, transaction

from common.errors import Refusal, RegistryError
from tests.client.proofs.support import git
from tests.timestamps.support import (
    append,
    audited,
    batch,
    branches,
    lost_from_the_database,
    new_mirror,
)
from timestamps import holds, keys, mirror, repository
from timestamps.anchoring import anchor
from timestamps.models import Body, Checkpoint, Entry, Node
from timestamps.publishing import checkpoint

pytestmark = pytest.mark.django_db


def pack_of(folder):
    return max(folder.glob("objects/pack/*.pack"), key=lambda path: path.stat().st_size)


def commit_junk(folder):
    junk = git(folder, "commit-tree", "-p", "main", "-m", "Junk", "main^{tree}").decode().strip()
    git(folder, "update-ref", "refs/heads/main", junk)


DAMAGE = {
    "deleted": shutil.rmtree,
    "a file in its place": lambda folder: (shutil.rmtree(folder), folder.write_text("junk")),
    "objects lost": lambda folder: shutil.rmtree(folder / "objects"),
    "a pack lost": lambda folder: pack_of(folder).unlink(),
    "HEAD garbled": lambda folder: (folder / "HEAD").write_text("junk"),
    "config garbled": lambda folder: (folder / "config").write_bytes(b"[\xff"),
    "a stale lock": lambda folder: (folder / "refs/heads/main.lock").touch(),
    "rewound": lambda folder: git(folder, "update-ref", "refs/heads/main", "main~1"),
    "bodies lost": lambda folder: git(folder, "branch", "-D", "bodies"),
    "a foreign commit": commit_junk,
}


def test_each_batch_is_one_commit_a_branch(settings):
    batch(120)
    batch(1)
    assert (checkpoint().entries, checkpoint().rebuilt) == (0, False)
    for branch in ("main", "bodies"):
        assert git(settings.LOG_REPOSITORY, "rev-list", "--count", branch) == b"2\n"
    listed = git(settings.LOG_REPOSITORY, "ls-tree", "-r", "--name-only", "main").decode().split()
    assert {"README.md", "key", "checkpoint", "entries/000000/01/0000000120.json"} < set(listed)
    assert audited().checkpoints == 2


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_repository_is_rebuilt_with_the_same_commits(settings, damage):
    batch(3)
    batch(2)
    before = branches()
    DAMAGE[damage](settings.LOG_REPOSITORY)
    assert checkpoint().rebuilt
    assert branches() == before
    assert audited().head.size == 5


def test_fsck_finds_rot_that_keeps_sizes_and_times(settings):
    batch(3)
    before, pack = branches(), pack_of(settings.LOG_REPOSITORY)
    status, data = pack.stat(), pack.read_bytes()
    pack.chmod(0o600)
    pack.write_bytes(data[:100] + bytes(50) + data[150:])
    os.utime(pack, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert checkpoint(fsck=True).rebuilt
    assert branches() == before and audited().complete


def test_packs_are_merged(settings, monkeypatch):
    monkeypatch.setattr(repository, "_MOST_PACKS", 2)
    for _ in range(6):
        batch()
    assert len(list(settings.LOG_REPOSITORY.glob("objects/pack/*.pack"))) <= 3
    assert not checkpoint().rebuilt and audited().head.size == 6


def test_the_database_refuses_to_rewrite_the_log():
    batch()
    for rewrite in (
        lambda: Entry.objects.update(kind="run"),
        lambda: Body.objects.update(data=b"{}"),
        lambda: Checkpoint.objects.update(note=""),
        Node.objects.all().delete,
    ):
        with pytest.raises(DatabaseError), transaction.atomic():
            rewrite()


@pytest.mark.parametrize("first", ["checkpoint", "anchor", "append"])
def test_a_database_older_than_git_goes_on_hold(client, calendars, first):
    batch()
    with lost_from_the_database():
        batch()
    published = branches()
    holds._checked_connections.clear()
    if first == "anchor":
        call_command("anchor")
    with pytest.raises(Refusal, match="on hold"):
        append() if first == "append" else checkpoint()
    assert "on hold" in client.get("/status/").text
    assert (branches(), Checkpoint.objects.count(), calendars[0].requests) == (published, 1, [])


def test_a_database_that_lacks_only_a_proof_does_not_rewrite_git(calendars):
    batch()
    with lost_from_the_database():
        call_command("anchor")
    published = branches()
    with pytest.raises(Refusal, match="on hold"):
        checkpoint()
    assert branches() == published


def test_a_home_without_the_key_signs_and_writes_nothing(settings, calendars):
    batch()
    append()
    shutil.rmtree(settings.REGISTRY_KEYS)
    published = branches()
    with pytest.raises(CommandError, match="signing key is not at"):
        call_command("checkpoint")
    assert anchor().stamped == 1
    call_command("anchor")
    assert (branches(), Checkpoint.objects.count()) == (published, 1)
    assert not keys.identity().hold


def test_the_mirror_is_retried_and_pushed_only_when_needed(settings, tmp_path, monkeypatch):
    settings.LOG_MIRROR_URL = str(tmp_path / "mirror")
    pauses = []

    def appear_at_the_second_pause(seconds):
        pauses.append(seconds)
        if len(pauses) == 2:
            new_mirror(tmp_path / "mirror")

    batch()
    monkeypatch.setattr(mirror, "sleep", appear_at_the_second_pause)
    assert [mirror.push_mirror(), mirror.push_mirror()] == [True, False]
    assert tuple(pauses) == mirror.RETRY_SECONDS
    assert branches(tmp_path / "mirror") == branches()


def test_a_mirror_that_is_ahead_is_never_overwritten(settings, client, tmp_path, monkeypatch):
    monkeypatch.setattr(mirror, "RETRY_SECONDS", (0,))
    settings.LOG_MIRROR_URL = new_mirror(tmp_path / "mirror")
    batch()
    mirror.push_mirror()
    commit_junk(Path(settings.LOG_MIRROR_URL))
    ahead = branches(settings.LOG_MIRROR_URL)
    batch()
    with pytest.raises(RegistryError, match="mirror was not updated"):
        mirror.push_mirror()
    assert branches(settings.LOG_MIRROR_URL) == ahead
    page = client.get("/status/").text
    assert "mirror was not updated" in page and settings.LOG_MIRROR_URL not in page
