"""A search is now opened when its dream is embedded. Before, it waited for the first paper."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("matching", "0003_setup")]

    operations = [
        migrations.RunSQL(
            """
            INSERT INTO matching_search (dream_id, through, papers, shortlist, field)
            SELECT DISTINCT dream_id, 0, 0, '{}'::jsonb, '' FROM matching_dreamembedding
            ON CONFLICT DO NOTHING
            """,
            migrations.RunSQL.noop,
        )
    ]
