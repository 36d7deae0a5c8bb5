"""One cheap query that tells whether anything which a public page may show has changed.

A trigger has each writing transaction add a random row to `catalogue_change`, and delete the rows
that no other writer has locked. So no writer waits for another, the table stays tiny, and its rows
differ after every commit, even from those before a restore.
"""

from django.db import connection

# Every other table is watched, so that a new one cannot be forgotten. These are written often, or
# by any stranger's request, and no cached page reads them.
UNWATCHED = (
    "accounts_allowance",
    "accounts_letter",
    "catalogue_change",
    "catalogue_lookup",
    "common_heartbeat",
    "django_migrations",
    "django_session",
    "matching_setup",
    "notifications_delivery",
    "notifications_notice",
    "notifications_subscription",
    "notifications_watch",
    "papers_listing",
    "papers_pause",
    "registry_turn",
)
_WATCHED = "SELECT relname FROM pg_class JOIN pg_trigger ON tgrelid = pg_class.oid AND tgfoid = %s"
_WATCH = """
    CREATE OR REPLACE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON {}
    FOR EACH STATEMENT EXECUTE FUNCTION catalogue_note_change()
"""


def watch_tables(**signal: object) -> None:
    """Runs after each `migrate`."""
    wanted = set(connection.introspection.django_table_names(only_existing=True)) - set(UNWATCHED)
    with connection.cursor() as cursor:
        cursor.execute("SELECT to_regproc('catalogue_note_change')::oid")
        if (function := cursor.fetchone()[0]) is None:
            return
        cursor.execute(_WATCHED, [function])
        watched = {table for (table,) in cursor.fetchall()}
        for table in sorted(wanted ^ watched):
            statement = _WATCH if table in wanted else "DROP TRIGGER changed ON {}"
            cursor.execute(statement.format(connection.ops.quote_name(table)))


def version() -> str:
    """The same at two moments only if no watched table changed between them."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT id::text FROM catalogue_change")
        return " ".join(sorted(row[0] for row in cursor.fetchall()))
