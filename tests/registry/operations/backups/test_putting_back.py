"""A backup is older than what the registry went on to publish. It must never fork that."""

import json
import shutil
from unittest.mock import patch

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from psycopg import sql

from accounts.models import Letter
from accounts.signin import ask_for_link
from common.errors import RegistryError
from registry.operations.backups import dumps
from registry.operations.backups.putting_back import opened, put_back
from registry.operations.backups.taking import back_up
from tests.live import LiveRegistry
from tests.registry.operations.support import MARK, whole_database
from tests.registry.operations.test_fresh_home import logged_part
from tests.registry.operations.test_restoring import assert_on_hold, logged
from tests.timestamps.support import audited, branches, every_object, new_mirror
from timestamps import keys

pytestmark = pytest.mark.django_db(transaction=True)


def test_an_old_backup_catches_up_with_the_mirror_and_goes_on(
    move, settings, story, monkeypatch, tmp_path
):
    settings.LOG_MIRROR_URL = new_mirror(tmp_path / "mirror")
    review, backups = story.review, []

    def back_up_then_review(*arguments, **answers):
        backups.append(back_up(tmp_path / "backups").path)
        review(*arguments, **answers)

    monkeypatch.setattr(story, "review", back_up_then_review)
    story.tell()
    call_command("redact", story.private, reason="privacy")
    paths = ("dreams", "runs", "hits")
    expected = {path: logged_part(story.owner.get(path).json()) for path in paths}
    published, heads = audited(), branches()

    move()
    done = put_back(backups[0])
    assert (done.size, done.on_hold, branches()) == (published.head.size, False, heads)
    assert MARK not in whole_database()
    assert MARK.encode() not in every_object(settings.LOG_REPOSITORY)
    assert {path: logged_part(story.owner.get(path).json()) for path in paths} == expected
    logged(story.owner, "The old token works, and the log goes on.")
    assert published.sighting.first_departure(audited().sighting) is None
    assert branches() == branches(settings.LOG_MIRROR_URL)


def test_without_a_mirror_it_waits_for_a_clone_and_a_checkpoint(move, settings, owner, tmp_path):
    logged(owner, "One.")
    ask_for_link("someone@example.invalid", "client")
    backup = back_up(tmp_path / "backups").path
    later = logged(owner, "Two.")
    (tmp_path / "latest").write_bytes(owner.client.get("/log/checkpoint").content)
    clone, published = settings.LOG_REPOSITORY, audited()

    move()
    assert put_back(backup).on_hold and not Letter.objects.exists()
    assert_on_hold(owner)
    with pytest.raises(CommandError, match="Restore from a newer clone"):
        call_command("resume_signing", tmp_path / "latest")
    call_command("restore", clone, verbosity=0)
    with (tmp_path / "latest").open() as piped, patch("sys.stdin", piped):
        call_command("resume_signing", "-")
    assert owner.post("dreams", {"connection": "Two."}).json()["id"] == later
    logged(owner, "Three.")
    assert published.sighting.first_departure(audited().sighting) is None


def test_a_surviving_repository_counts_and_a_stale_mirror_does_not(move, settings, owner, tmp_path):
    mirror = settings.LOG_MIRROR_URL = new_mirror(tmp_path / "mirror")
    logged(owner, "One.")
    settings.LOG_MIRROR_URL = ""
    backup = back_up(tmp_path / "backups").path
    logged(owner, "Two.")
    heads = branches()

    move(keep_home=True)
    settings.LOG_MIRROR_URL = mirror
    done = put_back(backup)
    assert (done.size, done.on_hold, branches()) == (2, True, heads)
    assert "only 1 of the 2 signed entries" in done.notices[0]


def test_nothing_is_overwritten_and_a_failure_changes_nothing(move, settings, owner, tmp_path):
    logged(owner, "One.")
    backup, own_log = back_up(tmp_path / "backups").path, settings.LOG_REPOSITORY
    MigrationRecorder(connection).record_applied("dreams", "9999_later")
    try:
        with pytest.raises(RegistryError, match=r"later release.*dreams\.9999_later"):
            put_back(back_up(tmp_path / "backups").path)
    finally:
        MigrationRecorder(connection).record_unapplied("dreams", "9999_later")
    with pytest.raises(RegistryError, match="registry here already"):
        put_back(backup)
    assert not keys.identity().hold
    call_command("replace_key", new_origin=True)

    move()
    shutil.copytree(own_log, settings.LOG_REPOSITORY)
    with pytest.raises(RegistryError, match="which the backup does not know"):
        put_back(backup)
    with opened(backup) as (_, folder):
        dump = folder / "database.dump"
        with pytest.raises(RegistryError, match="division by zero"):
            dumps.load(dump, then=sql.SQL("SELECT 1 / 0"))
        dump.write_bytes(dump.read_bytes()[:-400])
        with pytest.raises(RegistryError, match="is unchanged"):
            dumps.load(dump, then=sql.SQL("SELECT 1"))
    assert connection.introspection.table_names() == []


def test_the_commands_restore_a_log_that_was_still_empty(settings, owner, tmp_path, capsys):
    call_command("backup", tmp_path / "backups")
    backup = capsys.readouterr().out.splitlines()[-1]
    call_command("restore_backup", backup, check=True)
    assert "is whole: 0 entries" in capsys.readouterr().out
    settings.LOG_MIRROR_URL = new_mirror(tmp_path / "mirror")
    logged(owner, "One.")
    with LiveRegistry(LOG_MIRROR_URL=settings.LOG_MIRROR_URL) as registry:
        done = json.loads(registry.manage("restore_backup", backup, "--json").stdout)
        assert (done["size"], done["on_hold"]) == (1, False)
        assert branches(registry.home / "log.git") == branches()
        assert (registry.home / "keys" / "django.secret").read_text() == settings.SECRET_KEY
        assert {path.stat().st_mode & 0o777 for path in registry.home.glob("keys/*")} == {0o600}
