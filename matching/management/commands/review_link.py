from typing import Any

from django.core.management.base import CommandError, CommandParser

from common import commands
from matching.models import Pair
from matching.review.invitations import VALID_FOR, invitation_url


class Command(commands.Command):
    help = f"Print a link with which an outsider can review one pair within {VALID_FOR.days} days."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("dream", help="the dream's id")
        parser.add_argument("paper", help="the arXiv id, or the URL of a reported source")

    def handle(self, *args: Any, **options: Any) -> None:
        pairs = Pair.objects.filter(dream__public_id=options["dream"].lower())
        named = pairs.filter(paper__arxiv_id=options["paper"])
        pair = named.first() or pairs.filter(source__url=options["paper"]).last()
        if pair is None:
            raise CommandError("that dream and that paper have not been matched or reported")
        self.stdout.write(invitation_url(pair))
