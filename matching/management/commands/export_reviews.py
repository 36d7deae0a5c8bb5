from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from common.commands import ReportingCommand
from matching.review.labels import export_reviews


class Command(ReportingCommand):
    help = "Write people's reviews as a labelled set that `evaluate` reads."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("directory", metavar="DIR", type=Path)
        parser.add_argument(
            "--with-models", action="store_true", help="add judges' answers, as model-labelled"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        counts = export_reviews(options["directory"], with_models=options["with_models"])
        total, by = sum(counts.values()), ", ".join(f"{by} {n:,}" for by, n in counts.items())
        text = f"Wrote {total:,} labels to {options['directory']} ({by})."
        self.report(options, {"labels": total, "labelled_by": counts}, text)
