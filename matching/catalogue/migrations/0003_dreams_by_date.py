from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("catalogue", "0002_downloads_lookups_and_changes")]

    operations = [
        # It finds the first and last dream between two dates without reading any dream's row.
        migrations.RunSQL(
            "CREATE INDEX catalogue_received ON dreams_dream (entry_id, received)",
            "DROP INDEX catalogue_received",
        ),
    ]
