from typing import Any

from django.core.management.base import CommandParser

from common import commands
from registry.operations.redaction import REASONS, redact
from timestamps.mirror import push_mirror
from timestamps.publishing import checkpoint


class Command(commands.Command):
    help = "Remove a text for good. A public entry records that; every proof stays valid."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", help="a dream, or one withdrawal or verdict entry")
        parser.add_argument("--reason", choices=REASONS, required=True, help="it is made public")

    def handle(self, *args: Any, **options: Any) -> None:
        removed = redact(options["id"], options["reason"])
        checkpoint()
        self.stdout.write(
            f"Bodies removed from the database and from git: {removed}. "
            "Backups, and copies that others hold, still have them."
        )
        push_mirror()
