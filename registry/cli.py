"""`manage.py`, installed as `dream-registry`: Django's commands, with the database ready."""

import os
import signal
import sys
from contextlib import ExitStack

import django
from django.conf import settings
from django.core.management import execute_from_command_line, get_commands
from django.db import OperationalError, connection

from common.errors import RegistryError
from registry.home import Home
from registry.migrating import migrate
from registry.services.postgres import Postgres

_WITHOUT_DATABASE = {"check", "check_season", "diffsettings"}
_WITHOUT_MIGRATING = {"dbshell", "makemigrations", "migrate", "showmigrations", "sqlmigrate"}
# The first needs an empty database, and the second must start while the database is down.
_WITHOUT_MIGRATING |= {"restore_backup", "watch"}
# The demo must never reach a real registry's database, queue, mirror or address.
_NOT_FOR_THE_DEMO = ("DATABASE_URL", "CELERY_BROKER_URL", "EMAIL_URL", "LOG_MIRROR_URL")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "registry.settings")
    # A shell starts background jobs with SIGINT ignored; we still want to clean up on either.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        _run(sys.argv)
    except RegistryError as error:
        sys.exit(f"Error: {error}")
    except OperationalError as error:
        sys.exit(f"Error: the database failed: {error}")
    except KeyboardInterrupt:
        print("\nInterrupted. Run the command again to go on.", file=sys.stderr)
        sys.exit(130)


def _run(arguments: list[str]) -> None:
    command = arguments[1] if len(arguments) > 1 else "help"
    if command == "serve" and "--demo" in arguments:
        _enter_demo_home()
    if Home.from_environment().demo_marker.exists():
        for name in _NOT_FOR_THE_DEMO:
            os.environ.pop(name, None)
    django.setup()
    wants_help = bool({"-h", "--help"} & set(arguments))
    with ExitStack() as stack:
        if command in get_commands() and _needs_database(arguments) and not wants_help:
            if settings.EMBEDDED_DATABASE:
                stack.enter_context(Postgres(settings.HOME).in_use())
            stack.callback(connection.close)
            if command not in _WITHOUT_MIGRATING:
                migrate()
        execute_from_command_line(arguments)


def _needs_database(arguments: list[str]) -> bool:
    command = arguments[1]
    if command == "restore_backup":
        return "--check" not in arguments
    # Only a judge's cache and caps are stored.
    return bool(settings.JUDGE_URL) if command == "evaluate" else command not in _WITHOUT_DATABASE


def _enter_demo_home() -> None:
    home = Home.from_environment()
    if not home.demo_marker.exists():
        demo = Home(home.root / "demo")
        demo.create()
        demo.demo_marker.write_text("This home holds examples. It stamps nothing.\n")
        os.environ |= {"REGISTRY_HOME": str(demo.root), "REGISTRY_PROGRAMS": str(home.programs)}
    os.environ.pop("REGISTRY_URL", None)
