from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from common.commands import ReportingCommand
from matching.review.fitting import WANTED_RECALL, fit_thresholds


class Command(ReportingCommand):
    help = "Fit the next protocol's thresholds to the reviews, for MATCHER_THRESHOLDS to name."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", metavar="FILE", type=Path, help="the JSON file to write")

    def handle(self, *args: Any, **options: Any) -> None:
        fit, path = fit_thresholds(), options["file"].resolve()
        # A running registry may be reading the file.
        partial = path.with_name(f"{path.name}.partial")
        try:
            partial.write_text(fit.thresholds.model_dump_json(indent=2) + "\n")
            partial.replace(path)
        except OSError as error:
            raise CommandError(f"{path} cannot be written: {error.strerror}") from error
        figures = vars(fit) | {"thresholds": fit.thresholds.model_dump()}
        text = (
            f"From {fit.reviews:,} reviews: about {fit.expected_same_idea:,} of the {fit.pairs:,} "
            f"pairs are the same idea, and {WANTED_RECALL:.0%} of those are among the "
            f"{fit.pairs_above:,} that score {fit.thresholds.candidate_score} or more.\n"
            f"A restatement must score {fit.thresholds.restatement_score} or more to be marked.\n"
            f"Set MATCHER_THRESHOLDS={path} and restart: the next match logs a new protocol."
        )
        self.report(options, figures, text)
