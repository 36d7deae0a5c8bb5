"""Record how jobs and outside hosts are doing, for the public status page."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error
from django.utils import timezone

from common.errors import RegistryError
from common.locks import Busy
from common.models import Heartbeat

_CREDENTIALS_IN_URL = re.compile(r"(?<=://)[^/\s]*@")


def _public(text: str) -> str:
    text = _CREDENTIALS_IN_URL.sub("", text).replace(str(settings.REGISTRY_HOME), "$REGISTRY_HOME")
    return "".join(char if char.isprintable() else " " for char in text[:500])


def record_success(name: str) -> None:
    Heartbeat.objects.update_or_create(
        name=_public(name), defaults={"succeeded_at": timezone.now()}
    )


def record_failure(name: str, error: str) -> None:
    Heartbeat.objects.update_or_create(
        name=_public(name), defaults={"failed_at": timezone.now(), "error": _public(error)}
    )


@contextmanager
def heartbeat(name: str) -> Iterator[None]:
    try:
        yield
    except Busy:
        raise
    except Exception as error:
        # Only our own messages are known to be fit for a public page.
        known = isinstance(error, RegistryError)
        with suppress(Error):
            record_failure(name, str(error) if known else f"{type(error).__name__}; see the log")
        raise
    record_success(name)
