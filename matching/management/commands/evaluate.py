import json
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from common.commands import ReportingCommand
from matching.evaluating import evaluate
from matching.judge.asking import configured_judge
from matching.matcher import local_matcher


class Command(ReportingCommand):
    help = "Measure the matcher, and the judge if one is set, on a labelled set."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "directory", metavar="DIR", type=Path, help="has dreams, papers and labels as .jsonl"
        )
        parser.add_argument("--scores", metavar="FILE", type=Path, help="write a line per pair")

    def handle(self, *args: Any, **options: Any) -> None:
        scores = Path(options["scores"]) if options["scores"] else None
        # Before minutes of work, not after them.
        if scores and (scores.is_dir() or not scores.parent.is_dir()):
            raise CommandError(f"{scores} cannot be written: it must be a file in a folder")
        found = evaluate(
            options["directory"], local_matcher(), configured_judge(), show=options["verbosity"] > 0
        )
        self.report(options, found.figures, found.text)
        if scores:
            try:
                scores.write_text("".join(json.dumps(line) + "\n" for line in found.scores))
            except OSError as error:
                raise CommandError(f"{scores} cannot be written: {error.strerror}") from error
