from typing import Any

from django.core.management.base import CommandParser

from common import commands
from registry.operations.resuming import replace_key


class Command(commands.Command):
    help = "Replace the log's signing key, in a checkpoint that the old key signs too."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--new-origin",
            action="store_true",
            help="go on without the old key's consent: it is lost, or entries that it signed are",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        log = replace_key(new_origin=options["new_origin"])
        self.stdout.write("Run `backup` again: earlier ones lack this key. The log's key is now:")
        self.stdout.write(log.key)
