from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from common.commands import ReportingCommand
from registry.operations.restoring import restore


class Command(ReportingCommand):
    help = "Rebuild the public record from a clone of the log, or catch up with one."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("git_url", help="a URL or a folder")

    def handle(self, *args: Any, **options: Any) -> None:
        done = restore(options["git_url"], show=options["verbosity"] > 0)
        for notice in done.notices:
            self.stderr.write(notice)
        text = f"Restored {done.entries:,} entries; the log has {done.size:,}."
        if done.on_hold:
            text += (
                "\nThe registry shows them, but takes and signs nothing new until you run one of:\n"
                "  resume_signing FILE       with the key back in place and the latest checkpoint\n"
                "  replace_key --new-origin  if the key or later entries are lost"
            )
        self.report(options, asdict(done), text)
