from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandError, CommandParser

from common.commands import ReportingCommand
from common.models import Heartbeat
from notifications.jobs import notify


class Command(ReportingCommand):
    help = "Tell subscribers of new and reversed hits, and deliver all that is due."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--now",
            action="store_true",
            help="wait neither for the time of a retry nor for the end of a backfill",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        done = notify(early=options["now"])
        text = (
            "Sent {mails:,} mails and {webhooks:,} webhooks; {failed_mails:,} mails and "
            "{failed_webhooks:,} webhooks failed. "
            "{waiting:,} deliveries wait for another try, and {held:,} notices for a digest or "
            "summary."
        )
        self.report(options, asdict(done), text.format(**asdict(done)))
        # A subscriber's dead receiver is no failure of ours, but the operator's mail server is.
        if done.failed_mails and not done.mails:
            raise CommandError(Heartbeat.objects.get(name="mail").error)
