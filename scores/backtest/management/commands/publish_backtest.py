from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from common.commands import Command as BaseCommand
from scores.backtest.publishing import publish, read_report


class Command(BaseCommand):
    help = "Show a backtest's report under /backtests/, marked as retrospective."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("report", metavar="DIR", type=Path, help="or the report.json in it")
        parser.add_argument("--name", help="the last part of its address (default: of its sets)")
        parser.add_argument("--title")
        parser.add_argument("--replace", action="store_true", help="if the name is taken")

    def handle(self, *args: Any, **options: Any) -> None:
        report = read_report(Path(options["report"]))
        published = publish(report, options["name"], options["title"], replace=options["replace"])
        self.stdout.write(f"{settings.REGISTRY_URL}/backtests/{published.slug}/")
