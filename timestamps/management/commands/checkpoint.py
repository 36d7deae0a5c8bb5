from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from common.commands import ReportingCommand
from timestamps.mirror import push_mirror
from timestamps.publishing import checkpoint


class Command(ReportingCommand):
    help = "Sign the waiting entries, write them to git and push the mirror."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--fsck", action="store_true", help="read all of git, and rebuild it if it is damaged"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        batch = checkpoint(fsck=options["fsck"])
        text = f"Signed {batch.entries:,} new entries; the log has {batch.size:,}."
        if batch.rebuilt:
            text += " Git was written afresh from the database."
        self.report(options, asdict(batch), text)
        push_mirror(again=True)
