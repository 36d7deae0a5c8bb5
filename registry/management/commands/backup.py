from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from common.commands import ReportingCommand
from registry.operations.backups.taking import back_up


class Command(ReportingCommand):
    help = "Write the database, keys and log to one new file, while the registry runs."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "folder", nargs="?", type=Path, help="default: REGISTRY_BACKUPS, or backups in the home"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        folder = options["folder"] or settings.REGISTRY_BACKUPS or settings.HOME.backups
        taken = back_up(folder.resolve())
        text = (
            f"Backed up {taken.entries:,} entries in {taken.bytes / 1e6:,.1f} MB. The file holds "
            f"the signing key: keep it secret, and copy it to another machine.\n{taken.path}"
        )
        self.report(options, asdict(taken), text)
