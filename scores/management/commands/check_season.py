from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandError, CommandParser

from common.commands import ReportingCommand
from scores.seasons.checking import check_season

_MOST_SHOWN = 10
_LIMITS = (
    "Decoys, the mirror, follow-up and near-duplicates are taken from the table as logged. "
    "To check the log's dates against Bitcoin, run dream audit."
)


class Command(ReportingCommand):
    help = "Recompute a season's figures from a clone of the log, and say whether they agree."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("name", help="the season's name or id")
        parser.add_argument("source", help="a clone's folder, a git URL or a registry's address")

    def handle(self, *args: Any, **options: Any) -> None:
        found = check_season(options["source"], options["name"])
        lines = found.faults[:_MOST_SHOWN]
        if not found.faults:
            agreed = f"The figures agree with the {found.rows:,} rows of the logged table."
            lines = [*found.answer, "", agreed, *found.notices, _LIMITS]
        # A stranger's log must not write to the terminal.
        safe = ("".join(c if c.isprintable() else "?" for c in line) for line in lines)
        self.report(options, {"agrees": not found.faults, **asdict(found)}, "\n".join(safe))
        if found.faults:
            raise CommandError(f"the season does not check out (faults: {len(found.faults):,})")
