from typing import Any

from django.core.management.base import CommandParser

from common import commands
from common.errors import RegistryError
from registry.operations.redaction import REASONS, redact
from timestamps.keys import KeyMissing
from timestamps.mirror import push_mirror
from timestamps.publishing import checkpoint


class Command(commands.Command):
    help = "Remove a text for good. A public entry records that; every proof stays valid."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", help="a dream, or one withdrawal or verdict entry")
        parser.add_argument("--reason", choices=REASONS, required=True, help="it is made public")

    def handle(self, *args: Any, **options: Any) -> None:
        removed = redact(options["id"], options["reason"])
        try:
            checkpoint()
        except RegistryError as error:
            cause = "this home does not hold the key" if isinstance(error, KeyMissing) else error
            raise RegistryError(
                "the text is out of the database, but stays in git until the next checkpoint, "
                f"which could not be made here: {cause}"
            ) from error
        self.stdout.write(
            f"Bodies removed from the database and from git: {removed}. "
            "Backups, and copies that others hold, still have them."
        )
        push_mirror()
