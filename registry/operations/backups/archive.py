"""A backup's file: a plain tar whose last member lists the checksums of all the others."""

import hashlib
import os
import re
import shutil
import sys
import tarfile
from contextlib import nullcontext
from pathlib import Path
from typing import IO

from pydantic import BaseModel, ValidationError

from common.errors import RegistryError

FORMAT = 1
MANIFEST, DATABASE, LOG, KEYS = "manifest.json", "database.dump", "log.bundle", "keys"
_SUMS = "SHA256SUMS"
_MEMBER = re.compile(rf"({KEYS}/)?\w[\w.-]*", re.ASCII)


class Manifest(BaseModel):
    format: int = FORMAT
    taken_at: str
    origins: list[str]
    entries: int
    signed: int
    migrations: list[str]


class _Damaged(Exception):
    pass


def _private(path: Path) -> IO[bytes]:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


def _sums(folder: Path) -> dict[str, str]:
    sums = {}
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.name != _SUMS:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            sums[path.relative_to(folder).as_posix()] = digest
    return sums


def _for_owner_alone(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.mode = 0o600
    return member


def pack(folder: Path, target: Path) -> None:
    """The target appears whole and on disk, or not at all. The draft lies beside the folder."""
    sums = _sums(folder)
    (folder / _SUMS).write_text("".join(f"{digest}  {name}\n" for name, digest in sums.items()))
    draft = folder.with_suffix(".tar")
    with _private(draft) as file:
        with tarfile.open(fileobj=file, mode="w") as tar:
            for name in [*sums, _SUMS]:
                tar.add(folder / name, name, filter=_for_owner_alone)
        file.flush()
        os.fsync(file.fileno())
    draft.rename(target)
    parent = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(parent)
    finally:
        os.close(parent)


def unpack(source: Path, folder: Path) -> Manifest:
    """Returns only if every file is as it was written."""
    try:
        _extract(source, folder)
        _compare(folder)
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (_Damaged, tarfile.TarError, ValidationError) as error:
        raise RegistryError(f"{source} is damaged, or is no backup: {error}") from None
    except OSError as error:
        raise RegistryError(f"cannot unpack {source}: {error}") from None
    if manifest.format != FORMAT:
        raise RegistryError(f"{source} was made by a later release. Upgrade first.")
    return manifest


def _extract(source: Path, folder: Path) -> None:
    piped = str(source) == "-"
    with (
        nullcontext(sys.stdin.buffer) if piped else source.open("rb") as stream,
        tarfile.open(fileobj=stream, mode="r|", bufsize=2**20) as tar,
    ):
        for member in tar:
            content = tar.extractfile(member) if member.isfile() else None
            if not content or not _MEMBER.fullmatch(member.name) or (folder / member.name).exists():
                raise _Damaged(f"{member.name!r} does not belong in it")
            with _private(folder / member.name) as file:
                shutil.copyfileobj(content, file)


def _compare(folder: Path) -> None:
    if not (folder / _SUMS).exists():
        raise _Damaged("it ends before its checksums")
    lines = (folder / _SUMS).read_text(errors="replace").splitlines()
    listed, found = {line[66:]: line[:64] for line in lines}, _sums(folder)
    for name in sorted({*listed, *found, MANIFEST, DATABASE}):
        if name not in found:
            raise _Damaged(f"{name!r} is missing")
        if listed.get(name) != found[name]:
            raise _Damaged(f"{name} does not match its checksum")
