import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from common.errors import RegistryError
from common.models import Backup, Heartbeat
from registry.operations.backups import archive, dumps
from registry.operations.backups.putting_back import put_back
from registry.operations.backups.schedule import back_up_if_due
from registry.operations.backups.taking import back_up
from tests.timestamps.support import append, audited, batch
from timestamps.log import log_size
from timestamps.models import Identity


def test_all_parts_are_of_one_moment_while_the_log_grows(move, monkeypatch, tmp_path):
    batch(2)
    append()
    dump = dumps.dump

    def grow():
        batch(5)
        connection.close()

    def dump_after_more(*arguments):
        with ThreadPoolExecutor() as elsewhere:
            elsewhere.submit(grow).result(60)
        dump(*arguments)

    monkeypatch.setattr(dumps, "dump", dump_after_more)
    taken = back_up(tmp_path / "backups")
    assert (taken.entries, taken.signed, audited().head.size) == (3, 2, 8)
    assert taken.path.parent.stat().st_mode & 0o777 == 0o700
    move()
    put_back(taken.path)
    assert (log_size(), audited().head.size) == (3, 2)


def test_a_failed_backup_leaves_no_file(transactional_db, monkeypatch, settings, tmp_path):
    batch()
    folder = tmp_path / "backups"
    (folder / ".dream-registry-unfinished-killed").mkdir(parents=True)

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(archive, "os", type("os", (), {"open": os.open, "fsync": full_disk}))
    with pytest.raises(RegistryError, match="No space left"):
        back_up(folder)
    assert Heartbeat.objects.get(name="backup").failing
    shutil.rmtree(settings.REGISTRY_KEYS)
    with pytest.raises(RegistryError, match="signing key is not at"):
        back_up(folder)
    assert not list(folder.iterdir()) and not Backup.objects.exists()


def test_the_schedule_keeps_the_latest_daily_backups(transactional_db, settings, tmp_path):
    back_up_if_due()
    assert not Backup.objects.exists()
    folder = settings.REGISTRY_BACKUPS = tmp_path / "backups"
    settings.REGISTRY_BACKUPS_KEPT = 2
    folder.mkdir()
    old = [folder / f"dream-registry-2020010{name}.tar" for name in ("1", "2-daily", "3-daily")]
    for path in old:
        path.touch()
        os.utime(path, (0, time.time() - 25 * 3600))
    append()
    Identity.objects.update(hold="it is behind")
    back_up_if_due()
    assert sorted(folder.iterdir()) == old
    Identity.objects.update(hold="")
    back_up_if_due()
    back_up_if_due()
    assert sorted(folder.iterdir())[:-1] == [old[0], old[2]]
    assert Backup.objects.get().entries == 1
