"""Have PostgreSQL note each change to the figures' inputs, whatever code or command makes it.

A note is a row of its own, so writers never wait for each other, and it commits with the change.
"""

from django.apps import apps
from django.db import connections

_WATCHED_APPS = ("dreams", "matching", "controls")
_ALSO_WATCHED = ("timestamps.Entry", "timestamps.Stamp", "papers.Paper", "papers.PaperVersion")
# No figure reads these, or only together with a table that changes with them.
_UNWATCHED = (
    *("matching.PaperEmbedding", "matching.JudgeCall", "matching.Mention", "matching.Setup"),
    "controls.Round",
)
_EVENTS = {"insert": "NEW", "update": "NEW", "delete": "OLD"}


def watched_tables() -> set[str]:
    models = [model for label in _WATCHED_APPS for model in apps.get_app_config(label).get_models()]
    models += [apps.get_model(label) for label in _ALSO_WATCHED]
    return {model._meta.db_table for model in models if model._meta.label not in _UNWATCHED}


def watch_inputs(using: str, **_: object) -> None:
    """After each migration, so that a table which another app adds is watched too."""
    connection = connections[using]
    existing = set(connection.introspection.table_names())
    with connection.cursor() as cursor:
        cursor.execute("SELECT to_regproc('scores_note_change')")
        if cursor.fetchone()[0] is None:
            return
        cursor.execute("SELECT tgrelid::regclass::text, tgname FROM pg_trigger")
        installed = set(cursor.fetchall())
        for table in sorted(watched_tables() & existing):
            for event, rows in _EVENTS.items():
                if (table, name := f"scores_note_{event}") not in installed:
                    cursor.execute(
                        f"CREATE TRIGGER {name} AFTER {event} "
                        f"ON {connection.ops.quote_name(table)} "
                        f"REFERENCING {rows} TABLE AS changed "
                        "FOR EACH STATEMENT EXECUTE FUNCTION scores_note_change()"
                    )
