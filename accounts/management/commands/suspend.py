from typing import Any

from django.core.management.base import CommandError, CommandParser

from accounts.users import find_user, set_suspended
from common import commands


class Command(commands.Command):
    help = "Stop an account from writing. It can still read, export its data and be deleted."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("handle", help="a handle, or the opaque id from the log")
        parser.add_argument("--lift", action="store_true", help="end the suspension")

    def handle(self, *args: Any, **options: Any) -> None:
        user = find_user(options["handle"])
        if user is None or user.deleted_at:
            raise CommandError(f"there is no account {options['handle']}")
        set_suspended(user, not options["lift"])
        self.stdout.write(f"{user} {'may write again' if options['lift'] else 'is suspended'}.")
