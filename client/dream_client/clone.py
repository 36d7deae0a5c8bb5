"""Read a clone of the log from git's objects, so that line-ending settings cannot matter."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dream_client import layout
from dream_client.errors import ClientError
from dream_client.record import Malformed

_MAX_FILE_BYTES = 8 * 2**20
_CLONE_SECONDS = 3600
_GIT = ["git", "--no-replace-objects", "-c", "core.fsmonitor=false", "-c", "core.quotePath=true"]
GIT_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",
    "GIT_HTTP_LOW_SPEED_LIMIT": "100",
    "GIT_HTTP_LOW_SPEED_TIME": "120",
}


def _inherited() -> dict[str, str]:
    """Inside a git hook, these would point every command at the hook's repository."""
    places = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")
    return {name: value for name, value in os.environ.items() if name not in places}


class Clone:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        # Without the ceiling, git would take any repository that the folder lies in.
        self._environment = {**_inherited(), "GIT_CEILING_DIRECTORIES": str(self.folder.parent)}
        if self.git("rev-parse", "--git-dir") is None:
            raise ClientError(f"{folder} is not a git repository that git will open")
        main = self._branches(layout.MAIN_BRANCH)
        if not main:
            raise ClientError("the repository has no main branch: it holds no log, or none yet")
        self.main = main[0]
        self.differs_from_origin = main[0] != main[-1]
        # A fetch moves only the remote branch, so a local one may be stale.
        bodies = self._branches(layout.BODIES_BRANCH)
        self.bodies = max(bodies, key=self._commit_time, default=None)

    def git(self, *arguments: str) -> bytes | None:
        done = _run([*_GIT, "-C", str(self.folder), *arguments], self._environment)
        return None if done.returncode else done.stdout

    def _branches(self, name: str) -> list[str]:
        refs = (f"refs/heads/{name}", f"refs/remotes/origin/{name}")
        found = (self.git("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}") for ref in refs)
        return [commit.decode().strip() for commit in found if commit]

    def _commit_time(self, commit: str) -> int:
        return int(self.git("log", "-1", "--no-show-signature", "--format=%ct", commit) or 0)

    def text(self, path: str) -> str:
        for found, data in self.files(self.main, path):
            if found == path:
                return data.decode(errors="replace")
        raise Malformed(f"the file {path} is missing")

    def files(self, commit: str | None, folder: str) -> Iterator[tuple[str, bytes]]:
        """The files under a folder in the order of their paths, one in memory at a time."""
        if commit is None:
            return
        git = [*_GIT, "-C", str(self.folder)]
        pipe, quiet, environment = subprocess.PIPE, subprocess.DEVNULL, self._environment
        listing = [*git, "ls-tree", "-r", commit, "--", folder]
        reading = [*git, "cat-file", "--buffer", "--batch=%(objectsize) %(rest)"]
        with (
            subprocess.Popen(listing, stdout=pipe, stderr=quiet, env=environment) as lister,
            subprocess.Popen(
                reading, stdin=pipe, stdout=pipe, stderr=quiet, env=environment
            ) as reader,
        ):
            assert lister.stdout and reader.stdin and reader.stdout
            lines, requests = lister.stdout, reader.stdin

            def ask() -> None:
                with suppress(OSError, ValueError), requests:
                    for line in lines:
                        requests.write(line.split(b" ", 2)[2])

            asking = threading.Thread(target=ask, daemon=True)
            asking.start()
            try:
                while header := reader.stdout.readline():
                    size, _, path = header.decode().rstrip("\n").partition(" ")
                    if path == "missing":
                        raise Malformed(f"git has lost a file under {folder}")
                    if int(size) > _MAX_FILE_BYTES:
                        raise Malformed(f"{path} is larger than any file of a log")
                    yield path, reader.stdout.read(int(size) + 1)[:-1]
                # The reader first: once it has died, nobody empties the lister's pipe.
                if reader.wait() or lister.wait():
                    raise Malformed(f"git cannot read all of {folder}: the repository is damaged")
            finally:
                lister.kill()
                reader.kill()
                asking.join()

    def edited_files(self) -> list[str]:
        """Checked-out files that differ from the commit, which a reader might trust."""
        changed = self.git("diff", "--no-ext-diff", "--ignore-cr-at-eol", "--numstat", "HEAD")
        return [line.split("\t")[2] for line in (changed or b"").decode().splitlines()]

    def first_rewritten_entry(self) -> int | None:
        """The lowest entry that some commit changed or removed."""
        options = ["--no-renames", "--diff-filter=MD", "--name-only", "--format="]
        paths = self.git("log", *options, self.main, "--", "entries") or b""
        return min(map(layout.number_in, paths.decode().split()), default=None)


def _run(command: list[str], environment: dict[str, str]) -> "subprocess.CompletedProcess[bytes]":
    try:
        return subprocess.run(command, capture_output=True, env=environment, timeout=_CLONE_SECONDS)
    except FileNotFoundError:
        raise ClientError("git is not installed") from None
    except subprocess.TimeoutExpired:
        raise ClientError(f"git did not finish within {_CLONE_SECONDS} seconds") from None


@contextmanager
def open_log(source: str) -> Iterator[Clone]:
    """A folder in place, or a temporary clone of a URL. A registry's own address will do."""
    if Path(source).is_dir():
        yield Clone(Path(source))
        return
    if ":" not in source:
        raise ClientError(f"{source} is neither a folder nor a git URL")
    url = source.rstrip("/")
    if url.startswith("http") and url.count("/") == 2:
        url += "/log.git"
    with tempfile.TemporaryDirectory(prefix="dream-log-") as folder:
        command = [*_GIT, "clone", "--mirror", "--quiet", "--", url, folder]
        done = _run(command, {**_inherited(), **GIT_ENVIRONMENT})
        if done.returncode:
            raise ClientError(f"could not clone the log: {done.stderr.decode(errors='replace')}")
        yield Clone(Path(folder))
