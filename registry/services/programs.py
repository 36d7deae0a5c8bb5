"""Fetch PostgreSQL, pgvector and Valkey from conda-forge, with no conda program."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from filelock import FileLock

from common.errors import RegistryError
from registry.home import make_enterable_folder

# A data directory opens only under the major version that made it.
POSTGRES_MAJOR = 18
_PACKAGES = [f"postgresql {POSTGRES_MAJOR}.*", "pgvector >=0.8", "valkey-server"]


def ensure_programs(folder: Path) -> Path:
    """Return the folder of the executables, installing them first if need be."""
    prefix = folder / f"postgresql-{POSTGRES_MAJOR}"
    # The prefix is written into its programs, so a home that was moved needs them anew.
    marker = prefix / ".installed-at"

    def is_installed() -> bool:
        return marker.exists() and marker.read_bytes() == os.fsencode(prefix)

    # Without the lock, since in a container image the folder cannot be written.
    if is_installed():
        return prefix / "bin"
    make_enterable_folder(folder)
    with FileLock(folder / "install.lock"):
        if not is_installed():
            print("Fetching PostgreSQL, pgvector and Valkey (about 55 MB)...", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            umask = os.umask(0o022)
            try:
                asyncio.run(_install(prefix, folder / "cache"))
            except Exception as error:
                raise RegistryError(
                    "could not fetch PostgreSQL and Valkey from conda-forge. Check the network, "
                    f"or set DATABASE_URL and CELERY_BROKER_URL to use your own. Cause: {error}"
                ) from error
            finally:
                os.umask(umask)
            shutil.rmtree(folder / "cache", ignore_errors=True)
            marker.write_bytes(os.fsencode(prefix))
    return prefix / "bin"


async def _install(prefix: Path, cache: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        _PACKAGES,
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(cache_dir=cache / "machine"),
    )
    await rattler.install(
        records,
        target_prefix=prefix,
        cache_dir=cache / "packages",
        show_progress=False,
        execute_link_scripts=False,
    )
