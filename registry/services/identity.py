"""The user that embedded services run as: PostgreSQL refuses to run as root."""

import os
import pwd
import stat
from pathlib import Path
from typing import Any

from common.errors import RegistryError


def _service_ids() -> tuple[int, int]:
    if os.geteuid() != 0:
        return os.geteuid(), os.getegid()
    nobody = pwd.getpwnam("nobody")
    return nobody.pw_uid, nobody.pw_gid


def as_service_user() -> dict[str, Any]:
    """Arguments for `subprocess` that start a program as that user, in clean surroundings."""
    arguments: dict[str, Any] = {"cwd": "/", "env": {"PATH": os.defpath, "LC_ALL": "C"}}
    if os.geteuid() == 0:
        user, group = _service_ids()
        arguments |= {"user": user, "group": group, "extra_groups": []}
    return arguments


def check_enterable(folder: Path) -> None:
    if os.geteuid() != 0:
        return
    user, group = _service_ids()
    for step in [*reversed(folder.parents), folder]:
        status = step.stat()
        needed = (
            stat.S_IXUSR
            if status.st_uid == user
            else stat.S_IXGRP
            if status.st_gid == group
            else stat.S_IXOTH
        )
        if not status.st_mode & needed:
            raise RegistryError(
                f"the database runs as the user nobody, who cannot enter {step}. "
                f"Set REGISTRY_HOME to a folder elsewhere, or run: chmod o+x {step}"
            )


def make_service_folder(folder: Path) -> None:
    """A folder for that user alone. Private sockets are what makes trust authentication safe."""
    user, group = _service_ids()
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid not in (user, os.geteuid()):
        raise RegistryError(f"{folder} is not a folder of this registry's user; remove it")
    if status.st_uid != user:
        os.chown(folder, user, group)
    folder.chmod(0o700)
