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
    "notifications_delivery",
    "notifications_notice",
    "notifications_subscription",
    "notifications_watch",
    "papers_listing",
    "papers_pause",
    "registry_turn",
)
_WITHOUT_TRIGGER = """
    SELECT relname FROM pg_class
    WHERE relname = ANY(%s) AND relkind = 'r' AND pg_table_is_visible(oid)
        AND to_regproc('catalogue_note_change') IS NOT NULL
        AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = pg_class.oid AND tgname = 'changed')
"""
_WATCH = """
    CREATE OR REPLACE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON {}
    FOR EACH STATEMENT EXECUTE FUNCTION catalogue_note_change()
"""


def watch_tables(**signal: object) -> None:
    """Runs after each `migrate`."""
    tables = set(connection.introspection.django_table_names()) - set(UNWATCHED)
    with connection.cursor() as cursor:
        cursor.execute(_WITHOUT_TRIGGER, [list(tables)])
        for (table,) in cursor.fetchall():
            cursor.execute(_WATCH.format(connection.ops.quote_name(table)))


def version() -> str:
    """The same at two moments only if no watched table changed between them."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT id::text FROM catalogue_change")
        return " ".join(sorted(row[0] for row in cursor.fetchall()))
