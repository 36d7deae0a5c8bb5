import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from common.errors import RegistryError
from registry.migrating import migrate

pytestmark = pytest.mark.django_db


def triggers():
    with connection.cursor() as cursor:
        cursor.execute("SELECT tgrelid::regclass::text, tgname FROM pg_trigger")
        return set(cursor.fetchall())


def test_the_next_start_adds_the_triggers_that_a_killed_migration_left_out():
    whole = triggers()
    with connection.cursor() as cursor:
        for name in ("changed", "scores_note_insert"):
            cursor.execute(f"DROP TRIGGER {name} ON dreams_dream")
    migrate()
    assert triggers() == whole


def test_an_older_release_does_not_start_on_newer_tables():
    MigrationRecorder(connection).record_applied("dreams", "9999_later")
    with pytest.raises(RegistryError, match=r"later release \(it has dreams.9999_later"):
        migrate()
