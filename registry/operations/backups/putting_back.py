"""Restore a backup into an empty database. The log is on hold from the first moment."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import git
from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from psycopg import sql

from common.errors import RegistryError
from common.locks import job_lock
from dream_client import layout
from dream_client.files import write_private
from registry.home import SECRET_KEY_FILE
from registry.migrating import migrate, refuse_later_release
from registry.operations.backups import archive, dumps
from registry.operations.restoring import Restored, restore
from timestamps.holds import FROM_BACKUP
from timestamps.repository import Repository


@contextmanager
def opened(source: Path) -> Iterator[tuple[archive.Manifest, Path]]:
    """Checked and unpacked, in the home: it holds keys, and may be too large for /tmp."""
    settings.HOME.create()
    with tempfile.TemporaryDirectory(dir=settings.HOME.run_file("")) as scratch:
        manifest = archive.unpack(source, Path(scratch))
        refuse_later_release(str(source), manifest.migrations, MigrationLoader(None))
        yield manifest, Path(scratch)


def put_back(source: Path, *, show: bool = False) -> Restored:
    """Then it catches up as `restore` does: with a log.git that survived, and with the mirror."""
    with opened(source) as (manifest, folder), job_lock("migrate"):
        _refuse_to_overwrite(manifest)
        clone = _clone_of(folder / archive.LOG)
        _put_keys(folder / archive.KEYS)
        hold = sql.SQL("UPDATE timestamps_identity SET hold = {}").format(FROM_BACKUP)
        dumps.load(folder / archive.DATABASE, then=hold)
        try:
            migrate()
            done = restore(clone, show=show)
        except RegistryError as error:
            raise RegistryError(
                "the database and keys are restored, and the log is on hold. "
                f"Go on with `restore GIT_URL` once this is mended: {error}"
            ) from error
    done.entries += manifest.entries
    return done


def _refuse_to_overwrite(manifest: archive.Manifest) -> None:
    if connection.introspection.table_names():
        elsewhere = (
            "Set REGISTRY_HOME to a new folder"
            if settings.EMBEDDED_DATABASE
            else "Point DATABASE_URL at an empty database"
        )
        raise RegistryError(
            f"there is a registry here already, and a restore overwrites none. {elsewhere}, "
            "and run nothing else there first."
        )
    origin = Repository(settings.LOG_REPOSITORY).read(layout.LATEST_CHECKPOINT).partition("\n")[0]
    if origin and origin not in manifest.origins:
        raise RegistryError(
            f"{settings.LOG_REPOSITORY} holds the log {origin}, which the backup does not know. "
            "Move it away, or set REGISTRY_HOME to a new folder."
        )


def _clone_of(bundle: Path) -> str | None:
    """None for a backup from before the first checkpoint."""
    if not bundle.exists():
        return None
    clone = Repository(bundle.with_suffix(".git"))
    try:
        clone.git("clone", "--bare", "--", str(bundle), str(clone.path))
    except git.CommandError as error:
        raise RegistryError(f"git cannot read the backup's log: {error.stderr}") from None
    return str(clone.path)


def _put_keys(folder: Path) -> None:
    # Any command makes a new home a secret of its own, which has signed nothing yet.
    for path in folder.glob("*"):
        target = Path(settings.REGISTRY_KEYS) / path.name
        write_private(target, path.read_bytes(), replace=path.name == SECRET_KEY_FILE)
