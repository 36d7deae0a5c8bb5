"""A backup each day, where REGISTRY_BACKUPS names a folder for them."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from common.locks import job_lock
from registry.operations.backups.taking import PREFIX, back_up
from timestamps.keys import identity

_EVERY = timedelta(days=1)
_DAILY = "-daily"


def back_up_if_due() -> None:
    """Only daily backups are ever deleted, and only after a newer one is on disk."""
    folder = settings.REGISTRY_BACKUPS
    # On hold the database may be the older one, and must not push better backups out.
    if folder is None or settings.REGISTRY_DEMO or identity().hold:
        return
    pattern = f"{PREFIX}*{_DAILY}.tar"
    with job_lock("backup", wait=False):
        recent = (timezone.now() - _EVERY).timestamp()
        if not any(path.stat().st_mtime > recent for path in folder.glob(pattern)):
            back_up(folder, suffix=_DAILY)
            for old in sorted(folder.glob(pattern))[: -settings.REGISTRY_BACKUPS_KEPT]:
                old.unlink()
