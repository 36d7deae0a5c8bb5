"""Take a backup while the registry runs."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import git
from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from common.errors import RegistryError
from common.heartbeats import record_failure, record_success
from common.locks import job_lock
from common.models import Backup
from dream_client import layout
from dream_client.files import make_private_folder, write_private
from registry.home import SECRET_KEY_FILE
from registry.operations.backups import archive, dumps
from timestamps import keys
from timestamps.log import log_size
from timestamps.repository import Repository
from timestamps.signing import signed_size

PREFIX = "dream-registry-"
_UNFINISHED = f".{PREFIX}unfinished-"


@dataclass(frozen=True)
class Taken:
    path: Path
    bytes: int
    entries: int
    signed: int


@contextmanager
def _reported() -> Iterator[None]:
    """/status/ is public, and a failure's own words may name hosts and folders."""
    try:
        yield
    except RegistryError:
        record_failure("backup", "the backup was not written; see the log")
        raise
    record_success("backup")


def back_up(folder: Path, *, suffix: str = "") -> Taken:
    with job_lock("backup"), _reported():
        # A backup without the key would look whole until the day it is needed.
        keys.signer(keys.identity().verifier)
        now = timezone.now()
        target = folder / f"{PREFIX}{now:%Y%m%d-%H%M%S-%f}{suffix}.tar"
        try:
            make_private_folder(folder)
            for killed in folder.glob(f"{_UNFINISHED}*"):
                shutil.rmtree(killed)
            with tempfile.TemporaryDirectory(prefix=_UNFINISHED, dir=folder) as scratch:
                contents = Path(scratch) / "contents"
                manifest = _gather(contents, Repository(Path(scratch) / "log.git"))
                archive.pack(contents, target)
        except OSError as error:
            raise RegistryError(f"the backup was not written: {error.strerror}") from error
        except git.CommandError as error:
            raise RegistryError("git could not copy the log. Run: checkpoint --fsck") from error
        Backup.objects.create(taken_at=now, entries=manifest.entries)
        return Taken(target, target.stat().st_size, manifest.entries, manifest.signed)


def _gather(contents: Path, copy: Repository) -> archive.Manifest:
    """Git's lock makes one moment of all three parts. The slow work comes after it is let go."""
    contents.mkdir(mode=0o700)
    with ExitStack() as stack:
        with job_lock("git"):
            stack.enter_context(transaction.atomic(durable=True))
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                cursor.execute("SELECT pg_export_snapshot()")
                snapshot = cursor.fetchone()[0]
            manifest = _manifest()
            _copy_keys(contents / archive.KEYS)
            if has_log := Repository(settings.LOG_REPOSITORY).head(layout.MAIN_BRANCH):
                # Within one file system these are hard links.
                copy.git("clone", "--bare", "--", str(settings.LOG_REPOSITORY), str(copy.path))
        dumps.dump(snapshot, contents / archive.DATABASE)
    if has_log:
        copy.git("bundle", "create", str(contents / archive.LOG), "HEAD", "--branches")
    (contents / archive.MANIFEST).write_text(manifest.model_dump_json(indent=2))
    return manifest


def _manifest() -> archive.Manifest:
    applied = MigrationRecorder(connection).applied_migrations()
    return archive.Manifest(
        taken_at=timezone.now().isoformat(timespec="seconds"),
        origins=list(dict.fromkeys(key.name for key in keys.all_keys())),
        entries=log_size(),
        signed=signed_size(),
        migrations=sorted(f"{app}.{name}" for app, name in applied),
    )


def _copy_keys(folder: Path) -> None:
    for path in Path(settings.REGISTRY_KEYS).glob("log-*"):
        write_private(folder / path.name, path.read_bytes())
    # Also where the environment gives it: the links in mail that was sent depend on it.
    write_private(folder / SECRET_KEY_FILE, settings.SECRET_KEY.encode())
