"""A pair that breaks a job is set aside and reported, so that the rest keep moving."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import InterfaceError, OperationalError
from django.utils import timezone

from common.errors import RegistryError
from common.heartbeats import record_failure
from common.models import Heartbeat
from matching.engine.embedding import ModelUnavailable
from matching.models import Pair

logger = logging.getLogger(__name__)

# The next pair would fail in the same way.
NOT_THE_PAIRS_FAULT = (RegistryError, ModelUnavailable, OperationalError, InterfaceError)
_RETRY = timedelta(hours=1)
_HEARTBEAT = "matching of single pairs"


@contextmanager
def setting_aside(pair: int) -> Iterator[None]:
    try:
        yield
    except NOT_THE_PAIRS_FAULT:
        raise
    except Exception:
        logger.exception("Pair %s is set aside for an hour", pair)
        Pair.objects.filter(pk=pair).update(aside_until=timezone.now() + _RETRY)


def take_back(*, early: bool) -> None:
    aside = Pair.objects.filter(aside_until__isnull=False)
    (aside if early else aside.filter(aside_until__lte=timezone.now())).update(aside_until=None)


def report() -> int:
    """How many pairs are set aside. /status/ shows it while there are any."""
    if count := Pair.objects.filter(aside_until__isnull=False).count():
        record_failure(_HEARTBEAT, f"{count:,} set aside after an error; see the log")
    else:
        Heartbeat.objects.filter(name=_HEARTBEAT).delete()
    return count
