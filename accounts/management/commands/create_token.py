from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import transaction

from accounts.tokens import create_token
from accounts.users import find_user, set_handle, user_with_handle
from common import commands


class Command(commands.Command):
    help = "Print a new API token on the last line, making the account if it is new."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("handle")
        parser.add_argument("--reviewer", action="store_true", help="let the account review")
        parser.add_argument(
            "--machine", action="store_true", help="mark the token's reviews as a model's"
        )
        parser.add_argument(
            "--registrant",
            metavar="ID",
            help="after a restore: give the handle to this opaque id from the log",
        )

    @transaction.atomic
    def handle(self, *args: Any, **options: Any) -> None:
        if options["registrant"]:
            restored = find_user(options["registrant"])
            if restored is None or restored.handle or restored.deleted_at:
                raise CommandError(f"{options['registrant']} is no unclaimed registrant")
            set_handle(restored, options["handle"])
        user = user_with_handle(options["handle"])
        if options["reviewer"]:
            user.is_reviewer = True
            user.save(update_fields=["is_reviewer"])
        self.stderr.write(f"A token for {user}. It is shown only this once:", str)
        self.stdout.write(create_token(user, "command line", machine=options["machine"]))
