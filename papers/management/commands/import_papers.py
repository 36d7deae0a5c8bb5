from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from common.commands import ReportingCommand
from papers.coverage import held
from papers.importing import Imported, Selection, import_paths


class Command(ReportingCommand):
    help = "Import papers from files or folders of Kaggle-shaped JSONL, gzip too."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("paths", nargs="+", metavar="PATH")
        parser.add_argument(
            "--years", type=int, metavar="N", help="only papers new or changed in the last N years"
        )
        parser.add_argument("--watched", action="store_true", help="only papers in ARXIV_SETS")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["years"] is not None and not 1 <= options["years"] <= 100:
            raise CommandError("--years must be from 1 to 100")
        sets = tuple(settings.ARXIV_SETS) if options["watched"] else ()
        result = import_paths(
            [Path(path) for path in options["paths"]],
            Selection(options["years"], sets),
            self.stderr.write,
            show_progress=options["verbosity"] > 0,
        )
        figures = asdict(result)
        figures = {**figures.pop("stored"), **figures, "held": held().count}
        if result.files or result.skipped_files or options["json"]:
            self.report(options, figures, _summary(result, figures["held"]))
        if result.failures:
            raise CommandError("\n".join(result.failures))


def _summary(result: Imported, papers_held: int) -> str:
    stored = result.stored
    lines = [
        f"Papers: {stored.new:,} new, {stored.changed:,} changed, {stored.unchanged:,} unchanged."
    ]
    remarks = {
        "Bad lines skipped": result.bad_lines,
        "Dated in the future": result.future,
        "Left out by --years or --watched": result.left_out,
        "Files skipped as imported before": result.skipped_files,
    }
    lines += [f"{remark}: {number:,}." for remark, number in remarks.items() if number]
    lines.append(f"Papers held: {papers_held:,}.")
    lines.append("Importing does not embed papers: `match` does, or a running server by itself.")
    return "\n".join(lines)
