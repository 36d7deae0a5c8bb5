from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from accounts.signin import INVITATION_LIFE, invite
from common import commands


class Command(commands.Command):
    help = f"Let an e-mail address sign up within {INVITATION_LIFE.days} days, and tell it so."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *args: Any, **options: Any) -> None:
        address = invite(options["email"])
        self.stdout.write(
            f"{address} may sign in at {settings.REGISTRY_URL}/sign-in/ for the next "
            f"{INVITATION_LIFE.days} days. The running registry sends the invitation."
        )
