from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from common import commands
from registry.operations.resuming import resume_signing


class Command(commands.Command):
    help = "Let a restored registry sign again, once it is shown to have caught up."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "checkpoint",
            type=Path,
            help="a file with the latest checkpoint that you or anyone else holds",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            latest = options["checkpoint"].read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise CommandError(f"cannot read the checkpoint: {error}") from None
        resume_signing(latest)
        self.stdout.write("The registry holds all of that checkpoint, and signs again.")
