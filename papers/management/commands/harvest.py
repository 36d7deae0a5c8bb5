from dataclasses import asdict
from datetime import date
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from common.commands import ReportingCommand
from common.progress import progress_bar
from papers.coverage import held, reach
from papers.harvest import BACKFILL_YEARS, backfill_now, harvest_now
from papers.listing import Run
from papers.pacing import BY_HAND


class Command(ReportingCommand):
    help = "Ask arXiv, over OAI-PMH, for the papers that are new or changed since the last harvest."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--from", metavar="DATE", help="start at this day (YYYY-MM-DD)")
        parser.add_argument(
            "--backfill", action="store_true", help=f"then go back {BACKFILL_YEARS} years"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        since = None if options["from"] is None else _past_day(str(options["from"]))
        with progress_bar("Harvesting", None, " papers", show=options["verbosity"] > 0) as bar:
            run = Run(BY_HAND, bounded=False, on_records=bar.update)
            harvest_now(run, since)
            if options["backfill"]:
                backfill_now(run)

        stored, count, start = run.stored, held().count, reach(timezone.now(), complete=True)
        figures = asdict(stored) | {
            "deleted": run.deleted,
            "unreadable": run.unreadable,
            "pages": run.pages,
            "held": count,
            "complete_since": start and start.date(),
        }
        text = f"Papers: {stored.new:,} new, {stored.changed:,} changed, "
        text += f"{stored.unchanged:,} unchanged.\n"
        if run.deleted or run.unreadable:
            text += f"Records: {run.deleted:,} deleted by arXiv, {run.unreadable:,} unreadable.\n"
        text += f"Papers held: {count:,}"
        text += f", complete since {start:%Y-%m-%d}." if start else "."
        self.report(options, figures, text)


def _past_day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise CommandError(f"--from must be a day such as 2025-01-31, not {text!r}") from None
    if day > timezone.now().date():
        raise CommandError(f"--from {day} is in the future")
    return day
