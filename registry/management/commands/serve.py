import os
import shlex
import sys
import threading
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from common import commands
from registry.operations.demo import fill_demo
from registry.services import serving
from registry.watching.alarms import keep_watch
from timestamps.holds import hold_if_behind_git
from timestamps.mirror import hold_if_behind_mirror

_FIRST_DREAM = """\
Send a first dream, from another terminal:

  export DREAM_TOKEN=$({manage} create_token me)
  curl {url}/api/v1/dreams -H "Authorization: Bearer $DREAM_TOKEN" \\
    -H 'Content-Type: application/json' \\
    -d '{{"connection": "Caches could be retired the way that kilns are cooled."}}'
"""
_DEMO = """\
Its dreams, papers and dates are invented, and it stamps nothing.
To try reviewing, sign in with this token: {token}
"""


class Command(commands.Command):
    help = "Run the web server, a worker and the schedule, until Ctrl-C."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
        parser.add_argument("--demo", action="store_true", help="serve examples, in their own home")

    def handle(self, *args: Any, **options: Any) -> None:
        home = settings.HOME
        with serving.sole_server(home) as children:
            listener, address = serving.listen(home, options["host"], options["port"])
            if not os.environ.get("REGISTRY_URL"):
                settings.REGISTRY_URL = address
            hold_if_behind_git()
            hold_if_behind_mirror()
            if settings.REGISTRY_DEMO:
                advice = _DEMO.format(token=fill_demo())
            else:
                advice = _FIRST_DREAM.format(manage=_own_command(), url=address)

            def announce() -> None:
                self.stdout.write(
                    f"\nThe Dream Registry is running at {address}/\n"
                    f"Its data is in {home.root}. Ctrl-C stops it.\n\n{advice}\n"
                )
                self.stdout.flush()

            stopping = threading.Event()
            threading.Thread(target=keep_watch, args=[stopping], daemon=True).start()
            try:
                serving.run(home, children, listener, announce)
            finally:
                stopping.set()


def _own_command() -> str:
    program = Path(sys.argv[0])
    command = "./manage.py" if program.name == "manage.py" else str(program)
    chosen = os.environ.get("REGISTRY_HOME")
    return (
        f"REGISTRY_HOME={shlex.quote(str(settings.REGISTRY_HOME))} {command}" if chosen else command
    )
