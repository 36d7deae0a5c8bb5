import warnings
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.db import connection

from common import commands
from registry.schedule import QUEUES, app
from registry.services.workers import check_broker, holds_key, worker_arguments
from timestamps.mirror import hold_if_behind_mirror


class Command(commands.Command):
    help = "Run the jobs of some queues, until Ctrl-C. Any number of workers may share a queue."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "queues", nargs="+", choices=QUEUES, help="log needs the home with the signing key"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if "log" in options["queues"] and not holds_key():
            raise CommandError(
                f"the log's signing key is not in {settings.REGISTRY_KEYS}, so this home cannot "
                "take the queue log. Leave that queue out, or put the key back from a backup."
            )
        if "log" in options["queues"]:
            hold_if_behind_mirror()
        check_broker()
        connection.close()
        warnings.filterwarnings("ignore", "You're running the worker with superuser")
        app.start(worker_arguments(options["queues"]))
