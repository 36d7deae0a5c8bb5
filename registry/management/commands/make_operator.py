from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from common import commands
from registry.operations.operators import appoint, dismiss


class Command(commands.Command):
    help = "Let an e-mail address use /admin/. Prints a sign-in link on its last line."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("address")
        parser.add_argument("--revoke", action="store_true", help="take that right away")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["revoke"]:
            dismiss(options["address"])
            self.stdout.write(f"{options['address']} is no longer an operator.")
            return
        link = appoint(options["address"])
        self.stdout.write(
            f"This link works once, for {settings.SESAME_MAX_AGE // 60} minutes. "
            f"Later, have one mailed at {settings.REGISTRY_URL}/admin/\n{link}"
        )
