from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from common.commands import ReportingCommand
from registry.operations.backups.putting_back import opened, put_back

_ON_HOLD = """
The log may have grown since, so the registry takes and signs nothing yet, and it shows texts
that were redacted after the backup. Before you serve it:
  restore GIT_URL           catch up with the newest clone that anyone has; then one of
  resume_signing FILE       with the latest checkpoint that anyone holds
  replace_key --new-origin  if later entries are lost"""


class Command(ReportingCommand):
    help = "Restore the database, keys and log from a backup, into an empty database."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path, help="a file that `backup` wrote, or - for stdin")
        parser.add_argument("--check", action="store_true", help="only check that it is whole")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["check"]:
            with opened(options["file"]) as (manifest, _):
                text = f"The backup of {manifest.taken_at} is whole: {manifest.entries:,} entries."
            self.report(options, manifest.model_dump(exclude={"migrations"}), text)
            return
        done = put_back(options["file"], show=options["verbosity"] > 0)
        for notice in done.notices:
            self.stderr.write(notice)
        ending = _ON_HOLD if done.on_hold else " It has caught up with the mirror, and signs again."
        self.report(options, asdict(done), f"Restored {done.entries:,} entries.{ending}")
