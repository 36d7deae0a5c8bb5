"""The bare git repository on disk: writing to it, and noticing that it is damaged."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import git

from dream_client import layout

# Part of every commit's hash: changing it would rewrite the history of a rebuilt repository.
COMMITTER = "Dream Registry <log@dream-registry.invalid>"
_MOST_PACKS = 50
_CONFIGURATION = """\
[transfer]
    hideRefs = refs/staging
[fastimport]
    unpackLimit = 0
[gc]
    auto = 0
"""


def staging_ref(branch: str) -> str:
    return f"refs/staging/{branch}"


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._seal = path / "last-written"

    @property
    def environment(self) -> dict[str, str]:
        # The operator's own git settings must not change what is written or served.
        return {
            "GIT_DIR": str(self.path),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }

    def git(self, *arguments: str, stdin: Iterable[bytes] = ()) -> str:
        # Through a file, so that git never acts on half of the input.
        with tempfile.TemporaryFile() as spool:
            spool.writelines(stdin)
            spool.seek(0)
            runner = git.Git(self.path.parent)
            return str(runner.execute(["git", *arguments], istream=spool, env=self.environment))

    def create(self) -> None:
        self.remove()
        branch = f"--initial-branch={layout.MAIN_BRANCH}"
        self.git("init", "--bare", "--template=", "--object-format=sha1", branch)
        with (self.path / "config").open("a") as configuration:
            configuration.write(_CONFIGURATION)

    def remove(self) -> None:
        if self.path.is_dir():
            shutil.rmtree(self.path)
        self.path.unlink(missing_ok=True)

    def head(self, branch: str) -> str | None:
        if not self.path.is_dir():
            return None
        try:
            return self.git("rev-parse", "--verify", "--quiet", f"refs/heads/{branch}")
        except git.GitCommandError:
            return None

    def count_own_commits(self) -> int:
        """On the default branch. What somebody else committed there is damage, not history."""
        try:
            own = f"--committer={COMMITTER}"
            return int(self.git("rev-list", "--count", own, layout.MAIN_BRANCH, "--"))
        except git.GitCommandError:
            return 0

    def read(self, path: str) -> str:
        """A text file of the default branch; empty if it cannot be read."""
        try:
            return self.git("cat-file", "blob", f"{layout.MAIN_BRANCH}:{path}") + "\n"
        except git.GitCommandError:
            return ""

    def move_branches(self, heads: Mapping[str, str]) -> None:
        """All in one step, so that a clone gets entries and bodies that belong together."""
        commands = [
            f"update refs/heads/{branch} {commit}\ndelete {staging_ref(branch)}\n".encode()
            for branch, commit in heads.items()
        ]
        self.git("update-ref", "--stdin", stdin=commands)
        if len(list(self.path.glob("objects/pack/*.pack"))) > _MOST_PACKS:
            self.git("repack", "-d", "-q", "--geometric=2")

    def _fingerprint(self) -> str:
        digest = hashlib.sha256()
        for path in sorted(self.path.rglob("*")):
            if path != self._seal and path.is_file():
                status = path.stat()
                name = path.relative_to(self.path)
                digest.update(f"{name} {status.st_size} {status.st_mtime_ns}\n".encode())
        return digest.hexdigest()

    def seal(self) -> None:
        self._seal.write_text(self._fingerprint())

    def is_as_we_left_it(self) -> bool:
        """Cheap, and blind only to damage that keeps every file's size and time."""
        try:
            return self._seal.read_bytes() == self._fingerprint().encode()
        except OSError:
            return False

    def passes_fsck(self) -> bool:
        try:
            self.git("fsck", "--full", "--no-dangling", "--no-progress")
        except git.GitCommandError:
            return False
        return True
