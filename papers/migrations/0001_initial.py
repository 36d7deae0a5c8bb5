import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                ("set_spec", models.TextField(primary_key=True, serialize=False)),
                ("reached", models.DateTimeField(help_text="By arXiv's clock.")),
                ("asked_at", models.DateTimeField(help_text="By our clock.")),
            ],
        ),
        migrations.CreateModel(
            name="Coverage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("categories", models.TextField()),
                ("source", models.TextField()),
                ("complete", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="ImportedFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField(unique=True)),
                (
                    "fingerprint",
                    models.TextField(help_text="Size, modification time and import options."),
                ),
                ("lines", models.BigIntegerField(default=0)),
                ("good_lines", models.BigIntegerField(default=0)),
                ("bad_lines", models.BigIntegerField(default=0)),
                (
                    "days",
                    models.JSONField(default=dict, help_text="Papers taken, by day of submission."),
                ),
                (
                    "categories",
                    models.JSONField(default=dict, help_text="Papers taken, by category."),
                ),
                ("finished", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Paper",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("arxiv_id", models.TextField(unique=True)),
                ("title", models.TextField()),
                ("abstract", models.TextField()),
                ("authors", models.TextField(default="")),
                ("comments", models.TextField(default="")),
                ("categories", models.TextField(default="")),
                ("submitted_at", models.DateTimeField(db_index=True, help_text="The time of v1.")),
                ("date_basis", models.TextField(default="v1")),
                (
                    "version",
                    models.PositiveIntegerField(
                        default=1, help_text="The version that the text is of."
                    ),
                ),
                (
                    "versions",
                    models.JSONField(default=dict, help_text="ISO times by version number."),
                ),
                ("withdrawn", models.BooleanField(default=False)),
                ("change", models.BigIntegerField(unique=True)),
            ],
        ),
        migrations.CreateModel(
            name="PaperCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("change", models.BigIntegerField()),
                ("count", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("until", models.DateTimeField()),
                ("reason", models.TextField(default="")),
                (
                    "demanded",
                    models.BooleanField(default=False, help_text="arXiv named the time itself."),
                ),
                (
                    "refusals",
                    models.PositiveIntegerField(default=0, help_text="How many came in a row."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Listing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("job", models.TextField()),
                ("set_spec", models.TextField()),
                ("start", models.DateField()),
                ("until", models.DateField(null=True)),
                ("token", models.TextField(default="")),
                ("asked_at", models.DateTimeField(help_text="When we asked for the first page.")),
                ("answered_at", models.DateTimeField(help_text="The first page's responseDate.")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("job", "set_spec"), name="one_listing")
                ],
            },
        ),
        migrations.CreateModel(
            name="PaperVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("title", models.TextField()),
                ("abstract", models.TextField()),
                ("comments", models.TextField(default="")),
                (
                    "paper",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="other_versions",
                        to="papers.paper",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("paper", "version"), name="one_text")
                ],
            },
        ),
    ]
