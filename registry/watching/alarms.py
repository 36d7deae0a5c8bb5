"""Mail the operator once for each trouble.

This is no job of the schedule, and keeps its state in a file: it must go on when the workers,
the broker or the database have stopped.
"""

import json
import logging
import threading
from pathlib import Path

from django.conf import settings
from django.core.mail import EmailMessage
from django.db import Error, connection
from filelock import FileLock

from common.errors import RegistryError
from dream_client.files import write_private
from registry.watching.duties import duties
from timestamps.models import Identity

logger = logging.getLogger(__name__)
DATABASE = "database"
_SECONDS = 60
_LETTER = """\
{troubles}

See {url}/status/ and docs/operating.md.
You are told of each trouble once, and again only if it ends and comes back.
"""


def troubles() -> dict[str, str]:
    """A sentence for each, by name."""
    try:
        found = {
            duty.name: f"{duty.name} is overdue: it has waited since "
            f"{duty.waiting_since:%Y-%m-%d %H:%M} UTC."
            for duty in duties()
            if duty.state == "overdue"
        }
        if hold := Identity.objects.values_list("hold", flat=True).first():
            found["hold"] = f"The log is on hold: {hold}"
    except Error:
        return {DATABASE: "The database does not answer."}
    return found


def raise_alarms() -> dict[str, str]:
    """Returns the troubles. A letter that could not be sent is tried at the next look."""
    settings.HOME.create()
    path = settings.HOME.run_file("alarms.json")
    with FileLock(path.with_suffix(".lock")):
        told, found = _told(path), troubles()
        if new := {name: text for name, text in found.items() if name not in told}:
            _tell(new)
        # Without the database, nothing is known to have ended.
        standing = {*found, *told} if DATABASE in found else set(found)
        if standing != told:
            write_private(path, json.dumps(sorted(standing)).encode())
    return found


def _told(path: Path) -> set[str]:
    try:
        return set(json.loads(path.read_text()))
    except (OSError, ValueError):
        return set()


def _tell(new: dict[str, str]) -> None:
    logger.error(" ".join(new.values()))
    subject = f"Dream Registry needs attention: {', '.join(new)}"
    text = _LETTER.format(troubles="\n".join(new.values()), url=settings.REGISTRY_URL)
    headers = {"Auto-Submitted": "auto-generated"}
    try:
        EmailMessage(subject, text, to=settings.REGISTRY_OPERATORS, headers=headers).send()
    except (OSError, ValueError) as error:
        raise RegistryError(f"the operator could not be mailed: {error}") from error


def keep_watch(stopping: threading.Event) -> None:
    """The first look comes after a wait, in which a registry that was off can catch up."""
    while not stopping.wait(settings.REGISTRY_SCHEDULE_SECONDS or _SECONDS):
        try:
            raise_alarms()
        except RegistryError as error:
            logger.error("%s", error)
        except Exception:
            logger.exception("the watch failed, and will look again")
        finally:
            connection.close()
