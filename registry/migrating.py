"""Bring the database's tables up to this release. Any number of processes may try at once."""

from collections.abc import Iterable

from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from common.errors import RegistryError
from common.locks import job_lock
from matching.catalogue.changes import watch_tables
from scores.changes import watch_inputs

_PGVECTOR_ADVICE = "Install pgvector, and have a superuser run CREATE EXTENSION vector in it. "


def migrate() -> None:
    with job_lock("migrate"):
        executor = MigrationExecutor(connection)
        applied = (f"{app}.{name}" for app, name in executor.loader.applied_migrations)
        refuse_later_release("the database", applied, executor.loader)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            try:
                call_command("migrate", verbosity=0, interactive=False)
            except DatabaseError as error:
                advice = _PGVECTOR_ADVICE if '"vector"' in str(error) else ""
                raise RegistryError(f"could not set up the database. {advice}{error}") from error
        else:
            # These follow the last migration, outside its transaction: a kill can come between.
            watch_tables()
            watch_inputs(connection.alias)


def refuse_later_release(what: str, migrations: Iterable[str], loader: MigrationLoader) -> None:
    """This release would not know which of the newer tables a redaction must clear."""
    known = {f"{app}.{name}" for app, name in loader.disk_migrations}
    if unknown := sorted(set(migrations) - known):
        raise RegistryError(
            f"{what} was made by a later release (it has {unknown[0]}). Upgrade first."
        )
