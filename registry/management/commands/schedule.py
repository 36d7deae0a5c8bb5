from typing import Any

from django.db import connection

from common import commands
from registry.schedule import app
from registry.services.workers import SCHEDULE_ARGUMENTS, check_broker


class Command(commands.Command):
    help = "Offer each job to the workers at its interval, until Ctrl-C. A second one does no harm."

    def handle(self, *args: Any, **options: Any) -> None:
        check_broker()
        connection.close()
        app.start(SCHEDULE_ARGUMENTS)
