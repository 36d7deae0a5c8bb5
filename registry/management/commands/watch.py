import threading
from typing import Any

from django.core.management.base import CommandError, CommandParser

from common import commands
from registry.watching.alarms import keep_watch, raise_alarms


class Command(commands.Command):
    help = "Mail REGISTRY_OPERATORS when work is overdue, until Ctrl-C. `serve` does this itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--once", action="store_true", help="look once, and fail if anything is overdue"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["once"]:
            keep_watch(threading.Event())
        elif found := raise_alarms():
            raise CommandError(" ".join(found.values()))
        else:
            self.stdout.write("Nothing is overdue.")
