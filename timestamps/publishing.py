"""Bring git up to the database. Every step can be repeated, and git can always be made anew."""

from dataclasses import dataclass
from itertools import chain

import git
from django.conf import settings

from common.errors import RegistryError
from common.heartbeats import heartbeat
from common.locks import job_lock
from dream_client import layout
from timestamps import fastimport
from timestamps.holds import BEHIND_GIT, hold_if_behind_git, is_behind_git
from timestamps.models import Commit, Entry
from timestamps.repository import Repository
from timestamps.signing import sign_waiting, signed_size


@dataclass(frozen=True)
class Batch:
    entries: int
    size: int
    rebuilt: bool


def checkpoint(*, wait: bool = True, fsck: bool = False) -> Batch:
    """Sign what is waiting, then write git. A fault in git does not hold up the signing."""
    with job_lock("git", wait=wait), heartbeat("checkpoint"):
        hold_if_behind_git()
        entries = sign_waiting()
        return Batch(entries, signed_size(), rebuilt=write_git(fsck=fsck))


def write_git(*, fsck: bool = False, afresh: bool = False) -> bool:
    """Returns whether the repository was made anew."""
    repository = Repository(settings.LOG_REPOSITORY)
    with job_lock("git"):
        # A rebuild would destroy what may be the only copy of the newer history.
        if is_behind_git():
            raise RegistryError(f"git was not written: {BEHIND_GIT}")
        try:
            try:
                sound = repository.is_as_we_left_it() and (not fsck or repository.passes_fsck())
                if sound and not afresh and _extend(repository):
                    repository.seal()
                    return False
            except git.GitCommandError:
                pass
            _rebuild(repository)
        except (OSError, git.CommandError) as error:
            raise RegistryError(
                f"could not write the git log at {repository.path}; nothing is lost, "
                f"and the next checkpoint tries again. Cause: {error}"
            ) from error
    return True


def _extend(repository: Repository) -> bool:
    """Write the missing commits. False if that is not enough."""
    head = repository.head(layout.MAIN_BRANCH)
    written = Commit.objects.filter(sha=head).first() if head else None
    if head and not written:
        return False
    commits = list(Commit.objects.filter(id__gt=written.id if written else 0).order_by("id"))
    if not commits:
        return True
    start, last = written.size if written else 0, commits[-1]
    # Only a new repository is sure to hold no trace of a removed body.
    if (
        written
        and Entry.objects.filter(kind="redaction", seq__gte=start, seq__lt=last.size).exists()
    ):
        return False
    stream = chain(
        fastimport.main_commits(commits, written),
        fastimport.bodies_commits(commits, start, repository.head(layout.BODIES_BRANCH)),
    )
    hashes = repository.git("fast-import", "--quiet", "--force", stdin=stream).split()
    for commit, sha in zip(commits, hashes, strict=False):
        commit.sha = sha
    Commit.objects.bulk_update(commits, ["sha"], batch_size=1000)
    heads = {layout.MAIN_BRANCH: last.sha}
    if last.size > start:
        heads[layout.BODIES_BRANCH] = hashes[-1]
    repository.move_branches(heads)
    return True


def _rebuild(repository: Repository) -> None:
    fresh = Repository(repository.path.with_suffix(".new"))
    fresh.create()
    _extend(fresh)
    old = Repository(repository.path.with_suffix(".old"))
    old.remove()
    if repository.path.exists():
        repository.path.rename(old.path)
    fresh.path.rename(repository.path)
    old.remove()
    # Last, so that after a crash the next run comes here again and removes the old one.
    repository.seal()
