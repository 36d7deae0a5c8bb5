"""The base of our management commands."""

import json
from collections.abc import Mapping
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from common.errors import RegistryError


class Command(BaseCommand):
    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except RegistryError as error:
            raise CommandError(str(error)) from error


class ReportingCommand(Command):
    """A command that ends in figures, as a sentence or with --json."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print the figures as JSON")

    def report(self, options: Mapping[str, Any], figures: Mapping[str, Any], text: str) -> None:
        self.stdout.write(json.dumps(figures, default=str) if options["json"] else text)
