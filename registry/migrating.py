"""Bring the database's tables up to this release. Any number of processes may try at once."""

from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from common.errors import RegistryError
from common.locks import job_lock

_PGVECTOR_ADVICE = "Install pgvector, and have a superuser run CREATE EXTENSION vector in it. "


def migrate() -> None:
    with job_lock("migrate"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            try:
                call_command("migrate", verbosity=0, interactive=False)
            except DatabaseError as error:
                advice = _PGVECTOR_ADVICE if '"vector"' in str(error) else ""
                raise RegistryError(f"could not set up the database. {advice}{error}") from error
