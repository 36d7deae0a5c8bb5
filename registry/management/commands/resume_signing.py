import sys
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
            help="a file with the latest checkpoint that you or anyone else holds, or - for stdin",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        path = options["checkpoint"]
        try:
            data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
            latest = data.decode("utf-8-sig").replace("\r\n", "\n")
        except (OSError, UnicodeError) as error:
            raise CommandError(f"cannot read the checkpoint: {error}") from None
        resume_signing(latest)
        self.stdout.write("The registry holds all of that checkpoint, and signs again.")
