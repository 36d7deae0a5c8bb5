from typing import Any

from django.core.management.base import CommandParser

from common.commands import Command as BaseCommand
from scores.backtest.publishing import unpublish


class Command(BaseCommand):
    help = "Take a backtest's report off the site."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", help="as in /backtests/NAME/")

    def handle(self, *args: Any, **options: Any) -> None:
        unpublish(options["name"])
        self.stdout.write(f"/backtests/{options['name']}/ is no longer published.")
