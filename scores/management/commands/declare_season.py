from argparse import ArgumentTypeError
from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from common.commands import ReportingCommand
from common.errors import RegistryError
from matching.engine.embedding import ModelUnavailable
from matching.matcher import Matcher, local_matcher
from scores.report import HORIZONS
from scores.seasons.declaring import declare


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ArgumentTypeError(f"{text!r} is not a date such as 2027-03-01") from None
    if moment.year > 9000:
        raise ArgumentTypeError(f"{text!r} is too far ahead")
    return moment


def _protocol_in_use() -> str:
    try:
        return Matcher(local_matcher()).protocol.public_id
    except ModelUnavailable as error:
        raise RegistryError(str(error)) from error


class Command(ReportingCommand):
    help = "Declare a season in the log: which dreams, until when, which protocol. It is final."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("name", help="for its address, such as spring-2027")
        add("--opens", type=_moment, help="take dreams from this UTC date or time (default: now)")
        add("--closes", type=_moment, required=True, help="take dreams until then")
        add("--ends", type=_moment, required=True, help="count papers until then")
        add("--generator", default="", help="take only dreams with this label")
        add("--protocol", help="the id of a logged matcher protocol (default: the one in use)")
        add("--horizons", type=int, nargs="+", default=HORIZONS, metavar="DAYS")

    def handle(self, *args: Any, **options: Any) -> None:
        given = {key: options[key] for key in ("opens", "closes", "ends", "generator", "horizons")}
        protocol = options["protocol"] or _protocol_in_use()
        season = declare(options["name"], protocol=protocol, **given)
        entry, url = season.declaration, f"{settings.REGISTRY_URL}/seasons/{season.terms.name}/"
        figures = {"id": entry.id, "url": url, **entry.facts}
        self.report(options, figures, f"Declared as {entry.id}: {url}")
